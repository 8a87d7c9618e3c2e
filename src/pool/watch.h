/* The watch: a thread that runs no task, so that it still works when every worker is stuck. It
 * reports stalls and starvation, times runs out, calls unblock, and starts and joins workers. */
#ifndef TK_POOL_WATCH_H
#define TK_POOL_WATCH_H

#include "pool/pool.h"

/* Starts it, unless it runs already. */
bool tk_watch_start(takt_pool *pool);

/* The calling thread is the pool's watch. */
bool tk_watch_is_caller(const takt_pool *pool);

/* Waits until every other thread of the pool has been joined, and then for the watch. */
void tk_watch_stop(takt_pool *pool);

/* Returns once every run under way has raised TAKT_EVENT_STALLED. */
void tk_watch_call_roll(takt_pool *pool);

#endif
