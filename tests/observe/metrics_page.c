/* Prints a page with every kind of sample on it, for promtool. */
#include "awkward.h"

#include <takt/observe.h>

#include <stdlib.h>

static void check(takt_status status) {
    if (status != TAKT_OK)
        abort();
}

static int work(takt_run *run, void *arg) {
    takt_sleep(run, 1234567);
    return arg == NULL ? 0 : takt_fail(run, 5, "%s", AWKWARD);
}

static void ignore(const takt_event *event, void *user) {
    (void)event;
    (void)user;
}

static takt_pool *busy_pool(const char *name, bool stats) {
    takt_pool *pool;
    check(takt_create(&(takt_config){.name = name, .driver = TAKT_VIRTUAL, .on_event = ignore},
                      &pool));
    if (stats)
        check(takt_stats_start(pool));
    takt_task task = {.fn = work, .period = 10 * TAKT_SECOND};
    check(takt_schedule(pool, &task, NULL));
    task.name = AWKWARD;
    task.arg = pool;
    check(takt_schedule(pool, &task, NULL));
    for (int i = 0; i < TAKT_NAME_LIMIT; i++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "task-%d", i);
        task.name = numbered;
        check(takt_schedule(pool, &task, NULL));
    }
    check(takt_advance(pool, 15 * TAKT_SECOND));
    return pool;
}

int main(void) {
    takt_pool *pools[] = {busy_pool(AWKWARD, true), busy_pool("plain", false)};
    check(takt_write_prometheus_pools(pools, 2, stdout));
    check(takt_destroy(pools[0]));
    check(takt_destroy(pools[1]));
    return EXIT_SUCCESS;
}
