/* Pools with no workers, whose jobs are done by whoever calls in. They have one shard, and one
 * caller drives at a time. */
#ifndef TK_POOL_DRIVE_H
#define TK_POOL_DRIVE_H

#include "pool/shard.h"

/* Drives the pool for a listed waiter, which may have to wait its turn. Returns TAKT_OK once the
 * waiter is done, else why not. Needs and keeps the shard's lock. */
takt_status tk_drive_for(tk_shard *shard, tk_waiter *waiter, takt_run *run, takt_ns deadline);

#endif
