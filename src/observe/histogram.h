#ifndef TK_OBSERVE_HISTOGRAM_H
#define TK_OBSERVE_HISTOGRAM_H

#include <takt/observe.h>

/* A negative duration counts as 0. */
void tk_spread_add(takt_histogram *histogram, takt_ns duration);
void tk_spread_merge(takt_histogram *into, const takt_histogram *from);

#endif
