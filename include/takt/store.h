/** @file
 * Durable jobs: tasks that catch up after a restart, and run once across replicas.
 *
 * Each occurrence of a job is claimed in a database, SQLite or PostgreSQL, under a lease. There is
 * one lease holder at a time, and each occurrence is recorded as finished at most once. After a
 * crash or a stall it may run again, perhaps beside the stalled holder, so a job should be safe to
 * repeat, or check its token. This is not exactly-once.
 *
 * Instants count from 1970-01-01T00:00:00Z on the database's clock. A function that takes `error`
 * and `error_size` writes the cause of a failure there as one line, cut to fit, always terminated,
 * and never with a password. `error` may be NULL.
 *
 * These functions are in a library of their own: takt::store in CMake, takt-store in pkg-config.
 */
#ifndef TAKT_STORE_H
#define TAKT_STORE_H

#include <takt/calendar.h>
#include <takt/takt.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The format of the tables that this library reads and writes. */
#define TAKT_STORE_FORMAT 1

/** The length of the longest name of a job or an owner, in bytes. */
#define TAKT_STORE_MAX_NAME 255

/** A size for `error` that holds the cause of any ordinary failure. */
#define TAKT_STORE_ERROR_SIZE 512

/** The shortest lease. */
#define TAKT_STORE_MIN_LEASE (100 * TAKT_MS)

/** The longest lease, poll interval and timeout. */
#define TAKT_STORE_MAX_TIME (24 * TAKT_HOUR)

/** One pool's connection to a database of jobs. */
typedef struct takt_store takt_store;

/** A store's options. Zero is the default of each. */
typedef struct takt_store_config {
    const char *owner;     /* copied; names this replica to people. NULL: "host:pid" */
    takt_ns lease;         /* how long a dead holder keeps a job; runs may be longer. 0: 30 s */
    takt_ns poll_interval; /* how soon a change by another replica is seen. 0: 5 s */
    takt_ns timeout;       /* of each query, and of connecting (2 s at least). 0: 5 s */
    uint64_t max_attempts; /* claims that may start one occurrence. 0: 3; 1 is at-most-once */
} takt_store_config;

TAKT_API takt_status takt_store_open_sized(takt_pool *pool, const char *location,
                                           const takt_store_config *config, size_t size,
                                           takt_store **store, char *error, size_t error_size);

/** Connects `pool` to a database, and creates the tables if they are missing, which is safe when
 * replicas start together. `location` is a postgres:// or postgresql:// URL, or the path of an
 * SQLite file; white space around it is ignored. `config` may be NULL. This call waits for the
 * database. All later queries are made by two daemon loops that it starts, and never by a worker.
 * From then on a failure of the database raises TAKT_EVENT_STORE, nothing is claimed until it is
 * over, and its end raises TAKT_EVENT_RECOVERED.
 *
 * The caller owns `*store` and passes it to takt_store_release. After a failure it is NULL. Gives
 * TAKT_UNAVAILABLE if the database cannot be reached, opened or written, which may pass. Gives
 * TAKT_INVALID, and changes nothing, for a malformed location, a kind of database that this build
 * lacks, a file that is no database, tables of another format, an option out of range, or a virtual
 * pool. The other errors are those of takt_spawn. */
static inline takt_status takt_store_open(takt_pool *pool, const char *location,
                                          const takt_store_config *config, takt_store **store,
                                          char *error, size_t error_size) {
    return takt_store_open_sized(pool, location, config, sizeof(takt_store_config), store, error,
                                 error_size);
}

/** Gives up the caller's ownership, before or after takt_destroy, from any thread or callback. It
 * never waits and cancels nothing: the store works on until its last task has ended. NULL is fine.
 *
 * It is takt_destroy that waits until each outcome is recorded, so call that before the process
 * exits. If the database is failing, it waits until the lease has run out and the last query has
 * timed out. */
TAKT_API void takt_store_release(takt_store *store);

TAKT_API takt_status takt_store_schedule_calendar_sized(takt_store *store, takt_calendar *calendar,
                                                        const takt_task *task, size_t size,
                                                        takt_id *id);

/** takt_schedule_calendar, for a job that all replicas share under `task->name`. It does not wait
 * for the database, and may be called from any thread or callback but an event handler. The job is
 * registered in the background: if the stored schedule is the same it keeps its due time, so
 * firings that were missed become one run now. Otherwise this one replaces it, on every replica.
 *
 * An occurrence is claimed only when the pool, and the task's group, have room to run it. It is
 * finished once a run succeeds, or fails with no retry left. Each occurrence gets all of the task's
 * retries, inside one claim. If the lease is lost, the run is interrupted, its outcome is dropped,
 * and TAKT_EVENT_LEASE_LOST is raised. Past `max_attempts` the occurrence is finished without a
 * run, and TAKT_EVENT_GAVE_UP is raised.
 *
 * takt_cancel and takt_finish end the task on this replica alone, and so does any shutdown. A run
 * under way keeps its lease until it returns. If it then returns TAKT_INTERRUPTED, or a retry was
 * still to come, the occurrence is handed back for another replica. Only the store places runs:
 * takt_again is ignored, and takt_arm must not be used.
 *
 * Gives TAKT_BUSY until an earlier task of that name in this store has ended: takt_wait for it.
 * Gives TAKT_INVALID for a NULL `store`; for a calendar that is NULL or has no firing left; for a
 * name that is not 1 to TAKT_STORE_MAX_NAME bytes of UTF-8; if `delay`, `period` or `repeat` is not
 * 0; for TAKT_ABSOLUTE; and for TAKT_HALT, which would take down one replica after another. The
 * other errors are those of takt_schedule, with TAKT_SHUT_DOWN after takt_destroy too. */
static inline takt_status takt_store_schedule_calendar(takt_store *store, takt_calendar *calendar,
                                                       const takt_task *task, takt_id *id) {
    return takt_store_schedule_calendar_sized(store, calendar, task, sizeof(takt_task), id);
}

TAKT_API takt_status takt_store_schedule_aligned_sized(takt_store *store, takt_ns period,
                                                       const takt_task *task, size_t size,
                                                       takt_id *id);

/** takt_store_schedule_calendar for takt_calendar_every of `period`: TAKT_HOUR runs on the hour. */
static inline takt_status takt_store_schedule_aligned(takt_store *store, takt_ns period,
                                                      const takt_task *task, takt_id *id) {
    return takt_store_schedule_aligned_sized(store, period, task, sizeof(takt_task), id);
}

/** The right to run one occurrence. */
typedef struct takt_claim {
    takt_ns due;      /* the occurrence: the same in every attempt and on every replica */
    uint64_t token;   /* higher with each claim of this job: fence your own writes with it */
    uint64_t attempt; /* 1, and one more for each earlier claim that did not finish it */
    uint64_t retry;   /* 0, and one more for each failed run in this claim */
    uint64_t missed;  /* later firings that had passed as well, and that this run stands for too */
} takt_claim;

/** The claim that a run holds, or NULL if its task is not durable. Valid until the task's function
 * returns. Use it instead of takt_run_wall_due and takt_run_missed, which know only this pool. */
TAKT_API const takt_claim *takt_run_claim(const takt_run *run);

/** A job as the database has it. Valid during the visit only. No text is NULL. */
typedef struct takt_store_entry {
    const char *name;
    const char *schedule; /* as from takt_calendar_text */
    takt_ns due;          /* the oldest unfinished occurrence, or TAKT_FOREVER */
    const char *holder;   /* the owner of a lease that has not run out, or "" */
    takt_ns lease_until;  /* 0 if there is no holder */
    uint64_t token;       /* of the latest claim */
    uint64_t attempts;    /* claims that have started the occurrence `due` */
    takt_ns last_ended;   /* when the last outcome was recorded; 0 if there is none */
    takt_ns last_duration;
    int last_error; /* what the run returned; -1 for an occurrence that was given up */
    const char *last_message;
} takt_store_entry;

/** Calls `visit` for each job at `location`, in the byte order of their names, until it returns
 * false. It needs no pool, waits for the database on the calling thread, and creates nothing. The
 * errors are those of takt_store_open; a missing file or missing tables are TAKT_INVALID. */
TAKT_API takt_status takt_store_list(const char *location,
                                     bool (*visit)(const takt_store_entry *entry, void *user),
                                     void *user, char *error, size_t error_size);

#ifdef __cplusplus
}
#endif

#endif
