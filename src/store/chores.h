/* The things that the keeper does, one at a time. Each is called with the store's lock held, and
 * drops it for its queries. A status other than TAKT_OK is the database's, with its cause there. */
#ifndef TAKT_STORE_CHORES_H
#define TAKT_STORE_CHORES_H

#include "store/state.h"

/* Learns which rows will be due soon. */
takt_status tk_chore_poll(takt_store *store);
/* Reads an idle job's row, and registers the job if that is still to do. */
takt_status tk_chore_read(store_job *job);
/* Looks for a free worker. */
takt_status tk_chore_probe(store_job *job);
takt_status tk_chore_claim(store_job *job);
takt_status tk_chore_renew(store_job *job);
/* Withdraws a claim for which no worker came. */
takt_status tk_chore_withdraw(store_job *job);
/* Records an outcome, or hands the occurrence back. */
takt_status tk_chore_settle(store_job *job);
/* Stops trying to settle. */
takt_status tk_chore_abandon(store_job *job);

#endif
