#include "world.h"

#include "os/clock.h"

#include <string.h>

world_state world;

static void on_event(const takt_event *event, void *user) {
    (void)user;
    SIM_CHECK(event->kind < EVENT_KINDS && event->name && event->message);
    sim_note("event %d: %s", event->kind, event->message);
    sim_count(&world.events[event->kind]);
    if (event->kind == TAKT_EVENT_NO_THREAD)
        SIM_CHECK(world_lacks_threads());
    if (event->id)
        probe_on_event(event);
}

static int on_thread_start(void *user) {
    (void)user;
    sim_yield();
    if (++world.hook_calls == world.failing_hook)
        return 1;
    world.live_threads++;
    return 0;
}

static void on_thread_stop(void *user) {
    (void)user;
    sim_yield();
    SIM_CHECK(world.live_threads > 0);
    world.live_threads--;
}

static bool is_faulty(void) {
    return sim_refusals(SIM_MEMORY) || sim_refusals(SIM_THREADS);
}

bool world_lacks_threads(void) {
    return is_faulty() || (world.failing_hook && world.hook_calls >= world.failing_hook);
}

bool world_granted(takt_status status) {
    bool excused = (status == TAKT_NO_MEMORY && sim_refusals(SIM_MEMORY)) ||
                   (status == TAKT_NO_THREAD && world_lacks_threads());
    if (status != TAKT_OK && !excused)
        sim_fail("a call was refused for no reason: %s", takt_strerror(status));
    return status == TAKT_OK;
}

static void promise_workers(unsigned threads, unsigned max_threads) {
    world.threads = threads;
    world.max_threads = max_threads > threads ? max_threads : threads;
    if (world.most_busy < world.max_threads)
        world.most_busy = world.max_threads;
}

bool world_open(takt_config config) {
    memset(&world, 0, offsetof(world_state, probes));
    world.probe_count = world.caller_count = 0;
    config.on_event = on_event;
    config.on_thread_start = on_thread_start;
    config.on_thread_stop = on_thread_stop;
    if (sim_below(2))
        config.flags |= TAKT_NO_SHARED_WAKES;
    world.config = config;
    promise_workers(config.driver == TAKT_THREADS ? config.threads : 1, config.max_threads);
    if (!world_granted(takt_create(&config, &world.pool))) {
        SIM_CHECK(!world.pool && world.live_threads == 0);
        return false;
    }
    sim_on_idle(lateness_check);
    return true;
}

void world_close(void) {
    world_join();
    /* Lateness cannot be judged while the pool is being freed, so often the tasks end first. */
    if (sim_below(2)) {
        world_shutdown(TAKT_KEEP_DUE);
        world_await(TAKT_FOREVER);
    }
    sim_note("destroy");
    sim_on_idle(NULL);
    world.shutdown_asked = true;
    SIM_CHECK(takt_destroy(world.pool) == TAKT_OK);
    SIM_CHECK(world.live_threads == 0 && world.busy == 0);
    for (unsigned i = 0; i < world.probe_count; i++)
        probe_audit(&world.probes[i]);
}

void world_resize(unsigned threads, unsigned max_threads) {
    sim_note("resize to %u and %u", threads, max_threads);
    promise_workers(threads, max_threads);
    world.threads = world.max_threads = 1;
    if (world_granted(takt_resize(world.pool, threads, max_threads)))
        promise_workers(threads, max_threads);
}

void world_shutdown(unsigned keep) {
    sim_note("shutdown, keeping %u", keep);
    world.shutdown_asked = true;
    SIM_CHECK(takt_shutdown(world.pool, keep) == TAKT_OK);
    world.shut_down = true;
}

takt_status world_await(takt_ns timeout) {
    bool accepted[PROBE_LIMIT] = {false};
    for (unsigned i = 0; i < world.probe_count; i++)
        accepted[i] = world.probes[i].accepted && !(world.probes[i].flags & TAKT_DAEMON);
    takt_ns deadline = tk_after(sim_now(), timeout);
    world.awaiters++;
    takt_status status = takt_await(world.pool, timeout);
    world.awaiters--;
    sim_note("await: %s", takt_strerror(status));
    if (status != TAKT_OK) {
        SIM_CHECK(status == TAKT_TIMED_OUT && sim_now() >= deadline);
        return status;
    }
    for (unsigned i = 0; i < world.probe_count; i++) {
        probe *p = &world.probes[i];
        if (accepted[i]) {
            SIM_CHECK(!p->running && (p->habits.bare || p->ends == 1));
            p->most_starts = p->starts;
        }
    }
    return status;
}

void world_step_wall(takt_ns by) {
    sim_note("the wall clock is stepped by %lld", (long long)by);
    world.wall_high = tk_later(world.wall_high, sim_wall());
    sim_step_wall(by);
}

void world_caller(void (*entry)(void *arg), void *arg) {
    SIM_CHECK(world.caller_count < CALLER_LIMIT);
    world.callers[world.caller_count++] = sim_start(entry, arg);
}

void world_join(void) {
    while (world.caller_count > 0)
        sim_join(world.callers[--world.caller_count]);
}

takt_ns short_time(void) {
    return ANY_TIME(0, 0, 0, 100 * TAKT_US, TAKT_MS, TAKT_MS, 2 * TAKT_MS, 5 * TAKT_MS);
}

void dawdle(void) {
    sim_sleep(short_time());
}
