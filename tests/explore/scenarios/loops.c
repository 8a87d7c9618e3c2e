/* Loops, and what stops, wakes and restarts them. */
#include "world.h"

static bool open_pool(void) {
    return world_open((takt_config){.threads = 1});
}

SCENARIO(stop_against_a_step) {
    if (!open_pool())
        return;
    probe *p = probe_spawn(
        probe_new((habits){.sleeps = TAKT_MS, .failing = sim_below(3), .bare = !sim_below(3)}),
        (takt_loop){.delay = ANY_TIME(0, TAKT_MS),
                    .period = ANY_TIME(0, 2 * TAKT_MS, TAKT_HOUR),
                    .restart = {.first = TAKT_MS}});
    world_caller(waits, p);
    if (sim_below(3)) {
        cancels(p);
    } else {
        dawdle();
        world_shutdown(TAKT_KEEP_DELAYED);
    }
    world_close();
}

/* Only `unblock` ends these steps, and the one worker may be busy. */
SCENARIO(unblock_against_a_blocked_step) {
    if (!open_pool())
        return;
    if (sim_below(2))
        probe_schedule(probe_new((habits){.blocks = 8 * TAKT_MS}), (takt_task){0});
    probe *p = probe_spawn(
        probe_new((habits){.blocks = ANY_TIME(TAKT_MS, TAKT_FOREVER), .failing = sim_below(2)}),
        (takt_loop){.timeout = ANY_TIME(0, 0, TAKT_MS), .restart = {.first = TAKT_MS}});
    world_caller(interrupts, p);
    if (sim_below(3)) {
        cancels(p);
        probe_wait(p, TAKT_FOREVER);
    }
    world_close();
}

SCENARIO(arm_against_a_sleeping_loop) {
    if (!open_pool())
        return;
    probe *p = probe_spawn(probe_new((habits){.blocks = ANY_TIME(0, TAKT_MS)}),
                           (takt_loop){.delay = ANY_TIME(0, TAKT_FOREVER), .period = TAKT_HOUR});
    world_caller(arms, p);
    dawdle();
    unsigned starts = p->starts;
    takt_ns armed = sim_now();
    probe_arm(p, short_time());
    probe_await_starts(p, starts + 1);
    SIM_CHECK(sim_now() - armed < TAKT_MINUTE);
    world_close();
}

static void pauses(void *p) {
    dawdle();
    probe_arm(p, TAKT_FOREVER);
}

/* A loop with no period steps without the lock, and must still notice. */
SCENARIO(pause_against_a_busy_loop) {
    if (!open_pool())
        return;
    probe *p = probe_spawn(probe_new((habits){.blocks = TAKT_MS}), (takt_loop){0});
    probe_await_starts(p, 1);
    world_caller(sim_below(2) ? pauses : interrupts, p);
    pauses(p);
    /* Until it is armed again, only a step that had been begun may start. */
    unsigned starts = p->starts + !p->running;
    world_join();
    sim_sleep(5 * TAKT_MS);
    SIM_CHECK(p->starts <= starts);
    probe_arm(p, short_time());
    probe_await_starts(p, starts + 1);
    world_close();
}

static void spawns(void *unused) {
    (void)unused;
    dawdle();
    probe_spawn(probe_new((habits){.sleeps = TAKT_MS, .last_run = 1 + sim_below(2)}),
                (takt_loop){.flags = sim_below(2) ? TAKT_FUTURE : 0});
}

/* Threads of loops that have ended are joined by somebody, once. */
SCENARIO(spawn_against_shutdown_and_other_loops) {
    if (!open_pool())
        return;
    world.failing_hook = sim_below(4) ? 0 : 2;
    world_caller(spawns, NULL);
    world_caller(spawns, NULL);
    spawns(NULL);
    if (sim_below(2))
        world_shutdown(TAKT_KEEP_DUE);
    world_await(TAKT_FOREVER);
    world_close();
}
