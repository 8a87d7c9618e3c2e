/* The public calls: their arguments are checked here. */
#include "store/database.h"
#include "store/job.h"
#include "store/keeper.h"

#include <takt/hooks.h>

#include <string.h>
#include <unistd.h>

/* Reads a caller's struct, which may come from a later header. Both still have their first size. */
static bool store_read_struct(void *ours, size_t our_size, const void *theirs, size_t their_size) {
    if (their_size < our_size)
        return false;
    for (size_t i = our_size; i < their_size; i++)
        if (((const unsigned char *)theirs)[i] != 0)
            return false;
    memcpy(ours, theirs, our_size);
    return true;
}

static bool store_fill_time(takt_ns *time, takt_ns preset, takt_ns least) {
    if (*time == 0)
        *time = preset;
    return *time >= least && *time <= TAKT_STORE_MAX_TIME;
}

/* Returns NULL, or what is wrong. */
static const char *store_read_config(takt_store_config *config, const takt_store_config *given,
                                     size_t size) {
    if (given && !store_read_struct(config, sizeof *config, given, size))
        return "the options are not those of this version of takt";
    if (!store_fill_time(&config->lease, 30 * TAKT_SECOND, TAKT_STORE_MIN_LEASE))
        return "the lease must be from 100ms to 24h";
    if (!store_fill_time(&config->poll_interval, 5 * TAKT_SECOND, TAKT_MS))
        return "the poll interval must be from 1ms to 24h";
    if (!store_fill_time(&config->timeout, STORE_DEFAULT_TIMEOUT, TAKT_MS))
        return "the timeout must be from 1ms to 24h";
    if (config->owner && !tk_store_is_name(config->owner))
        return "the owner must be 1 to 255 bytes of UTF-8";
    if (config->max_attempts == 0)
        config->max_attempts = 3;
    return NULL;
}

static takt_status store_check_pool(takt_pool *pool, store_cause *cause) {
    takt_counts counts;
    takt_status status = takt_count(pool, &counts); /* refuses a NULL or inherited pool */
    if (status == TAKT_OK && takt_pool_driver(pool) == TAKT_VIRTUAL)
        return tk_store_fail(cause, TAKT_INVALID,
                             "a virtual pool cannot follow a database's clock");
    return status;
}

static takt_status store_start(takt_store *store, const char *location, store_cause *cause) {
    takt_status status = tk_db_init(&store->db, location, store->config.timeout);
    if (status == TAKT_OK)
        status = tk_db_connect(&store->db, STORE_CREATE);
    if (status == TAKT_OK)
        return tk_keeper_start(store);
    *cause = store->db.cause;
    return status;
}

static takt_status store_open(takt_pool *pool, const char *location,
                              const takt_store_config *config, takt_store **result,
                              store_cause *cause) {
    takt_status status = store_check_pool(pool, cause);
    if (status != TAKT_OK)
        return status;
    takt_store *store = tk_store_new(pool, config);
    status = store ? store_start(store, location, cause) : TAKT_NO_MEMORY;
    if (status == TAKT_OK)
        *result = store;
    else
        takt_store_release(store);
    return status;
}

takt_status takt_store_open_sized(takt_pool *pool, const char *location,
                                  const takt_store_config *config, size_t size, takt_store **store,
                                  char *error, size_t error_size) {
    store_cause cause = {""};
    if (!store)
        return tk_store_report(TAKT_INVALID, &cause, error, error_size);
    *store = NULL;
    takt_store_config filled = {0};
    const char *fault = store_read_config(&filled, config, size);
    takt_status status = fault ? tk_store_fail(&cause, TAKT_INVALID, "%s", fault)
                               : store_open(pool, location, &filled, store, &cause);
    return tk_store_report(status, &cause, error, error_size);
}

void takt_store_release(takt_store *store) {
    /* In a forked child the lock may be held for good, and the connection is the parent's. */
    if (!store || store->process != getpid())
        return;
    tk_store_lock(store);
    store->released = true;
    tk_store_leave(store);
}

/* The pool checks the options that are handed on to it. */
static bool store_task_is_valid(const takt_task *task) {
    return task->fn && tk_store_is_name(task->name) && task->delay == 0 && task->period == 0 &&
           task->repeat == TAKT_FIXED_RATE && task->on_failure != TAKT_HALT &&
           !(task->flags & TAKT_ABSOLUTE) && task->jitter >= 0 && task->retry.first >= 0 &&
           task->retry.max >= 0;
}

takt_status takt_store_schedule_calendar_sized(takt_store *store, takt_calendar *calendar,
                                               const takt_task *task, size_t size, takt_id *id) {
    if (id)
        *id = 0;
    takt_task copy;
    if (!store || !calendar || !task || !store_read_struct(&copy, sizeof copy, task, size) ||
        !store_task_is_valid(&copy) ||
        takt_calendar_next(calendar, takt_wall_now(NULL)) == TAKT_FOREVER)
        return TAKT_INVALID;
    if (store->process != getpid())
        return TAKT_FORKED;
    tk_store_lock(store);
    takt_status status = store->stopping ? TAKT_SHUT_DOWN : tk_job_add(store, calendar, &copy, id);
    tk_store_unlock(store);
    return status;
}

takt_status takt_store_schedule_aligned_sized(takt_store *store, takt_ns period,
                                              const takt_task *task, size_t size, takt_id *id) {
    if (id)
        *id = 0;
    takt_calendar *calendar = NULL;
    takt_status status = takt_calendar_every(period, &calendar);
    if (status == TAKT_OK)
        status = takt_store_schedule_calendar_sized(store, calendar, task, size, id);
    takt_calendar_release(calendar);
    return status;
}

takt_status takt_store_list(const char *location,
                            bool (*visit)(const takt_store_entry *entry, void *user), void *user,
                            char *error, size_t error_size) {
    store_db db = {0};
    takt_status status = visit ? tk_db_init(&db, location, STORE_DEFAULT_TIMEOUT) : TAKT_INVALID;
    if (status == TAKT_OK)
        status = tk_db_connect(&db, STORE_READ);
    if (status == TAKT_OK)
        status = tk_table_list(&db, visit, user);
    tk_store_report(status, &db.cause, error, error_size);
    tk_db_destroy(&db);
    return status;
}
