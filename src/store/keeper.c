/* The store's two threads. Each is a loop of the pool with one long step, which outlasts its own
 * cancellation until every claim is settled. So renewal goes on during a shutdown, takt_destroy
 * waits for the last outcome, and the pool is alive whenever either thread calls it. */
#include "store/keeper.h"

#include "store/chores.h"
#include "store/database.h"
#include "store/job.h"

#include <takt/hooks.h>

#include <stdlib.h>

#define KEEPER_FIRST_BACKOFF (50 * TAKT_MS)
#define KEEPER_MAX_BACKOFF   (5 * TAKT_SECOND)

typedef struct keeper_chore {
    takt_status (*perform)(store_job *job); /* NULL: the poll */
    store_job *job;
    takt_ns at;
} keeper_chore;

static keeper_chore keeper_plan(takt_status (*perform)(store_job *), store_job *job, takt_ns at) {
    return (keeper_chore){perform, job, store_later(at, job->not_before)};
}

static keeper_chore keeper_idle_chore(store_job *job, takt_ns now) {
    keeper_chore none = {.at = TAKT_FOREVER};
    if (job->ended || job->probing || job->store->stopping)
        return none;
    if (!job->known)
        return keeper_plan(tk_chore_read, job, 0);
    if (job->ready_at > now)
        return keeper_plan(tk_chore_probe, job, job->ready_at);
    if (job->probed_at > job->store->last_claim)
        return keeper_plan(tk_chore_claim, job, 0);
    return tk_job_may_probe(job) ? keeper_plan(tk_chore_probe, job, job->ready_at) : none;
}

static keeper_chore keeper_claim_chore(store_job *job) {
    if (job->phase == STORE_LOST)
        return (keeper_chore){.at = TAKT_FOREVER};
    if (store_job_holds_lease(job)) {
        keeper_chore renewal =
            keeper_plan(tk_chore_renew, job, store_later(job->renew_at, job->store->resume_at));
        if (!job->ticket.started && job->give_back_at <= renewal.at)
            return (keeper_chore){tk_chore_withdraw, job, job->give_back_at};
        return renewal;
    }
    /* An outcome is worth recording however late, but must not keep the process from exiting. */
    keeper_chore settlement = keeper_plan(tk_chore_settle, job, job->store->resume_at);
    if (job->store->stopping && job->store->failures > 0 && settlement.at > job->deadline)
        return (keeper_chore){tk_chore_abandon, job, 0};
    return settlement;
}

/* Finds the chore that is next. Of those whose time has come, a claim's go before the rest. */
static keeper_chore keeper_choose(takt_store *store, takt_ns now) {
    keeper_chore urgent = {.at = TAKT_FOREVER};
    keeper_chore routine = {.at = TAKT_FOREVER};
    if (store->names && !store->stopping)
        routine.at = store->poll_at;
    for (store_job *job = store->jobs; job; job = job->next) {
        bool idle = job->phase == STORE_IDLE;
        keeper_chore chore = idle ? keeper_idle_chore(job, now) : keeper_claim_chore(job);
        keeper_chore *best = idle ? &routine : &urgent;
        if (chore.at < best->at)
            *best = chore;
    }
    /* Only now, so that the oldest still goes first and one that always fails starves none. */
    routine.at = store_later(routine.at, store->resume_at);
    return urgent.at <= store_later(now, routine.at) ? urgent : routine;
}

/* Frees the jobs that are over. Returns whether the keeper is still needed. */
static bool keeper_sweep(takt_store *store) {
    bool claims = false;
    for (store_job **link = &store->jobs; *link;) {
        store_job *job = *link;
        claims = claims || job->phase != STORE_IDLE;
        if (job->ended && !job->probing && job->phase == STORE_IDLE) {
            *link = job->next;
            tk_job_free(job);
        } else {
            link = &job->next;
        }
    }
    return claims || !(store->stopping || (store->released && !store->jobs));
}

static void keeper_raise(takt_store *store, takt_event_kind kind, int error, const char *message) {
    tk_store_unlock(store);
    takt_raise(store->pool, kind, 0, STORE_NAME, error, message, store->failures);
    tk_store_lock(store);
}

/* The cap leaves a renewal several tries. The random part keeps replicas from returning at once. */
static void keeper_back_off(takt_store *store, store_job *culprit) {
    takt_ns max = store_earlier(store->config.lease / 10, KEEPER_MAX_BACKOFF);
    takt_ns pause = store_backoff(KEEPER_FIRST_BACKOFF, store->failures++, max);
    pause -= (takt_ns)(erand48(store->seed) * (double)pause / 2);
    store->resume_at = takt_now(NULL) + pause;
    if (culprit)
        culprit->not_before = store->resume_at + pause;
}

static void keeper_perform(takt_store *store, keeper_chore chore) {
    takt_status status = chore.perform ? chore.perform(chore.job) : tk_chore_poll(store);
    if (status != TAKT_OK) {
        keeper_back_off(store, chore.job);
        keeper_raise(store, TAKT_EVENT_STORE, (int)status, store->db.cause.text);
    } else if (store->failures > 0 && store->db.handle) { /* it has connected again */
        keeper_raise(store, TAKT_EVENT_RECOVERED, 0, "the database answers again");
        store->failures = 0;
    }
}

static int keeper_step(takt_run *run, void *arg) {
    takt_store *store = arg;
    tk_store_lock(store);
    while (keeper_sweep(store)) {
        takt_ns now = takt_now(NULL);
        keeper_chore chore = keeper_choose(store, now);
        if (chore.at <= now)
            keeper_perform(store, chore);
        else
            tk_store_wait(store, &store->keeper_wake, chore.at);
    }
    /* Someone may have found the loop with takt_each, and stopped it alone. */
    if (store->names && takt_arm(store->pool, takt_run_id(run), TAKT_FOREVER) != TAKT_SHUT_DOWN)
        keeper_raise(store, TAKT_EVENT_STORE, TAKT_INTERRUPTED,
                     "the store's loop was stopped, so its jobs no longer run");
    tk_store_unlock(store);
    tk_db_disconnect(&store->db);
    takt_finish(run);
    return 0;
}

static void keeper_unblock(void *arg) {
    takt_store *store = arg;
    tk_store_lock(store);
    store->stopping = true;
    pthread_cond_signal(&store->keeper_wake);
    tk_store_unlock(store);
}

static void keeper_on_end(void *arg, const takt_outcome *outcome) {
    (void)outcome;
    takt_store *store = arg;
    tk_store_lock(store);
    store->stopping = store->stopped = true;
    pthread_cond_signal(&store->guard_wake);
    tk_store_leave(store);
}

static store_job *guard_first_to_lapse(const takt_store *store) {
    store_job *first = NULL;
    for (store_job *job = store->jobs; job; job = job->next)
        if (store_job_holds_lease(job) && (!first || job->deadline < first->deadline))
            first = job;
    return first;
}

static int guard_step(takt_run *run, void *arg) {
    takt_store *store = arg;
    tk_store_lock(store);
    while (!store->stopped) {
        store_job *job = guard_first_to_lapse(store);
        if (job && job->deadline <= takt_now(NULL)) {
            tk_job_stop(job);
            tk_job_raise(job, TAKT_EVENT_LEASE_LOST, 1, "the lease could not be renewed in time");
        } else {
            tk_store_wait(store, &store->guard_wake, job ? job->deadline : TAKT_FOREVER);
        }
    }
    tk_store_unlock(store);
    takt_finish(run);
    return 0;
}

static void guard_on_end(void *arg, const takt_outcome *outcome) {
    (void)outcome;
    takt_store *store = arg;
    tk_store_lock(store);
    store->stopping = true;
    tk_store_leave(store);
}

/* The new owner is counted first, since the loop may end before takt_spawn returns. */
static takt_status keeper_spawn(takt_store *store, takt_loop loop) {
    loop.arg = store;
    loop.flags = TAKT_DAEMON;
    tk_store_lock(store);
    store->owners++;
    tk_store_unlock(store);
    takt_status status = takt_spawn(store->pool, &loop, NULL);
    if (status != TAKT_OK)
        loop.on_end(store, NULL);
    return status;
}

takt_status tk_keeper_start(takt_store *store) {
    takt_status status = keeper_spawn(store, (takt_loop){.step = keeper_step,
                                                         .name = STORE_NAME,
                                                         .unblock = keeper_unblock,
                                                         .on_end = keeper_on_end});
    if (status != TAKT_OK)
        return status;
    return keeper_spawn(
        store, (takt_loop){.step = guard_step, .name = "takt-leases", .on_end = guard_on_end});
}
