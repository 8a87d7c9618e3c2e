#ifndef TK_OS_CLOCK_H
#define TK_OS_CLOCK_H

#include <takt/takt.h>

#include <time.h>

takt_ns tk_clock_now(void);  /* CLOCK_MONOTONIC */
takt_ns tk_clock_wall(void); /* CLOCK_REALTIME */

/* Much cheaper than tk_clock_now. While it stays the same, at most a few milliseconds pass. */
takt_ns tk_clock_coarse(void);

/* Differs between processes that start together, so that their jitter does. */
uint64_t tk_clock_seed(void);

/* `time` is not negative. It saturates where time_t is 32 bits. */
struct timespec tk_timespec(takt_ns time);

/* The time `delay` after `time`. A negative delay is 0, and the sum saturates. */
static inline takt_ns tk_after(takt_ns time, takt_ns delay) {
    takt_ns sum;
    return __builtin_add_overflow(time, delay < 0 ? 0 : delay, &sum) ? TAKT_FOREVER : sum;
}

static inline takt_ns tk_earlier(takt_ns a, takt_ns b) {
    return a < b ? a : b;
}

static inline takt_ns tk_later(takt_ns a, takt_ns b) {
    return a > b ? a : b;
}

#endif
