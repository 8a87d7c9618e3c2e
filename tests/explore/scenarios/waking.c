/* Work arrives, or falls due, just as workers go to sleep, take other work, start or leave. */
#include "world.h"

#define LONG_RUN (30 * TAKT_MS)

static probe *one_shot(habits does, takt_ns delay) {
    does.bare = sim_below(2);
    return probe_schedule(probe_new(does), (takt_task){.delay = delay});
}

static void schedules_two(void *unused) {
    (void)unused;
    for (int i = 0; i < 2; i++) {
        dawdle();
        one_shot((habits){0}, short_time());
    }
}

static void schedules_a_blocker(void *unused) {
    (void)unused;
    dawdle();
    one_shot((habits){.blocks = ANY_TIME(TAKT_MS, 3 * TAKT_MS, LONG_RUN)}, short_time());
}

static void finish(void) {
    world_join();
    world_await(TAKT_FOREVER);
    for (unsigned i = 0; i < world.probe_count; i++)
        SIM_CHECK(world.probes[i].refused || world.probes[i].flags & TAKT_DAEMON ||
                  world.probes[i].runs > 0);
    world_close();
}

SCENARIO(schedule_against_sleep) {
    if (!world_open((takt_config){.threads = 1 + sim_below(2)}))
        return;
    if (sim_below(2))
        probe_schedule(probe_new((habits){0}),
                       (takt_task){.delay = TAKT_MINUTE, .flags = TAKT_DAEMON});
    world_caller(schedules_two, NULL);
    schedules_two(NULL);
    finish();
}

/* The worker that watches the due times takes a long task, and must leave them watched. */
SCENARIO(hand_over_of_the_due_times) {
    if (!world_open((takt_config){.threads = 2 + sim_below(2)}))
        return;
    world_caller(schedules_a_blocker, NULL);
    world_caller(sim_below(2) ? schedules_a_blocker : schedules_two, NULL);
    schedules_two(NULL);
    finish();
}

static void schedules_from_a_run(probe *self, takt_run *run) {
    (void)self;
    (void)run;
    one_shot((habits){0}, short_time());
    sim_sleep(ANY_TIME(0, TAKT_MS, LONG_RUN));
}

SCENARIO(schedule_from_a_run_that_then_blocks) {
    if (!world_open((takt_config){.threads = 2 + sim_below(2)}))
        return;
    world_caller(schedules_two, NULL);
    one_shot((habits){.in_run = schedules_from_a_run}, short_time());
    finish();
}

/* A lone periodic task lets the pool skip the hand-over; then another task arrives. */
SCENARIO(arrival_beside_a_periodic_task) {
    if (!world_open((takt_config){.threads = 2}))
        return;
    probe_schedule(
        probe_new((habits){.blocks = ANY_TIME(0, 100 * TAKT_US, 4 * TAKT_MS), .last_run = 3}),
        (takt_task){.period = ANY_TIME(TAKT_MS, 2 * TAKT_MS), .repeat = (takt_repeat)sim_below(4)});
    world_caller(schedules_two, NULL);
    finish();
}

static void schedules_a_burst(void *due) {
    for (unsigned i = 2 + sim_below(6); i > 0; i--)
        probe_schedule(
            probe_new((habits){.bare = sim_below(4), .blocks = sim_below(6) ? 0 : 3 * TAKT_MS}),
            (takt_task){.delay = *(takt_ns *)due + sim_below(6) * (60 * TAKT_US),
                        .flags = TAKT_ABSOLUTE});
}

/* Batches, shared wakes, a growing table and, from far enough, cascades. */
SCENARIO(dense_timers) {
    if (!world_open((takt_config){.threads = 1 + sim_below(3)}))
        return;
    takt_ns due = sim_now() + ANY_TIME(0, TAKT_MS, 5 * TAKT_MS, 300 * TAKT_MS, TAKT_HOUR);
    world_caller(schedules_a_burst, &due);
    schedules_a_burst(&due);
    finish();
}

static probe *set_far_ahead(takt_ns due) {
    probe *p = probe_new((habits){.bare = true});
    p->set_far_ahead = true;
    return probe_schedule(p, (takt_task){.delay = due - sim_now()});
}

/* A short timeout that is put off into a crowd of long ones does not take on their lateness. */
SCENARIO(put_off_into_a_crowd) {
    if (!world_open((takt_config){.threads = 1 + sim_below(2)}))
        return;
    takt_ns crowd = sim_now() + 200 * TAKT_MS;
    for (unsigned i = 0; i < 16; i++)
        set_far_ahead(crowd + i * (60 * TAKT_US));
    probe *p = set_far_ahead(crowd - 2 * TAKT_MS);
    sim_sleep(ANY_TIME(100 * TAKT_MS, 197 * TAKT_MS));
    probe_arm(p, crowd - sim_now() + ANY_TIME(0, 100 * TAKT_US, 500 * TAKT_US));
    finish();
}

static void submits_a_stream(void *unused) {
    (void)unused;
    for (int burst = 0; burst < 3; burst++) {
        for (unsigned i = 2 + sim_below(4); i > 0; i--)
            one_shot((habits){.blocks = sim_below(10) ? 0 : ANY_TIME(10 * TAKT_US, 5 * TAKT_MS)},
                     sim_below(8) ? 0 : short_time());
        sim_sleep(ANY_TIME(0, 10 * TAKT_US, 500 * TAKT_US, TAKT_MS));
    }
}

/* Workers leave a shard to one that is quick, or only stand by; and then that one blocks. */
SCENARIO(stream_of_quick_jobs_with_a_blocker) {
    if (!world_open((takt_config){.threads = 2 + sim_below(3)}))
        return;
    if (sim_below(2))
        world_caller(submits_a_stream, NULL);
    if (!sim_below(4))
        world_caller(schedules_a_blocker, NULL);
    submits_a_stream(NULL);
    finish();
}

SCENARIO(growth) {
    if (!world_open((takt_config){.threads = 1,
                                  .max_threads = 2 + sim_below(2),
                                  .keep_alive = ANY_TIME(TAKT_MS, 5 * TAKT_MS)}))
        return;
    world.failing_hook = sim_below(4) ? 0 : 2;
    one_shot((habits){.blocks = ANY_TIME(10 * TAKT_MS, 11 * TAKT_MS, 60 * TAKT_MS)}, 0);
    world_caller(schedules_a_blocker, NULL);
    /* About when an extra worker's patience runs out. */
    sim_sleep(ANY_TIME(0, 10 * TAKT_MS, 11 * TAKT_MS, 12 * TAKT_MS, 15 * TAKT_MS));
    schedules_two(NULL);
    finish();
}

static void resizes(void *unused) {
    (void)unused;
    for (unsigned i = 1 + sim_below(2); i > 0; i--) {
        dawdle();
        world_resize(1 + sim_below(3), sim_below(4) ? 0 : 3);
    }
}

/* The one worker must not leave for the sake of another that then fails to start. */
SCENARIO(leaving_against_a_failed_start) {
    if (!world_open((takt_config){.threads = 1, .max_threads = 2, .keep_alive = 1}))
        return;
    world.failing_hook = 2;
    one_shot((habits){.blocks = 10 * TAKT_MS}, 0);
    one_shot((habits){0}, 0);
    sim_sleep(10 * TAKT_MS);
    if (sim_below(2))
        world_resize(1, 1);
    schedules_two(NULL);
    finish();
}

SCENARIO(resize_against_work) {
    if (!world_open((takt_config){.threads = 1 + sim_below(3), .keep_alive = TAKT_MS}))
        return;
    world_caller(resizes, NULL);
    world_caller(schedules_a_blocker, NULL);
    schedules_a_blocker(NULL);
    schedules_two(NULL);
    if (sim_below(2))
        finish();
    else
        world_close();
}
