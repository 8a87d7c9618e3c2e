#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

unsigned tk_process_forks;

static void process_note_fork(void) {
    tk_process_forks++;
}

bool tk_process_count_forks(void) {
    /* Threads that race here each add the handler, which does no harm. */
    static atomic_bool counting;
    if (atomic_load(&counting))
        return true;
    if (pthread_atfork(NULL, NULL, process_note_fork) != 0)
        return false;
    atomic_store(&counting, true);
    return true;
}

void tk_process_log(const char *text, size_t length) {
    while (length > 0) {
        ssize_t written = write(STDERR_FILENO, text, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return;
        text += written;
        length -= (size_t)written;
    }
}

_Noreturn void tk_process_halt(void) {
    _exit(1);
}
