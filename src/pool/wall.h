/* Tasks that follow the wall clock. They wait in the queue like any other, and are filed again
 * whenever the two clocks move against each other. */
#ifndef TK_POOL_WALL_H
#define TK_POOL_WALL_H

#include "pool/shard.h"

/* When `wall` comes on the pool's clock. Call it under the shard's lock and file the task before
 * unlocking, so that a step of the clock either comes first or finds the task. */
takt_ns tk_wall_due(const takt_pool *pool, takt_ns wall);

/* For a task just taken from the queue. If the clock has been set back, files it again: false. */
bool tk_wall_confirm(tk_shard *shard, tk_slot slot, tk_task *task);

/* These call the timetable, so no lock may be held. */
void tk_wall_before_run(takt_run *run);
void tk_wall_after_run(takt_run *run);

/* Starts and stops the thread that waits for steps. */
takt_status tk_wall_start(takt_pool *pool);
void tk_wall_stop(takt_pool *pool);

#endif
