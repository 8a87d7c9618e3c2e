/* The task is reusable, and armed once for each claim and each retry. The retries are counted here
 * because the pool renews them only after a success, and so would give an occurrence more or fewer
 * by which replica it fell to. */
#include "store/job.h"

#include <takt/hooks.h>

#include <search.h>
#include <stdio.h>
#include <stdlib.h>

static const char job_claim_key;

const takt_claim *takt_run_claim(const takt_run *run) {
    return run ? takt_run_attached(run, &job_claim_key) : NULL;
}

static takt_ns job_retry_delay(const store_job *job) {
    const takt_retry *retry = &job->task.retry;
    takt_ns first = retry->first ? retry->first : 100 * TAKT_MS;
    takt_ns max = retry->max ? retry->max : store_later(30 * TAKT_SECOND, first);
    return store_backoff(first, job->claim.retry, max);
}

/* Decides what follows a run. To arm the task here overrides both takt_again and TAKT_STOP. */
static store_phase job_follow_run(store_job *job, takt_run *run, int error) {
    bool lost = job->phase == STORE_LOST;
    bool retries = error != 0 && !lost && job->claim.retry < job->task.retry.times;
    bool leaving = takt_arm(job->store->pool, job->id,
                            retries ? job_retry_delay(job) : TAKT_FOREVER) != TAKT_OK;
    bool obeyed = error == TAKT_INTERRUPTED && takt_interrupted(run);
    if (lost || (leaving && (retries || obeyed)))
        return STORE_RETURNING;
    if (retries) {
        job->claim.retry++;
        return STORE_CLAIMED;
    }
    if (error != 0 && job->task.on_failure == TAKT_STOP)
        takt_finish(run);
    return STORE_FINISHING;
}

static bool job_begin_run(store_job *job, takt_claim *claim) {
    tk_store_lock(job->store);
    /* After a stall of the whole process, a worker may get here before the guard has woken. */
    bool allowed = job->phase == STORE_CLAIMED && takt_now(NULL) < job->deadline;
    if (allowed) {
        job->phase = STORE_RUNNING;
        job->ticket.started = true;
        *claim = job->claim;
    }
    tk_store_unlock(job->store);
    return allowed;
}

static void job_end_run(store_job *job, takt_run *run, int error, takt_ns duration) {
    tk_store_lock(job->store);
    job->ticket.error = error;
    job->ticket.duration = duration;
    (void)snprintf(job->ticket.message, sizeof job->ticket.message, "%s",
                   error ? takt_run_message(run) : "");
    job->phase = job_follow_run(job, run, error);
    pthread_cond_signal(&job->store->keeper_wake);
    tk_store_unlock(job->store);
}

static int job_run(takt_run *run, void *arg) {
    store_job *job = arg;
    takt_claim claim;
    if (!job_begin_run(job, &claim))
        return 0;
    takt_ns began = takt_now(NULL);
    int error = 0;
    if (takt_run_attach(run, &job_claim_key, &claim) == TAKT_OK) {
        error = job->task.fn(run, job->task.arg);
        takt_run_attach(run, &job_claim_key, NULL);
    } else {
        error = takt_fail(run, TAKT_FULL, "the run has no room to attach its claim");
    }
    job_end_run(job, run, error, takt_now(NULL) - began);
    return error;
}

static void job_on_end(void *arg, const takt_outcome *outcome) {
    store_job *job = arg;
    takt_store *store = job->store;
    takt_task task = job->task;
    tk_store_lock(store);
    if (job->phase == STORE_CLAIMED) {
        bool waived_retry = job->ticket.started && outcome->state != TAKT_CANCELLED;
        job->phase = waived_retry ? STORE_FINISHING : STORE_RETURNING;
    }
    job->ended = true;
    tdelete(job, &store->names, tk_job_compare);
    tk_store_leave(store);
    if (task.on_end)
        task.on_end(task.arg, outcome);
}

static takt_status job_schedule(store_job *job) {
    takt_store *store = job->store;
    store_job *const *entry = tsearch(job, &store->names, tk_job_compare);
    if (!entry)
        return TAKT_NO_MEMORY;
    if (*entry != job)
        return TAKT_BUSY;
    takt_task task = {.fn = job_run,
                      .arg = job,
                      .name = job->name,
                      .on_end = job_on_end,
                      .delay = TAKT_FOREVER,
                      .on_failure = job->task.on_failure,
                      .timeout = job->task.timeout,
                      .flags = job->task.flags | TAKT_REUSABLE,
                      .group = job->task.group};
    takt_status status = takt_schedule(store->pool, &task, &job->id);
    if (status != TAKT_OK)
        tdelete(job, &store->names, tk_job_compare);
    return status;
}

takt_status tk_job_add(takt_store *store, takt_calendar *calendar, const takt_task *task,
                       takt_id *id) {
    store_job *job = malloc(sizeof *job);
    if (!job)
        return TAKT_NO_MEMORY;
    *job = (store_job){.store = store,
                       .task = *task,
                       .calendar = takt_calendar_retain(calendar),
                       .next = store->jobs};
    (void)snprintf(job->name, sizeof job->name, "%s", task->name);
    takt_status status = job_schedule(job);
    if (status != TAKT_OK) {
        tk_job_free(job);
        return status;
    }
    if (id)
        *id = job->id; /* under the lock, and so before any of the user's callbacks */
    store->jobs = job;
    store->owners++;
    pthread_cond_signal(&store->keeper_wake);
    return TAKT_OK;
}

static int job_probe_run(takt_run *run, void *arg) {
    (void)run;
    store_job *job = arg;
    tk_store_lock(job->store);
    job->probed_at = takt_now(NULL);
    tk_store_unlock(job->store);
    return 0;
}

static void job_probe_on_end(void *arg, const takt_outcome *outcome) {
    (void)outcome;
    store_job *job = arg;
    takt_store *store = job->store;
    tk_store_lock(store);
    store_job **link = &store->probes;
    while (*link != job)
        link = &(*link)->next_probe;
    *link = job->next_probe;
    job->probing = false;
    tk_store_leave(store);
}

takt_status tk_job_probe(store_job *job) {
    takt_store *store = job->store;
    takt_task probe = {.fn = job_probe_run,
                       .arg = job,
                       .name = STORE_NAME,
                       .on_end = job_probe_on_end,
                       .flags = TAKT_DAEMON,
                       .group = job->task.group};
    job->wanted_at = takt_now(NULL);
    takt_status status = takt_schedule(store->pool, &probe, NULL);
    if (status == TAKT_OK) {
        job->probing = true;
        job->next_probe = store->probes;
        store->probes = job;
        store->owners++;
    }
    return status;
}

bool tk_job_may_probe(const store_job *job) {
    for (const store_job *other = job->store->probes; other; other = other->next_probe)
        if (other->task.group == job->task.group)
            return false;
    return true;
}

void tk_job_start(store_job *job) {
    /* A past time puts the run in its probe's place in the pool's order. */
    bool armed = takt_arm_at(job->store->pool, job->id, job->wanted_at) == TAKT_OK;
    job->phase = armed ? STORE_CLAIMED : STORE_RETURNING;
    pthread_cond_signal(&job->store->guard_wake);
}

void tk_job_stop(store_job *job) {
    if (job->phase == STORE_RUNNING) {
        takt_interrupt(job->store->pool, job->id);
        job->phase = STORE_LOST;
    } else {
        takt_arm(job->store->pool, job->id, TAKT_FOREVER);
        job->phase = STORE_RETURNING;
    }
    pthread_cond_signal(&job->store->keeper_wake);
}
