/* The layers above the pool. Locks, conditions and latches allocate nothing. */
#include "world.h"

#include <takt/calendar.h>
#include <takt/load.h>
#include <takt/observe.h>

typedef struct tally {
    unsigned runs, ends;
} tally;

static int runs_once(takt_run *run, void *arg) {
    ((tally *)arg)->runs++;
    takt_finish(run);
    return 0;
}

static void ends(void *arg, const takt_outcome *outcome) {
    SIM_CHECK(outcome->state == TAKT_DONE);
    ((tally *)arg)->ends++;
}

static takt_calendar *any_calendar(void) {
    takt_calendar *calendar, *copy;
    char error[TAKT_CALENDAR_ERROR_SIZE] = "";
    const char *zone = sim_below(2) ? "UTC" : "Europe/Berlin";
    if (!world_granted(takt_calendar_parse("* * * * *", zone, &calendar, error, sizeof error))) {
        SIM_CHECK(!calendar && error[0]);
        return NULL;
    }
    takt_status status = takt_calendar_from_text(takt_calendar_text(calendar), &copy, NULL, 0);
    SIM_CHECK(world_granted(status) == (copy != NULL));
    takt_calendar_release(calendar);
    return copy;
}

SCENARIO(calendar_tasks) {
    takt_pool *pool;
    if (!world_granted(takt_create(&(takt_config){.driver = (takt_driver)sim_below(3)}, &pool)))
        return;
    tally seen = {0};
    takt_task task = {.fn = runs_once, .arg = &seen, .on_end = ends, .name = "report"};
    takt_calendar *calendar = any_calendar();
    unsigned accepted =
        calendar && world_granted(takt_schedule_calendar(pool, calendar, &task, NULL));
    takt_calendar_release(calendar);
    accepted += world_granted(takt_schedule_aligned(pool, TAKT_SECOND, &task, NULL));
    accepted += world_granted(takt_schedule_at(pool, takt_wall_now(pool) + TAKT_MS, &task, NULL));
    SIM_CHECK(takt_await(pool, TAKT_FOREVER) == TAKT_OK && takt_destroy(pool) == TAKT_OK);
    SIM_CHECK(seen.runs == accepted && seen.ends == accepted);
}

static int calls(void *count) {
    ++*(unsigned *)count;
    sim_yield();
    return 0;
}

SCENARIO(load_runs_whole_or_not_at_all) {
    unsigned count = 0;
    takt_load_report report = {0};
    bool ran = world_granted(takt_load(3, 2, calls, &count, &report));
    SIM_CHECK(count == (ran ? 6 : 0) && report.calls == count);
}

static void check_report(takt_status (*write)(takt_pool *, FILE *), takt_pool *pool) {
    static char text[1 << 18];
    FILE *out = fmemopen(text, sizeof text, "w");
    SIM_CHECK(out);
    bool written = world_granted(write(pool, out));
    SIM_CHECK(written == (ftell(out) > 0));
    fclose(out);
}

SCENARIO(statistics_and_reports) {
    takt_pool *pool;
    if (!world_granted(takt_create(&(takt_config){.driver = (takt_driver)sim_below(3)}, &pool)))
        return;
    bool counting = world_granted(takt_stats_start(pool));
    bool tracing = world_granted(takt_trace_start(pool, 4));
    static const char *const names[] = {"flush", "poll", "flush", NULL};
    tally seen = {0};
    unsigned accepted = 0;
    for (int i = 0; i < 4; i++) {
        takt_task task = {.fn = runs_once, .arg = &seen, .name = names[i], .delay = short_time()};
        accepted += world_granted(takt_schedule(pool, &task, NULL));
    }
    check_report(takt_dump, pool);
    SIM_CHECK(takt_await(pool, TAKT_FOREVER) == TAKT_OK && seen.runs == accepted);
    check_report(takt_write_prometheus, pool);
    if (tracing)
        check_report(takt_write_trace, pool);
    takt_stats stats;
    if (counting && world_granted(takt_stats_read(pool, NULL, &stats)))
        SIM_CHECK(stats.runs == accepted);
    SIM_CHECK(takt_destroy(pool) == TAKT_OK);
}
