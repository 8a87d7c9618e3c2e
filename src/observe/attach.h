/* A pool's statistics and its trace each hang on it as an observer, found by its function. */
#ifndef TK_OBSERVE_ATTACH_H
#define TK_OBSERVE_ATTACH_H

#include <takt/hooks.h>

typedef void tk_observer_fn(const takt_record *record, void *context);

/* Sets `context` to the observer's, or to NULL if there is none. */
takt_status tk_observer_find(takt_pool *pool, tk_observer_fn *on_run, void **context);

/* tk_observer_find, but adds an observer with `size` zeroed bytes if there is none. Threads that
 * race may each add one, and all get the earliest: so a zeroed context must do nothing. */
takt_status tk_observer_attach(takt_pool *pool, tk_observer_fn *on_run,
                               void (*release)(void *context), size_t size, void **context);

#endif
