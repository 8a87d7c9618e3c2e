/* A job's side in the pool: its task, and the probe that finds a free worker for it. Call these
 * with the store's lock held. */
#ifndef TAKT_STORE_JOB_H
#define TAKT_STORE_JOB_H

#include "store/state.h"

/* Makes a job with an idle task. `task` has been checked. */
takt_status tk_job_add(takt_store *store, takt_calendar *calendar, const takt_task *task,
                       takt_id *id);

/* Submits an empty task in the job's group, whose run sets `probed_at`. A worker that waited for
 * the claim instead would be held up by a database that hangs. */
takt_status tk_job_probe(store_job *job);
/* False while a probe of the same group is out: the one free worker would answer them all. */
bool tk_job_may_probe(const store_job *job);

/* From IDLE, with the claim filled in: has the pool run it. */
void tk_job_start(store_job *job);
/* From CLAIMED or RUNNING: interrupts the run, or withdraws the one that was to come. */
void tk_job_stop(store_job *job);

#endif
