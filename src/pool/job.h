/* Doing one job: a task's run with all that follows it, or a cancelled task's ending. Workers,
 * loop threads and the callers who drive a pool all go through here. */
#ifndef TK_POOL_JOB_H
#define TK_POOL_JOB_H

#include "pool/shard.h"

/* Takes the task that tk_shard_first gave, for the runner to do. False if it has to wait after all,
 * and is out of the way. Needs the shard's lock. */
bool tk_job_take(tk_runner *runner, tk_shard *shard, tk_slot slot, takt_ns now);

/* The same for a task that is filed nowhere, and may go. */
void tk_job_begin(tk_runner *runner, tk_shard *shard, tk_slot slot, takt_ns now);

/* Call it unlocked; it returns with the shard locked. The run's `ended` is then a recent time. */
void tk_job_do(tk_runner *runner);

#endif
