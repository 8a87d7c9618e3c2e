/* What a store's threads share. The keeper makes every query. The guard interrupts a run whose
 * lease has run out, which must work while the keeper hangs. The pool's workers run the jobs.
 *
 * IDLE     -> CLAIMED            the keeper, once a probe has shown that a worker is free
 * IDLE     -> FINISHING          the keeper, past max_attempts
 * CLAIMED  -> RUNNING            a worker
 * RUNNING  -> CLAIMED            that worker, for a retry
 * RUNNING  -> FINISHING          that worker
 * RUNNING  -> RETURNING          that worker, after a cancel
 * RUNNING  -> LOST -> RETURNING  the guard or the keeper, and then that worker
 * CLAIMED  -> RETURNING          a lost lease, a cancel, or no worker after all
 * CLAIMED  -> FINISHING          the task ended instead of its retry
 * FINISHING, RETURNING -> IDLE   the keeper
 *
 * One lock guards all of it. It is taken before the pool's locks, and never held during a query,
 * a task or an event of the store's. Times are on CLOCK_MONOTONIC unless they are a `due`. */
#ifndef TAKT_STORE_STATE_H
#define TAKT_STORE_STATE_H

#include "store/table.h"

#include <pthread.h>
#include <sys/types.h>

/* Of the store's own tasks and events. */
#define STORE_NAME "takt-store"

typedef enum store_phase {
    STORE_IDLE,
    STORE_CLAIMED, /* the task is armed, for its first run or a retry */
    STORE_RUNNING,
    STORE_LOST, /* the run goes on without its lease */
    STORE_FINISHING,
    STORE_RETURNING
} store_phase;

/* Only the keeper frees a job while the store lives, so it may use one without the lock. */
typedef struct store_job {
    char name[TAKT_STORE_MAX_NAME + 1]; /* constant; first, so that a job is its own key */
    takt_store *store;                  /* constant */
    takt_task task;                     /* constant; as the user gave it */
    takt_id id;                         /* constant */

    takt_calendar *calendar; /* keeper */
    char *spec;              /* keeper; the stored text of `calendar`, NULL until registered */
    bool known;              /* keeper; false: the row must be read before anything else */
    takt_ns ready_at;        /* keeper; when a claim may succeed, as far as the row told */
    takt_ns not_before;      /* keeper; after a failure, lets the other jobs go first */
    takt_ns jitter;          /* keeper; drawn for each occurrence */
    takt_ns drawn_for;       /* keeper; that occurrence */
    takt_ns wanted_at;       /* keeper; when its last probe was submitted */
    takt_ns patience;        /* keeper; how long a claim waits for a worker */
    takt_ns give_back_at;    /* keeper; when that is over */
    takt_ns renew_at;        /* keeper */

    struct store_job *next;       /* lock */
    struct store_job *next_probe; /* lock */
    bool probing;                 /* lock */
    takt_ns probed_at;            /* lock; when a worker was last seen free for it, or 0 */
    bool ended;                   /* lock; the pool is done with the task */
    store_phase phase;            /* lock */
    takt_ns deadline;             /* lock; the lease certainly lasts until then */
    takt_claim claim;             /* lock */
    store_ticket ticket;          /* lock; the keeper's alone when FINISHING or RETURNING */
} store_job;

struct takt_store {
    takt_pool *pool;                     /* constant; may be gone once `stopping` is set */
    pid_t process;                       /* constant */
    takt_store_config config;            /* constant; with the defaults filled in */
    char owner[TAKT_STORE_MAX_NAME + 1]; /* constant */

    store_db db;            /* keeper */
    takt_ns poll_at;        /* keeper */
    takt_ns resume_at;      /* keeper; the end of the back-off */
    takt_ns last_claim;     /* keeper; a probe from before then proves nothing */
    uint64_t failures;      /* keeper; in a row */
    unsigned short seed[3]; /* keeper */

    pthread_mutex_t lock;
    pthread_cond_t keeper_wake, guard_wake;
    size_t owners;     /* lock; the user, the two loops, and each task and probe */
    bool released;     /* lock; by the user */
    bool stopping;     /* lock; no further task or claim */
    bool stopped;      /* lock; the keeper is done */
    store_job *jobs;   /* lock */
    store_job *probes; /* lock; at most one for each group */
    void *names;       /* lock; a tsearch tree of the jobs that have not ended */
};

/* With one owner, and no connection yet. NULL without memory. */
takt_store *tk_store_new(takt_pool *pool, const takt_store_config *config);
void tk_store_lock(takt_store *store);
void tk_store_unlock(takt_store *store);
/* Wakes the keeper and unlocks, as one owner less. The last one frees the store. */
void tk_store_leave(takt_store *store);
/* With the lock held. `until` may be TAKT_FOREVER. */
void tk_store_wait(takt_store *store, pthread_cond_t *wake, takt_ns until);

void tk_job_free(store_job *job);
/* Orders jobs and names, for `names`. */
int tk_job_compare(const void *left, const void *right);

/* Drops the lock meanwhile, so afterwards only the keeper knows that `job` is still there. */
void tk_job_raise(const store_job *job, takt_event_kind kind, uint64_t count, const char *format,
                  ...) TAKT_PRINTF(4, 5);

static inline bool store_job_holds_lease(const store_job *job) {
    return job->phase == STORE_CLAIMED || job->phase == STORE_RUNNING;
}

static inline takt_ns store_earlier(takt_ns a, takt_ns b) {
    return a < b ? a : b;
}

static inline takt_ns store_later(takt_ns a, takt_ns b) {
    return a > b ? a : b;
}

/* Saturates upward. */
static inline takt_ns store_sum(takt_ns time, takt_ns more) {
    return more > 0 && time > TAKT_FOREVER - more ? TAKT_FOREVER : time + more;
}

/* min(first * 2^doublings, max) */
static inline takt_ns store_backoff(takt_ns first, uint64_t doublings, takt_ns max) {
    return doublings < 63 && first <= max >> doublings ? first << doublings : max;
}

#endif
