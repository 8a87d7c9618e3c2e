#include "load/histogram.h"

#include "os/clock.h"

#define HISTOGRAM_STEPS (1U << TK_HISTOGRAM_BITS)

/* A bucket is a time's leading seven bits, and how many bits follow them. */
static size_t histogram_bucket(takt_ns time) {
    uint64_t bits = (uint64_t)time;
    unsigned dropped = 63U - TK_HISTOGRAM_BITS - (unsigned)__builtin_clzll(bits | HISTOGRAM_STEPS);
    return (size_t)dropped * HISTOGRAM_STEPS + (size_t)(bits >> dropped);
}

static takt_ns histogram_middle(size_t bucket) {
    size_t dropped = bucket < HISTOGRAM_STEPS ? 0 : bucket / HISTOGRAM_STEPS - 1;
    uint64_t leading = bucket - dropped * HISTOGRAM_STEPS;
    return (takt_ns)((leading << dropped) + (UINT64_C(1) << dropped) / 2);
}

void tk_histogram_add(tk_histogram *histogram, takt_ns time) {
    histogram->min = histogram->count ? tk_earlier(histogram->min, time) : time;
    histogram->max = tk_later(histogram->max, time);
    histogram->total = tk_after(histogram->total, time);
    histogram->count++;
    histogram->buckets[histogram_bucket(time)]++;
}

void tk_histogram_merge(tk_histogram *into, const tk_histogram *from) {
    into->min = tk_earlier(into->min, from->min);
    into->max = tk_later(into->max, from->max);
    into->total = tk_after(into->total, from->total);
    into->count += from->count;
    for (size_t i = histogram_bucket(from->min); i <= histogram_bucket(from->max); i++)
        into->buckets[i] += from->buckets[i];
}

takt_ns tk_histogram_percentile(const tk_histogram *histogram, unsigned percent) {
    /* count * percent / 100, rounded up, without overflow. */
    uint64_t rank =
        histogram->count / 100 * percent + (histogram->count % 100 * percent + 99) / 100;
    size_t bucket = 0;
    while (histogram->buckets[bucket] < rank)
        rank -= histogram->buckets[bucket++];
    return tk_later(histogram->min, tk_earlier(histogram_middle(bucket), histogram->max));
}
