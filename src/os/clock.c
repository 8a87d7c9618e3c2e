#include "os/clock.h"

#include "os/platform.h"

#include <unistd.h>

static takt_ns clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (takt_ns)now.tv_sec * TAKT_SECOND + now.tv_nsec;
}

takt_ns tk_clock_now(void) {
    return clock_read(CLOCK_MONOTONIC);
}

takt_ns tk_clock_wall(void) {
    return clock_read(CLOCK_REALTIME);
}

takt_ns tk_clock_coarse(void) {
#if TK_LINUX
    return clock_read(CLOCK_MONOTONIC_COARSE);
#else
    return tk_clock_now();
#endif
}

uint64_t tk_clock_seed(void) {
    return (uint64_t)tk_clock_wall() ^ (uint64_t)tk_clock_now() << 17 ^ (uint64_t)getpid() << 40;
}

struct timespec tk_timespec(takt_ns time) {
    takt_ns limit = sizeof(time_t) < sizeof(takt_ns) ? INT32_MAX : INT64_MAX;
    return (struct timespec){.tv_sec = (time_t)tk_earlier(time / TAKT_SECOND, limit),
                             .tv_nsec = (long)(time % TAKT_SECOND)};
}
