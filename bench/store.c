/* What durable jobs cost on each database: queries while nothing is due, and claims a second.
 * Commits are durable on both, so the second figure mostly measures the disk. */
#include "workloads/measure.h"

#include <takt/store.h>

#include <libpq-fe.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define POLL_INTERVAL (100 * MS)
#define WINDOW        (2 * SECOND)
#define CENTURY       (36525 * (24 * TAKT_HOUR))

enum {
    IDLE_JOBS = 1000,
    REPLICAS = 3,
    BUSY_JOBS = 16
};

static atomic_long queries;
static atomic_long runs;

/* The linker sends the store's calls here. It makes one of them for each query. */
int __real_sqlite3_prepare_v2(sqlite3 *, const char *, int, sqlite3_stmt **, const char **);
int __wrap_sqlite3_prepare_v2(sqlite3 *, const char *, int, sqlite3_stmt **, const char **);
int __real_PQpipelineSync(PGconn *);
int __wrap_PQpipelineSync(PGconn *);

int __wrap_sqlite3_prepare_v2(sqlite3 *db, const char *sql, int size, sqlite3_stmt **statement,
                              const char **rest) {
    queries++;
    return __real_sqlite3_prepare_v2(db, sql, size, statement, rest);
}

int __wrap_PQpipelineSync(PGconn *connection) {
    queries++;
    return __real_PQpipelineSync(connection);
}

static int count_run(takt_run *run, void *arg) {
    (void)run, (void)arg;
    runs++;
    return 0;
}

static void on_event(const takt_event *event, void *user) {
    (void)user;
    require(event->kind == TAKT_EVENT_MISSED, event->message);
}

static takt_pool *start_replica(const char *location, const char *prefix, int jobs,
                                takt_ns period) {
    takt_pool *pool = NULL;
    takt_store *store = NULL;
    char error[TAKT_STORE_ERROR_SIZE];
    takt_config config = {.threads = WORKERS, .on_event = on_event};
    takt_store_config options = {.poll_interval = POLL_INTERVAL};
    require(takt_create(&config, &pool) == TAKT_OK, "no pool");
    require(takt_store_open(pool, location, &options, &store, error, sizeof error) == TAKT_OK,
            error);
    for (int i = 0; i < jobs; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s-%d", prefix, i);
        takt_task task = {.fn = count_run, .name = name};
        require(takt_store_schedule_aligned(store, period, &task, NULL) == TAKT_OK, "no job");
    }
    takt_store_release(store);
    return pool;
}

static void await_count(const atomic_long *counter, long goal) {
    while (*counter < goal)
        sleep_until(now() + MS);
}

/* Returns how fast the counter grows, in counts a nanosecond. */
static double rate_of(const atomic_long *counter) {
    int64_t began = now();
    long before = *counter;
    sleep_until(began + WINDOW);
    long count = *counter - before;
    return (double)count / (double)(now() - began);
}

static void measure_idle(const char *title, const char *location) {
    takt_pool *pools[REPLICAS];
    for (int i = 0; i < REPLICAS; i++) {
        /* Each reads every row once, and the first writes them too. */
        long registered = queries + (i == 0 ? 2 : 1) * IDLE_JOBS;
        pools[i] = start_replica(location, "idle", IDLE_JOBS, CENTURY);
        await_count(&queries, registered);
        sleep_until(now() + 5 * POLL_INTERVAL);
    }
    double cost = rate_of(&queries) * (double)POLL_INTERVAL / REPLICAS;
    for (int i = 0; i < REPLICAS; i++)
        takt_destroy(pools[i]);
    require(cost > 0 && runs == 0, "the idle replicas did not just poll");
    /* The window may hold one poll more than it has whole intervals. */
    bool met = cost <= 1 + (double)POLL_INTERVAL / (double)WINDOW;
    printf("%-10s  %d jobs not due: %.2f queries a poll interval for each of %d replicas; "
           "target 1: %s\n",
           title, IDLE_JOBS, cost, REPLICAS, met ? "met" : "MISSED");
}

static void measure_claims(const char *title, const char *location) {
    takt_pool *pool = start_replica(location, "busy", BUSY_JOBS, TAKT_US);
    await_count(&runs, 2 * BUSY_JOBS);
    double rate = rate_of(&runs) * (double)SECOND;
    takt_destroy(pool);
    printf("%-10s  %.0f claims a second on one replica, each run and finished\n", title, rate);
}

static void measure(const char *title, const char *location) {
    measure_idle(title, location);
    measure_claims(title, location);
    (void)fflush(stdout);
}

int main(void) {
    const char *postgres = getenv("TAKT_TEST_POSTGRES");
    const char *folder = getenv("TAKT_PG_FOLDER");
    if (!postgres || !folder) {
        setenv("TAKT_FSYNC", "on", 1);
        execl(POSTGRES_SCRIPT, POSTGRES_SCRIPT, "run", THIS_PROGRAM, (char *)NULL);
        fail("cannot run " POSTGRES_SCRIPT);
    }
    /* On the same disk as the server, and removed with it. */
    char path[256];
    (void)snprintf(path, sizeof path, "%s/jobs.db", folder);
    measure("SQLite", path);
    runs = 0;
    measure("PostgreSQL", postgres);
    return EXIT_SUCCESS;
}
