/** @file
 * A load harness: many threads call one function at once, and every call is timed.
 */
#ifndef TAKT_LOAD_H
#define TAKT_LOAD_H

#include <takt/takt.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What a load measured. A call's time includes one read of the clock. The percentiles are by
 * nearest rank, and within 1% of the true value; the rest is exact. */
typedef struct takt_load_report {
    uint64_t calls, failures;
    takt_ns wall;  /* from the opening of the gate to the end of the last call */
    takt_ns total; /* all calls' times added up */
    takt_ns min, mean, p50, p99, max;
} takt_load_report;

TAKT_API takt_status takt_load_sized(unsigned threads, uint64_t calls, int (*fn)(void *arg),
                                     void *arg, takt_load_report *report, size_t size);

/** Starts `threads` threads, holds them at a gate until all are ready, then has each call `fn(arg)`
 * `calls` times (0 means 1). A second gate keeps them from exiting until the last call has ended. A
 * call that returns anything but 0 is a failure, and is timed too; the status is still TAKT_OK.
 *
 * It returns when all the threads have been joined. They block asynchronous signals, and `fn` must
 * return. It allocates 30 KB a thread, however many calls there are.
 *
 * After an error `fn` has not been called, no thread is left, and `*report` is untouched. It is
 * TAKT_NO_THREAD if a thread cannot start, TAKT_NO_MEMORY, or TAKT_INVALID: for no threads or more
 * than TAKT_THREAD_LIMIT, for 2^64 calls or more in all, and for a NULL `fn` or `report`. */
static inline takt_status takt_load(unsigned threads, uint64_t calls, int (*fn)(void *arg),
                                    void *arg, takt_load_report *report) {
    return takt_load_sized(threads, calls, fn, arg, report, sizeof(takt_load_report));
}

TAKT_API takt_status takt_load_print_sized(const takt_load_report *report, size_t size, FILE *out);

/** Writes the report as two lines for people to read, and flushes `out`. TAKT_IO if that fails;
 * TAKT_INVALID for a NULL argument. */
static inline takt_status takt_load_print(const takt_load_report *report, FILE *out) {
    return takt_load_print_sized(report, sizeof(takt_load_report), out);
}

/** Room for any text of takt_duration_format, with its NUL. */
#define TAKT_DURATION_SIZE 16

/** Writes a duration, rounded to three digits, in the largest of ns, us, ms, s, m, h and d that it
 * fills: "850ns", "1.23us", "20.0ms", "1.50h". TAKT_FOREVER is "forever". The locale has no effect.
 * The text is cut to fit `size` bytes, with its NUL. Returns `text`. */
TAKT_API char *takt_duration_format(takt_ns duration, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
