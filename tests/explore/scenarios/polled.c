/* A pool with no workers, whose descriptor must never be quiet while work is due. */
#include "world.h"

static void event_loop(void *unused) {
    (void)unused;
    while (sim_poll(TAKT_FOREVER))
        SIM_CHECK(takt_poll(world.pool, NULL) == TAKT_OK);
}

static void schedules_and_meddles(void *unused) {
    (void)unused;
    dawdle();
    probe *p = probe_schedule(
        probe_new((habits){.blocks = ANY_TIME(0, 0, TAKT_MS), .last_run = 2}),
        (takt_task){.delay = ANY_TIME(0, TAKT_MS, TAKT_HOUR), .period = ANY_TIME(0, 0, TAKT_MS)});
    if (sim_below(2))
        (sim_below(2) ? arms : cancels)(p);
}

SCENARIO(poll_against_other_threads) {
    if (!world_open((takt_config){.driver = TAKT_POLLED}))
        return;
    sim_thread *loop = sim_start(event_loop, NULL);
    world_caller(schedules_and_meddles, NULL);
    schedules_and_meddles(NULL);
    world_join();
    for (unsigned i = 0; i < world.probe_count; i++)
        sim_await(&world.probes[i].ends, world.probes[i].accepted);
    sim_on_idle(NULL);
    sim_poll_break();
    sim_join(loop);
    world_close();
}

static void schedules_and_waits(void *unused) {
    (void)unused;
    dawdle();
    bool is_loop = !sim_below(4);
    probe *p = probe_new((habits){.blocks = ANY_TIME(0, TAKT_MS), .last_run = 1});
    if (is_loop)
        probe_spawn(p, (takt_loop){.delay = short_time()});
    else
        probe_schedule(p, (takt_task){.delay = short_time()});
    if (probe_wait(p, short_time()) != TAKT_OK)
        probe_wait(p, TAKT_FOREVER);
}

/* Waiters take turns to drive, and one that leaves must hand over to the next. */
SCENARIO(waiters_take_turns_to_drive) {
    if (!world_open((takt_config){.driver = TAKT_POLLED}))
        return;
    sim_thread *loop = sim_below(2) ? sim_start(event_loop, NULL) : NULL;
    world_caller(schedules_and_waits, NULL);
    world_caller(schedules_and_waits, NULL);
    schedules_and_waits(NULL);
    world_join();
    sim_poll_break();
    if (loop)
        sim_join(loop);
    world_close();
}
