/* The short way from one plain run to the next. When runs are very quick, most of what a job costs
 * is the clock, and asking after things that have not happened. So a run that was uneventful hands
 * its record straight on to the next task, and only the last of the row ends in full.
 *
 * All runs of a row count as started when the first did. The shard's look_at stays as the first
 * left it: never too late, and somebody is ready for it already. */
#ifndef TK_POOL_ROW_H
#define TK_POOL_ROW_H

#include "pool/shard.h"

/* Lets a job with no detail, which a worker has just taken, begin a row if it can. */
void tk_row_allow(takt_run *run);

/* Call it unlocked, with the result of the row's first body. Returns that of the last, to which the
 * record now belongs. */
int tk_row_go_on(takt_run *run, int error);

#endif
