/* The Linux back end: futexes, timerfd and prctl. */
#include "os/alarm.h"
#include "os/cgroup.h"
#include "os/clock.h"
#include "os/futex.h"
#include "os/memory.h"
#include "os/platform.h"
#include "os/process.h"
#include "os/thread.h"

#if TK_LINUX

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* musl has no <linux/futex.h>. Both have FUTEX_PRIVATE_FLAG; a bitset wait's time is absolute. */
enum {
    LINUX_FUTEX_WAKE = 1 | 128,
    LINUX_FUTEX_WAIT_BITSET = 9 | 128
};

/* SYS_futex takes two longs whatever libc's time_t is, and 68 years of uptime fit in 32 bits.
 * Newer 32-bit ports have only the 64-bit call. */
#ifdef SYS_futex
#define LINUX_SYS_FUTEX SYS_futex
typedef __typeof__(((struct timespec *)0)->tv_nsec) linux_time;
#else
#define LINUX_SYS_FUTEX SYS_futex_time64
typedef int64_t linux_time;
#endif

bool tk_futex_wait(atomic_uint *word, unsigned expected, takt_ns deadline) {
    linux_time until[2] = {(linux_time)tk_earlier(deadline / TAKT_SECOND, INT32_MAX),
                           (linux_time)(deadline % TAKT_SECOND)};
    int saved = errno;
    bool in_time = syscall(LINUX_SYS_FUTEX, word, LINUX_FUTEX_WAIT_BITSET, expected,
                           deadline == TAKT_FOREVER ? NULL : until, NULL, ~0U) == 0 ||
                   errno != ETIMEDOUT;
    errno = saved;
    return in_time;
}

void tk_futex_wake(atomic_uint *word) {
    syscall(LINUX_SYS_FUTEX, word, LINUX_FUTEX_WAKE, 1);
}

void tk_thread_set_name(const char *name) {
    prctl(PR_SET_NAME, name);
}

void tk_thread_wake_precisely(void) {
    /* The default slack makes every timed sleep 50 microseconds late. */
    prctl(PR_SET_TIMERSLACK, 1UL);
}

/* On Linux, "process 0" is the calling thread alone. */
int tk_thread_nice(void) {
    return getpriority(PRIO_PROCESS, 0);
}

void tk_thread_set_nice(int nice) {
    setpriority(PRIO_PROCESS, 0, nice);
}

unsigned tk_process_cpus(void) {
    cpu_set_t allowed[8]; /* 8192 CPUs, the most that a kernel is built for */
    int cpus = sched_getaffinity(0, sizeof allowed, allowed) == 0
                   ? CPU_COUNT_S(sizeof allowed, allowed)
                   : 1;
    return tk_cgroup_limit_cpus("", (unsigned)cpus);
}

struct tk_alarm {
    int fd;
};

/* Setting a timerfd also clears its count of expiries. A time of 0 would disarm it. */
static void linux_timer_set(int fd, int flags, takt_ns time) {
    struct itimerspec setting = {.it_value = tk_timespec(tk_later(time, 1))};
    timerfd_settime(fd, TFD_TIMER_ABSTIME | flags, &setting, NULL);
}

takt_status tk_alarm_open(tk_alarm **alarm) {
    *alarm = tk_alloc(sizeof **alarm);
    if (!*alarm)
        return TAKT_NO_MEMORY;
    (*alarm)->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if ((*alarm)->fd >= 0)
        return TAKT_OK;
    tk_free(*alarm);
    *alarm = NULL;
    return TAKT_NO_MEMORY;
}

int tk_alarm_fd(const tk_alarm *alarm) {
    return alarm->fd;
}

void tk_alarm_set(tk_alarm *alarm, takt_ns time) {
    linux_timer_set(alarm->fd, 0, time);
    /* Even a past time expires in an interrupt, a moment later. */
    if (time <= tk_clock_now())
        poll(&(struct pollfd){.fd = alarm->fd, .events = POLLIN}, 1, 1000);
}

void tk_alarm_close(tk_alarm *alarm) {
    close(alarm->fd);
    tk_free(alarm);
}

/* A read of this timer fails with ECANCELED once after each step of the clock and each resume. */
struct tk_steps {
    int fd;
    atomic_bool stopped;
};

tk_steps *tk_steps_open(void) {
    tk_steps *steps = tk_alloc(sizeof *steps);
    if (!steps)
        return NULL;
    steps->fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
    if (steps->fd < 0) {
        tk_free(steps);
        return NULL;
    }
    linux_timer_set(steps->fd, TFD_TIMER_CANCEL_ON_SET, TAKT_FOREVER);
    return steps;
}

bool tk_steps_wait(tk_steps *steps) {
    uint64_t expiries;
    bool stepped = read(steps->fd, &expiries, sizeof expiries) < 0 && errno == ECANCELED;
    /* Before the look at `stopped`, so that it cannot undo the setting of tk_steps_stop. */
    if (stepped)
        linux_timer_set(steps->fd, TFD_TIMER_CANCEL_ON_SET, TAKT_FOREVER);
    return !atomic_load(&steps->stopped);
}

void tk_steps_stop(tk_steps *steps) {
    atomic_store(&steps->stopped, true);
    linux_timer_set(steps->fd, 0, 0);
}

void tk_steps_close(tk_steps *steps) {
    close(steps->fd);
    tk_free(steps);
}

#endif
