#ifndef TK_POOL_WORKER_H
#define TK_POOL_WORKER_H

#include "pool/shard.h"

/* Starts a pool's first worker, and waits for its start hook. */
takt_status tk_worker_start_first(takt_pool *pool);

/* Starts a worker that idle.h has counted. If it cannot, that is an event. */
void tk_worker_start(takt_pool *pool);

#endif
