/* Locks, conditions, latches and onces, with timeouts and cancels that race their wakes. */
#include "world.h"

#include "os/clock.h"

#include <takt/sync.h>

#define CONTENDERS 3

static struct waits_state {
    takt_lock lock;
    takt_cond cond;
    takt_once once;
    takt_latch *latch;
    unsigned holders, acquiring; /* of the lock */
    unsigned waiting, signals, woken;
    unsigned count_downs;
    bool made;
} state;

static takt_ns any_timeout(void) {
    return ANY_TIME(0, TAKT_MS, TAKT_MS, 2 * TAKT_MS, TAKT_FOREVER);
}

static bool succeeded(takt_status status, const takt_run *run, takt_ns deadline) {
    SIM_CHECK(status == TAKT_OK || (status == TAKT_TIMED_OUT && sim_now() >= deadline) ||
              (status == TAKT_INTERRUPTED && takt_interrupted(run)));
    return status == TAKT_OK;
}

static void no_one_sleeps_on_a_free_lock(takt_ns until) {
    (void)until;
    if (state.acquiring && !state.holders)
        sim_fail("lost wake: a thread sleeps on a free lock");
}

static void begin(void (*check)(takt_ns until)) {
    state = (struct waits_state){0};
    takt_lock_init(&state.lock, sim_below(2) ? TAKT_FAIR : TAKT_UNFAIR);
    sim_on_idle(check);
}

static void race(void (*entry)(void *), void (*meanwhile)(void)) {
    sim_thread *threads[CONTENDERS];
    for (int i = 0; i < CONTENDERS; i++)
        threads[i] = sim_start(entry, NULL);
    if (meanwhile)
        meanwhile();
    for (int i = 0; i < CONTENDERS; i++)
        sim_join(threads[i]);
}

static bool enter(takt_run *run, takt_ns timeout) {
    takt_ns deadline = tk_after(sim_now(), timeout);
    state.acquiring++;
    takt_status status = takt_lock_acquire(&state.lock, run, timeout);
    state.acquiring--;
    if (!succeeded(status, run, deadline))
        return false;
    SIM_CHECK(++state.holders == 1);
    return true;
}

static void leave(void) {
    state.holders--;
    SIM_CHECK(takt_lock_release(&state.lock) == TAKT_OK);
}

static void contends(void *run) {
    for (int i = 0; i < 2; i++) {
        if (enter(run, any_timeout())) {
            sim_sleep(ANY_TIME(0, TAKT_MS));
            leave();
        }
        SIM_CHECK(takt_lock_release(&state.lock) == TAKT_INVALID);
    }
}

SCENARIO(lock_against_timeouts) {
    begin(no_one_sleeps_on_a_free_lock);
    race(contends, NULL);
    SIM_CHECK(takt_lock_waiters(&state.lock) == 0 && enter(NULL, 0));
}

static void contends_in_a_run(probe *self, takt_run *run) {
    (void)self;
    contends(run);
}

SCENARIO(lock_against_a_cancel) {
    if (!world_open((takt_config){.threads = 2}))
        return;
    begin(no_one_sleeps_on_a_free_lock);
    for (int i = 0; i < 2; i++)
        world_caller(cancels, probe_schedule(probe_new((habits){.in_run = contends_in_a_run}),
                                             (takt_task){0}));
    contends(NULL);
    world_close();
    SIM_CHECK(takt_lock_waiters(&state.lock) == 0 && enter(NULL, 0));
}

static void waits_for_a_signal(void *unused) {
    (void)unused;
    enter(NULL, TAKT_FOREVER);
    takt_ns timeout = ANY_TIME(TAKT_MS, 2 * TAKT_MS, TAKT_HOUR);
    takt_ns deadline = sim_now() + timeout;
    bool patient = timeout == TAKT_HOUR;
    state.holders--;
    state.waiting += patient;
    takt_status status = takt_cond_wait(&state.cond, &state.lock, NULL, timeout);
    state.waiting -= patient;
    SIM_CHECK(++state.holders == 1);
    if (succeeded(status, NULL, deadline))
        SIM_CHECK(++state.woken <= state.signals);
    leave();
}

/* A signal that is sent while a patient thread waits, and none is on its way, must wake someone. */
static void signals(void) {
    for (int i = 0; i < 2; i++) {
        dawdle();
        enter(NULL, TAKT_FOREVER);
        unsigned woken = state.woken;
        bool must_wake = state.waiting > 0, all = !sim_below(4);
        state.signals += all ? CONTENDERS : 1;
        (all ? takt_cond_broadcast : takt_cond_signal)(&state.cond);
        leave();
        if (must_wake && sim_below(2)) {
            sim_sleep(TAKT_MINUTE);
            SIM_CHECK(state.woken > woken);
        }
    }
}

SCENARIO(signal_against_timeouts) {
    begin(no_one_sleeps_on_a_free_lock);
    race(waits_for_a_signal, signals);
}

static void no_one_sleeps_on_an_open_latch(takt_ns until) {
    (void)until;
    if (state.waiting && state.count_downs == 2)
        sim_fail("lost wake: a thread sleeps on an open latch");
}

static void waits_for_the_latch(void *unused) {
    (void)unused;
    takt_ns timeout = any_timeout(), deadline = tk_after(sim_now(), timeout);
    state.waiting++;
    if (succeeded(takt_latch_wait(state.latch, NULL, timeout), NULL, deadline))
        SIM_CHECK(state.count_downs == 2);
    state.waiting--;
}

static void counts_down(void *unused) {
    (void)unused;
    dawdle();
    state.count_downs++;
    takt_latch_count_down(state.latch);
}

static void counts_down_twice(void) {
    counts_down(NULL);
    counts_down(NULL);
}

static void make_latch(void) {
    begin(no_one_sleeps_on_an_open_latch);
    state.latch = sim_alloc(sizeof *state.latch);
    takt_latch_init(state.latch, 2);
}

SCENARIO(latch_against_timeouts) {
    make_latch();
    race(waits_for_the_latch, counts_down_twice);
    sim_free(state.latch);
}

SCENARIO(latch_is_freed_by_its_waiter) {
    make_latch();
    sim_thread *first = sim_start(counts_down, NULL), *second = sim_start(counts_down, NULL);
    while (takt_latch_wait(state.latch, NULL, any_timeout()) != TAKT_OK)
        sim_sleep(TAKT_MS);
    sim_free(state.latch);
    sim_join(first);
    sim_join(second);
}

static void *make(void *failed) {
    SIM_CHECK(++state.holders == 1 && !state.made);
    sim_sleep(ANY_TIME(0, TAKT_MS));
    state.holders--;
    state.made = sim_below(2);
    *(bool *)failed = !state.made;
    return state.made ? &state : NULL;
}

static void gets_the_value(void *unused) {
    (void)unused;
    bool failed = false;
    void *value = takt_once_get(&state.once, make, &failed);
    SIM_CHECK(value == (failed ? NULL : &state));
}

SCENARIO(once_against_a_failing_maker) {
    begin(NULL);
    race(gets_the_value, NULL);
}
