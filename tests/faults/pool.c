/* The parts of the pool's API that the explorer's scenarios leave out, and its promises about
 * running short. */
#include "world.h"

#include <string.h>

static int fails(takt_run *run, void *runs) {
    ++*(unsigned *)runs;
    return takt_fail(run, 5, "the disk is %s", "gone");
}

static int counts(takt_run *run, void *runs) {
    if (++*(unsigned *)runs == 2)
        takt_finish(run);
    return 0;
}

static takt_driver any_driver(void) {
    return (takt_driver)sim_below(3);
}

/* With the default handler, and for a plain task too, which has no record to keep a message in. */
SCENARIO(failure_is_reported_while_allocation_fails) {
    takt_pool *pool;
    if (!world_granted(takt_create(&(takt_config){.driver = any_driver()}, &pool)))
        return;
    unsigned runs = 0;
    takt_task task = {.fn = fails, .arg = &runs, .name = sim_below(2) ? "backup" : NULL};
    bool accepted = world_granted(takt_schedule(pool, &task, NULL));
    SIM_CHECK(takt_destroy(pool) == TAKT_OK && runs == accepted);
    SIM_CHECK((strstr(sim_stderr(), "the disk is gone") != NULL) == accepted);
    SIM_CHECK(!accepted || !task.name || strstr(sim_stderr(), task.name));
}

static void submits_many(void *unused) {
    (void)unused;
    for (int i = 0; i < 5; i++)
        probe_schedule(probe_new((habits){.named = sim_below(2), .bare = !sim_below(4)}),
                       (takt_task){.delay = short_time()});
}

SCENARIO(submit_is_whole_or_refused) {
    if (!world_open((takt_config){.threads = 3, .max_tasks = sim_below(2) * 30}))
        return;
    for (int i = 0; i < CALLER_LIMIT; i++)
        world_caller(submits_many, NULL);
    if (sim_below(2)) {
        dawdle();
        world_shutdown(TAKT_KEEP_DELAYED);
    }
    world_join();
    world_await(TAKT_FOREVER);
    for (unsigned i = 0; i < world.probe_count; i++)
        SIM_CHECK(world.probes[i].runs == world.probes[i].accepted);
    world_close();
}

/* Filing a task again takes no memory, wherever in the wheel it goes. */
SCENARIO(arm_and_cancel_never_fail) {
    if (!world_open((takt_config){.threads = 1}))
        return;
    for (int i = 0; i < 24; i++)
        probe_schedule(probe_new((habits){.bare = sim_below(2)}),
                       (takt_task){.delay = ANY_TIME(TAKT_HOUR, TAKT_FOREVER)});
    for (unsigned i = 0; i < world.probe_count; i++) {
        probe *p = &world.probes[i];
        SIM_CHECK(p->refused || probe_arm(p, TAKT_SECOND << i % 12) == TAKT_OK);
        SIM_CHECK(p->refused || i % 3 || probe_cancel(p) == TAKT_OK);
    }
    world_await(TAKT_FOREVER);
    for (unsigned i = 0; i < world.probe_count; i++)
        SIM_CHECK(world.probes[i].runs == (world.probes[i].accepted && i % 3));
    world_close();
}

SCENARIO(worker_that_cannot_start_is_reported) {
    if (!world_open((takt_config){.threads = 1 + sim_below(2), .max_threads = 2}))
        return;
    probe *first = probe_schedule(probe_new((habits){.blocks = TAKT_SECOND}), (takt_task){0});
    probe_await_starts(first, 1);
    probe *second = probe_schedule(probe_new((habits){0}), (takt_task){0});
    probe_await_starts(second, 1);
    if (first->accepted && second->accepted && first->runs > 0)
        SIM_CHECK(world.events[TAKT_EVENT_NO_THREAD] > 0);
    world_close();
}

static void observe(const takt_record *record, void *seen) {
    (void)record;
    ((unsigned *)seen)[0]++;
}

static void stop_observing(void *seen) {
    ((unsigned *)seen)[1]++;
}

SCENARIO(short_forms_and_observers_on_every_driver) {
    takt_pool *pool;
    takt_config config = {.name = "short", .driver = any_driver()};
    if (!world_granted(takt_create(&config, &pool)))
        return;
    unsigned seen[2] = {0}, runs[4] = {0};
    bool observed = world_granted(takt_add_observer(pool, observe, stop_observing, seen));
    takt_loop loop = {.step = counts, .arg = &runs[3], .period = TAKT_MS};
    unsigned wanted[4];
    wanted[0] = world_granted(takt_submit(pool, counts, &runs[0], NULL));
    wanted[1] = world_granted(takt_after(pool, TAKT_MS, counts, &runs[1], NULL));
    wanted[2] = 2 * world_granted(takt_every(pool, TAKT_MS, counts, &runs[2], NULL));
    wanted[3] = 2 * world_granted(takt_spawn(pool, &loop, NULL));
    SIM_CHECK(takt_raise(pool, TAKT_EVENT_STORE, 0, "store", 1, "raised", 1) == TAKT_OK);
    SIM_CHECK(strstr(sim_stderr(), "raised"));
    if (config.driver == TAKT_VIRTUAL)
        SIM_CHECK(takt_advance(pool, TAKT_MS) == TAKT_OK && takt_jump(pool, TAKT_MS) == TAKT_OK);
    SIM_CHECK(takt_await(pool, TAKT_FOREVER) == TAKT_OK && takt_destroy(pool) == TAKT_OK);
    SIM_CHECK(memcmp(runs, wanted, sizeof runs) == 0 && seen[1] == observed);
    SIM_CHECK(seen[0] == observed * (runs[0] + runs[1] + runs[2] + runs[3]));
}
