/* Runs the load in a child process, which it stops and continues at random. */
#include "soak.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_SECONDS 1000000
#define GRACE        (3 * TAKT_MINUTE) /* to wind down, before the child counts as hung */

static bool read_number(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

/* Signals are held off meanwhile, so that an interrupted soak leaves no stopped process behind. */
static void stop_for(pid_t child, takt_ns time) {
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    kill(child, SIGSTOP);
    takt_sleep(NULL, time);
    kill(child, SIGCONT);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static int harass(pid_t child, takt_ns duration, uint64_t random) {
    takt_ns limit = takt_now(NULL) + duration + GRACE;
    int status = -1;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (takt_now(NULL) > limit) {
            fputs("soak: the load hangs\n", stderr);
            kill(child, SIGKILL);
        }
        stop_for(child, soak_below(&random, soak_below(&random, 20) ? 20000 : 400000) * TAKT_US);
        takt_sleep(NULL, soak_below(&random, 200) * TAKT_MS);
    }
    return status;
}

int main(int argc, char **argv) {
    uint64_t seconds = 3, seed = 1;
    if (argc > 3 || (argc > 1 && !read_number(argv[1], &seconds)) ||
        (argc > 2 && !read_number(argv[2], &seed)) || seconds == 0 || seconds > MOST_SECONDS) {
        fprintf(stderr, "usage: soak [SECONDS [SEED]], with 1 to %d seconds\n", MOST_SECONDS);
        return 2;
    }
    takt_ns duration = (takt_ns)seconds * TAKT_SECOND;
    pid_t child = fork();
    if (child < 0) {
        perror("soak: fork");
        return 2;
    }
    if (child == 0)
        return soak_run(duration, seed);
    int status = harass(child, duration, seed);
    if (status != 0)
        fprintf(stderr, "soak: FAILED with seed %" PRIu64 " and wait status %d\n", seed, status);
    return status != 0;
}
