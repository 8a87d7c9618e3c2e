/* The pool closes, or fills up, while work still arrives. */
#include "world.h"

static unsigned any_mask(void) {
    static const unsigned masks[] = {TAKT_KEEP_NOTHING, TAKT_KEEP_DUE, TAKT_KEEP_DELAYED};
    return masks[sim_below(3)];
}

static void submits(void *unused) {
    (void)unused;
    dawdle();
    for (int i = 0; i < 2; i++)
        probe_schedule(
            probe_new((habits){.bare = !sim_below(3), .blocks = ANY_TIME(0, 0, TAKT_MS)}),
            (takt_task){.delay = ANY_TIME(0, 0, TAKT_MS)});
}

static void awaits(void *unused) {
    (void)unused;
    dawdle();
    if (world_await(short_time()) != TAKT_OK)
        world_await(TAKT_FOREVER);
}

SCENARIO(submit_against_shutdown) {
    if (!world_open((takt_config){.threads = 1 + sim_below(2)}))
        return;
    world_caller(submits, NULL);
    world_caller(submits, NULL);
    dawdle();
    unsigned keep = any_mask();
    world_shutdown(keep);
    world_await(TAKT_FOREVER);
    /* The pool is closed and empty, so this holds even for calls that have yet to return. */
    unsigned changes = 0;
    for (unsigned i = 0; i < world.probe_count; i++)
        changes += world.probes[i].changes;
    world_join();
    for (unsigned i = 0; i < world.probe_count; i++) {
        const probe *p = &world.probes[i];
        changes -= p->changes;
        SIM_CHECK(keep != TAKT_KEEP_DELAYED || p->runs == p->accepted);
    }
    SIM_CHECK(changes == 0);
    world_close();
}

static void shuts_down(void *unused) {
    (void)unused;
    dawdle();
    world_shutdown(any_mask());
}

SCENARIO(shutdown_against_repeats_and_arms) {
    if (!world_open((takt_config){.threads = 1 + sim_below(2)}))
        return;
    probe_schedule(probe_new((habits){.sleeps = short_time()}), (takt_task){.period = TAKT_MS});
    probe_schedule(probe_new((habits){.failing = 9, .blocks = ANY_TIME(0, TAKT_MS)}),
                   (takt_task){.retry = {.times = 9, .first = ANY_TIME(TAKT_MS, TAKT_HOUR)}});
    world_caller(arms, probe_schedule(probe_new((habits){0}),
                                      (takt_task){.delay = TAKT_FOREVER, .flags = TAKT_REUSABLE}));
    world_caller(shuts_down, NULL);
    world_caller(awaits, NULL);
    shuts_down(NULL);
    takt_ns closed = sim_now();
    awaits(NULL);
    SIM_CHECK(sim_now() - closed < TAKT_MINUTE);
    world_close();
}

static void cancels_and_schedules(probe *self) {
    (void)self;
    probe_cancel(&world.probes[0]);
    probe_schedule(probe_new((habits){0}), (takt_task){0});
    SIM_CHECK(takt_await(world.pool, TAKT_FOREVER) == TAKT_DEADLOCK);
}

SCENARIO(destroy_against_callbacks_that_call_back) {
    if (!world_open((takt_config){.threads = 1 + sim_below(3)}))
        return;
    probe_schedule(probe_new((habits){0}), (takt_task){.delay = 8 * TAKT_HOUR});
    probe_schedule(probe_new((habits){.in_end = cancels_and_schedules}),
                   (takt_task){.delay = short_time()});
    probe *due = probe_schedule(probe_new((habits){.blocks = short_time()}), (takt_task){0});
    dawdle();
    takt_ns closed = sim_now();
    world_close();
    SIM_CHECK(due->runs == due->accepted && sim_now() - closed < TAKT_MINUTE);
}

SCENARIO(await_that_times_out_names_the_stragglers) {
    if (!world_open((takt_config){.threads = 2, .stall_after = ANY_TIME(0, 2 * TAKT_MS)}))
        return;
    probe *p =
        probe_schedule(probe_new((habits){.blocks = 2 * TAKT_MS, .named = true}), (takt_task){0});
    world_caller(awaits, NULL);
    probe_await_starts(p, 1);
    world_shutdown(any_mask());
    if (world_await(short_time()) == TAKT_TIMED_OUT && p->running)
        SIM_CHECK(p->events[TAKT_EVENT_STALLED] == 1);
    world_close();
}

static void passes_the_baton(probe *self, takt_run *run) {
    (void)self;
    (void)run;
    if (world.probe_count < 4)
        probe_schedule(probe_new((habits){.in_run = passes_the_baton}),
                       (takt_task){.delay = ANY_TIME(0, TAKT_MS)});
}

/* Each task schedules the next, perhaps on a shard that the wait has already seen empty. */
SCENARIO(await_against_a_chain_of_tasks) {
    if (!world_open((takt_config){.threads = 2}))
        return;
    passes_the_baton(NULL, NULL);
    world_await(TAKT_FOREVER);
    for (unsigned i = 0; i < world.probe_count; i++)
        SIM_CHECK(world.probes[i].refused || world.probes[i].ends == 1);
    world_close();
}

SCENARIO(max_tasks_against_endings) {
    if (!world_open((takt_config){.threads = 2, .max_tasks = 2}))
        return;
    world_caller(submits, NULL);
    world_caller(submits, NULL);
    world_join();
    world_await(TAKT_FOREVER);
    /* Every place has come back, and no more than that. */
    unsigned accepted = 0;
    for (int i = 0; i < 3; i++) {
        probe *p = probe_schedule(probe_new((habits){0}), (takt_task){.delay = TAKT_HOUR});
        SIM_CHECK(accepted < 2 ? p->answer != TAKT_FULL : p->refused);
        accepted += p->accepted;
    }
    world_close();
}
