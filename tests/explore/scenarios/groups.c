/* Groups: their limit, and their cancel against members that come and go. */
#include "world.h"

static void adds_members(void *g) {
    for (int i = 0; i < 2; i++) {
        probe_schedule(
            probe_new((habits){
                .group = g, .blocks = ANY_TIME(0, TAKT_MS), .last_run = 2, .bare = !sim_below(3)}),
            (takt_task){.delay = short_time(), .period = ANY_TIME(0, 0, TAKT_MS)});
        sim_sleep(ANY_TIME(0, 0, TAKT_MS));
    }
}

static void waits_for_the_group(void *g) {
    dawdle();
    group_wait(g);
}

SCENARIO(group_limit_against_cancel_and_arm) {
    group g;
    if (!world_open((takt_config){.threads = 2 + sim_below(2)}))
        return;
    if (group_open(&g, 1 + !sim_below(3))) {
        world_caller(adds_members, &g);
        adds_members(&g);
        world_caller(cancels, &world.probes[sim_below(2)]);
        world_caller(arms, &world.probes[sim_below(2)]);
        world_join();
        group_wait(&g);
    }
    world_close();
}

SCENARIO(group_cancel_against_new_members) {
    group g;
    if (!world_open((takt_config){.threads = 1 + sim_below(2)}))
        return;
    if (group_open(&g, sim_below(2))) {
        world_caller(adds_members, &g);
        world_caller(sim_below(2) ? adds_members : waits_for_the_group, &g);
        if (!sim_below(3))
            probe_spawn(probe_new((habits){.group = &g, .sleeps = TAKT_HOUR}), (takt_loop){0});
        dawdle();
        group_cancel(&g);
        group_wait(&g);
    }
    world_close();
}

SCENARIO(shutdown_against_a_full_group) {
    group g;
    if (!world_open((takt_config){.threads = 2}))
        return;
    if (group_open(&g, 1)) {
        world_caller(adds_members, &g);
        adds_members(&g);
        world_caller(waits_for_the_group, &g);
        dawdle();
        world_shutdown(sim_below(2) ? TAKT_KEEP_DUE : TAKT_KEEP_NOTHING);
    }
    world_close();
}
