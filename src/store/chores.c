#include "store/chores.h"

#include "store/job.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lets a short run end before the row is read, and bounds the rate of claims that never succeed. */
#define CHORE_LOSERS_PAUSE (10 * TAKT_MS)

/* Takes in an idle job's row. The reply is younger than its `now`, so `ready_at` is never early. */
static void chore_learn(store_job *job, const store_row *row) {
    job->known = row->found && job->spec && strcmp(row->spec, job->spec) == 0;
    if (!job->known)
        return;
    if (job->drawn_for != row->due) {
        job->drawn_for = row->due;
        job->jitter = (takt_ns)(erand48(job->store->seed) * (double)job->task.jitter);
    }
    takt_ns ready = store_later(store_sum(row->due, job->jitter), row->lease_until);
    job->ready_at = store_sum(takt_now(NULL), ready - row->now);
    if (ready > row->now)
        job->probed_at = 0; /* it would be out of date by then */
}

static void chore_poll_row(const char *name, const store_row *row, void *context) {
    takt_store *store = context;
    tk_store_lock(store);
    store_job *const *entry = tfind(name, &store->names, tk_job_compare);
    if (entry && (*entry)->phase == STORE_IDLE)
        chore_learn(*entry, row);
    tk_store_unlock(store);
}

takt_status tk_chore_poll(takt_store *store) {
    tk_store_unlock(store);
    takt_ns interval = store->config.poll_interval;
    takt_status status = tk_table_poll(&store->db, 2 * interval, chore_poll_row, store);
    store->poll_at = takt_now(NULL) + (status == TAKT_OK ? interval : 0);
    tk_store_lock(store);
    return status;
}

/* Follows the stored schedule. If it cannot, the job waits until a poll finds it due again. */
static void chore_adopt(store_job *job, const store_row *row) {
    char error[TAKT_CALENDAR_ERROR_SIZE] = "out of memory";
    takt_calendar *calendar = NULL;
    tk_store_unlock(job->store);
    char *spec = strdup(row->spec);
    if (strcmp(row->spec, takt_calendar_text(job->calendar)) == 0)
        calendar = takt_calendar_retain(job->calendar);
    else
        takt_calendar_from_text(row->spec, &calendar, error, sizeof error);
    tk_store_lock(job->store);
    if (spec && calendar) {
        takt_calendar_release(job->calendar);
        free(job->spec);
        job->calendar = calendar;
        job->spec = spec;
        chore_learn(job, row);
        return;
    }
    takt_calendar_release(calendar);
    free(spec);
    job->known = true;
    job->ready_at = TAKT_FOREVER;
    tk_job_raise(job, TAKT_EVENT_STORE, 1, "cannot follow the stored schedule: %s", error);
}

takt_status tk_chore_read(store_job *job) {
    store_db *db = &job->store->db;
    const char *spec = takt_calendar_text(job->calendar);
    store_row row = {0};
    tk_store_unlock(job->store);
    takt_status status = tk_table_read(db, job->name, &row);
    bool vanished = job->spec && !row.found;
    if (status == TAKT_OK && (!row.found || (!job->spec && strcmp(row.spec, spec) != 0)))
        status = tk_table_register(db, job->name, spec, takt_calendar_next(job->calendar, row.now),
                                   &row);
    tk_store_lock(job->store);
    if (status != TAKT_OK || !row.found) /* another replica came between: read it again */
        return status;
    chore_learn(job, &row);
    if (!job->known)
        chore_adopt(job, &row);
    if (vanished)
        tk_job_raise(job, TAKT_EVENT_STORE, 1, "the job's row was deleted, and has been made anew");
    return TAKT_OK;
}

takt_status tk_chore_probe(store_job *job) {
    takt_status status = tk_job_probe(job);
    if (status == TAKT_OK)
        return TAKT_OK;
    job->not_before = takt_now(NULL) + job->store->config.poll_interval;
    if (status != TAKT_SHUT_DOWN && status != TAKT_ENDED)
        tk_job_raise(job, TAKT_EVENT_STORE, 1, "cannot claim the job: %s", takt_strerror(status));
    return TAKT_OK;
}

/* Counted from before the request. The last tenth allows for clocks that run at different rates,
 * and gives an interrupted run some time to stop before another may begin. */
static void chore_extend(store_job *job, takt_ns asked_at) {
    takt_ns lease = job->store->config.lease;
    job->deadline = asked_at + lease - lease / 10;
    job->renew_at = asked_at + lease / 3;
}

static void chore_give_up(store_job *job) {
    uint64_t attempts = job->claim.attempt - 1;
    job->ticket.error = -1;
    (void)snprintf(job->ticket.message, sizeof job->ticket.message,
                   "given up: %" PRIu64 " %s did not finish", attempts,
                   attempts == 1 ? "attempt" : "attempts");
    job->phase = STORE_FINISHING;
    tk_job_raise(job, TAKT_EVENT_GAVE_UP, attempts, "%s", job->ticket.message);
}

static void chore_begin(store_job *job, const store_row *row) {
    takt_store *store = job->store;
    job->ticket = (store_ticket){.token = row->token,
                                 .due = row->due,
                                 .next_due = takt_calendar_next(job->calendar, row->now)};
    job->claim = (takt_claim){.due = row->due,
                              .token = row->token,
                              .attempt = row->attempts,
                              .missed = takt_calendar_count(job->calendar, row->due, row->now)};
    if (job->claim.missed > 0)
        tk_job_raise(job, TAKT_EVENT_MISSED, job->claim.missed, "missed firings become one run");
    if (row->attempts > store->config.max_attempts) {
        chore_give_up(job);
        return;
    }
    if (job->patience == 0)
        job->patience = store_earlier(store->config.lease / 3, TAKT_SECOND);
    tk_job_start(job);
    store->last_claim = takt_now(NULL);
    job->give_back_at = store_sum(store->last_claim, job->patience);
}

takt_status tk_chore_claim(store_job *job) {
    takt_store *store = job->store;
    store_row row;
    job->probed_at = 0;
    job->known = false;
    tk_store_unlock(store);
    takt_ns asked_at = takt_now(NULL);
    takt_status status =
        tk_table_claim(&store->db, job->name, job->spec, store->owner, store->config.lease, &row);
    tk_store_lock(store);
    if (status == TAKT_OK && row.found) {
        chore_extend(job, asked_at);
        chore_begin(job, &row);
    } else {
        job->not_before = takt_now(NULL) + CHORE_LOSERS_PAUSE;
    }
    return status;
}

takt_status tk_chore_renew(store_job *job) {
    takt_store *store = job->store;
    uint64_t token = job->ticket.token;
    store_row row;
    tk_store_unlock(store);
    takt_ns asked_at = takt_now(NULL);
    takt_status status = tk_table_renew(&store->db, job->name, token, store->config.lease, &row);
    tk_store_lock(store);
    if (status != TAKT_OK || !store_job_holds_lease(job))
        return status;
    if (row.found) {
        chore_extend(job, asked_at);
    } else {
        tk_job_stop(job);
        tk_job_raise(job, TAKT_EVENT_LEASE_LOST, 1, "the lease has passed to another replica");
    }
    return TAKT_OK;
}

takt_status tk_chore_withdraw(store_job *job) {
    tk_job_stop(job);
    /* Else a pool that always has a long task waiting would never get to run the job. */
    job->patience = store_sum(job->patience, job->patience);
    return TAKT_OK;
}

takt_status tk_chore_settle(store_job *job) {
    takt_store *store = job->store;
    bool finishing = job->phase == STORE_FINISHING;
    store_row row;
    tk_store_unlock(store);
    tk_store_mend(job->ticket.message);
    takt_status status = finishing ? tk_table_finish(&store->db, job->name, &job->ticket, &row)
                                   : tk_table_hand_back(&store->db, job->name, &job->ticket, &row);
    tk_store_lock(store);
    if (status != TAKT_OK)
        return status;
    job->phase = STORE_IDLE;
    if (job->ticket.started)
        job->patience = 0;
    chore_learn(job, &row);
    if (finishing && !row.found)
        tk_job_raise(job, TAKT_EVENT_LEASE_LOST, 1,
                     "the outcome was refused: the lease has passed to another replica");
    return TAKT_OK;
}

takt_status tk_chore_abandon(store_job *job) {
    bool finishing = job->phase == STORE_FINISHING;
    job->phase = STORE_IDLE;
    if (finishing)
        tk_job_raise(job, TAKT_EVENT_LEASE_LOST, 1,
                     "the outcome could not be recorded, so the occurrence may run again");
    return TAKT_OK;
}
