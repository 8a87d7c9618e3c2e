/* Durations, counted in a fixed space. Each power of two is split into 64 buckets, so the middle of
 * a bucket is within 1/128 of all that it holds. No clock, lock or thread. */
#ifndef TK_LOAD_HISTOGRAM_H
#define TK_LOAD_HISTOGRAM_H

#include <takt/takt.h>

#define TK_HISTOGRAM_BITS    6
#define TK_HISTOGRAM_BUCKETS ((64 - TK_HISTOGRAM_BITS) << TK_HISTOGRAM_BITS)

/* Empty when zeroed. */
typedef struct tk_histogram {
    uint64_t count;
    takt_ns total; /* saturates */
    takt_ns min, max;
    uint64_t buckets[TK_HISTOGRAM_BUCKETS];
} tk_histogram;

/* `time` is not negative. */
void tk_histogram_add(tk_histogram *histogram, takt_ns time);

/* Neither is empty. */
void tk_histogram_merge(tk_histogram *into, const tk_histogram *from);

/* The least time that `percent`, from 1 to 100, of the times do not exceed. It is not empty. */
takt_ns tk_histogram_percentile(const tk_histogram *histogram, unsigned percent);

#endif
