/* The public synchronizer, and for everything built on it, an object that is freed the moment that
 * a wait ends while other waiters are timing out or being interrupted. */
#include "world.h"

#include "os/clock.h"

#include <takt/sync.h>

#define THREADS 2 /* waiters outside the pool */

static struct synchronizer_state {
    void (*wait)(takt_run *run);
    void *object;
    takt_lock lock;
    takt_sync_mode mode;
    unsigned waiters, arrived, left, passed;
    uint32_t permits, in_use;
} state;

static takt_fairness any_fairness(void) {
    return sim_below(2) ? TAKT_FAIR : TAKT_UNFAIR;
}

static takt_ns any_timeout(void) {
    return ANY_TIME(0, TAKT_MS, TAKT_MS, 2 * TAKT_MS, TAKT_FOREVER, TAKT_FOREVER);
}

static bool passed(takt_status status, const takt_run *run, takt_ns began, takt_ns timeout) {
    SIM_CHECK(status == TAKT_OK ||
              (status == TAKT_TIMED_OUT && sim_now() >= tk_after(began, timeout)) ||
              (status == TAKT_INTERRUPTED && takt_interrupted(run)));
    state.passed += status == TAKT_OK;
    return status == TAKT_OK;
}

static void waits_in_a_run(probe *self, takt_run *run) {
    (void)self;
    state.wait(run);
}

static void waits_in_a_thread(void *unused) {
    (void)unused;
    state.wait(NULL);
}

/* False if a fault refused the pool. */
static bool begin(size_t object_size) {
    if (!world_open((takt_config){.threads = 1}))
        return false;
    state = (struct synchronizer_state){.object = sim_alloc(object_size)};
    takt_lock_init(&state.lock, any_fairness());
    return true;
}

/* Has `wait` called by the threads, and by a run that may be interrupted at any time. */
static void start_waiters(void (*wait)(takt_run *run)) {
    state.wait = wait;
    state.waiters = THREADS + 1;
    probe *task = probe_schedule(probe_new((habits){.in_run = waits_in_a_run}), (takt_task){0});
    if (task->accepted)
        world_caller(interrupts, task);
    else
        world_caller(waits_in_a_thread, NULL);
    for (int i = 0; i < THREADS; i++)
        world_caller(waits_in_a_thread, NULL);
}

static void free_object(void) {
    void *object = state.object;
    state.object = NULL;
    if (object)
        sim_free(object);
}

static void end(void) {
    sim_await(&state.left, state.waiters);
    world_close();
    free_object();
}

/* ---- The synchronizer, as a semaphore ------------------------------------------------------- */

static bool take(uint32_t *permits, void *amount) {
    if (*permits < *(uint32_t *)amount)
        return false;
    *permits -= *(uint32_t *)amount;
    return true;
}

static bool give(uint32_t *permits, void *amount) {
    *permits += *(uint32_t *)amount;
    return true;
}

static bool acquire(takt_sync_mode mode, uint32_t amount, takt_run *run, takt_ns timeout) {
    takt_ns began = sim_now();
    return passed(takt_sync_acquire(state.object, mode, take, &amount, run, timeout), run, began,
                  timeout);
}

/* A lost wake leaves an endless wait behind, which the simulator reports as a deadlock. */
static void borrows_permits(takt_run *run) {
    for (int i = 0; i < 2; i++) {
        uint32_t amount = 1 + sim_below(state.permits);
        if (!acquire(sim_below(2) ? TAKT_SHARED : TAKT_EXCLUSIVE, amount, run, any_timeout()))
            continue;
        state.in_use += amount;
        SIM_CHECK(state.in_use <= state.permits);
        dawdle();
        state.in_use -= amount;
        SIM_CHECK(takt_sync_release(state.object, give, &amount) == TAKT_OK);
    }
    sim_count(&state.left);
}

SCENARIO(semaphore_against_timeouts_and_an_interrupt) {
    if (!begin(sizeof(takt_sync)))
        return;
    state.permits = 1 + sim_below(3);
    takt_sync_init(state.object, state.permits, any_fairness());
    start_waiters(borrows_permits);
    sim_await(&state.left, state.waiters);
    SIM_CHECK(takt_sync_state(state.object) == state.permits);
    SIM_CHECK(takt_sync_waiters(state.object) == 0);
    end();
}

static void wants_too_many(void *unused) {
    (void)unused;
    SIM_CHECK(!acquire(state.mode, 9, NULL, ANY_TIME(TAKT_MS, 2 * TAKT_MS)));
}

static void wants_one(takt_run *run) {
    acquire(state.mode, 1, run, TAKT_FOREVER);
    sim_count(&state.left);
}

SCENARIO(waiter_that_leaves_unblocks_those_behind_it) {
    if (!begin(sizeof(takt_sync)))
        return;
    takt_sync_init(state.object, 0, any_fairness());
    state.mode = sim_below(2) ? TAKT_SHARED : TAKT_EXCLUSIVE;
    world_caller(wants_too_many, NULL);
    start_waiters(wants_one);
    dawdle();
    takt_sync_release(state.object, give, &(uint32_t){3});
    sim_await(&state.left, state.waiters);
    SIM_CHECK(takt_sync_state(state.object) == 3 - state.passed);
    end();
}

static void frees_it_if_released(takt_run *run) {
    if (acquire(state.mode, 1, run, any_timeout()))
        free_object();
    sim_count(&state.left);
}

static void frees_it_on_sight(void *unused) {
    (void)unused;
    while (takt_sync_state(state.object) == 0)
        sim_sleep(TAKT_MS);
    free_object();
}

/* Until each waiter is queued or has left, a release would not reach them all. */
static void await_the_queue(void) {
    for (;; sim_sleep(500 * TAKT_US)) {
        unsigned left = state.left;
        if (left + takt_sync_waiters(state.object) == state.waiters)
            return;
    }
}

SCENARIO(sync_is_freed_by_one_of_those_released) {
    if (!begin(sizeof(takt_sync)))
        return;
    takt_fairness fairness = any_fairness();
    takt_sync_init(state.object, 0, fairness);
    state.mode = fairness == TAKT_FAIR && sim_below(2) ? TAKT_EXCLUSIVE : TAKT_SHARED;
    start_waiters(frees_it_if_released);
    await_the_queue();
    dawdle();
    takt_sync_release(state.object, give, &(uint32_t){9});
    end();
}

SCENARIO(sync_is_freed_by_one_who_sees_the_release) {
    if (!begin(sizeof(takt_sync)))
        return;
    state.mode = TAKT_SHARED;
    start_waiters(wants_one);
    await_the_queue();
    world_caller(frees_it_on_sight, NULL);
    dawdle();
    takt_sync_release(state.object, give, &(uint32_t){9});
    end();
}

/* ---- Lock, condition, latch and once -------------------------------------------------------- */

static void drops_a_reference(takt_run *run) {
    takt_lock *lock = state.object;
    takt_ns began = sim_now(), timeout = any_timeout();
    if (!passed(takt_lock_acquire(lock, run, timeout), run, began, timeout))
        SIM_CHECK(takt_lock_acquire(lock, NULL, TAKT_FOREVER) == TAKT_OK);
    dawdle();
    bool last = ++state.arrived == state.waiters;
    SIM_CHECK(takt_lock_release(lock) == TAKT_OK);
    if (last)
        free_object();
    sim_count(&state.left);
}

SCENARIO(lock_is_freed_by_its_last_holder) {
    if (!begin(sizeof(takt_lock)))
        return;
    takt_lock_init(state.object, any_fairness());
    start_waiters(drops_a_reference);
    end();
}

static void waits_with_two_holds(takt_run *run) {
    takt_ns began = sim_now(), timeout = run ? TAKT_FOREVER : any_timeout();
    for (int i = 0; i < 2; i++)
        takt_lock_acquire(&state.lock, NULL, TAKT_FOREVER);
    sim_count(&state.arrived);
    passed(takt_cond_wait(state.object, &state.lock, run, timeout), run, began, timeout);
    for (int i = 0; i < 3; i++)
        SIM_CHECK(takt_lock_release(&state.lock) == (i < 2 ? TAKT_OK : TAKT_INVALID));
    sim_count(&state.left);
}

static void await_the_condition_queue(void) {
    sim_await(&state.arrived, state.waiters);
    takt_lock_acquire(&state.lock, NULL, TAKT_FOREVER);
    takt_lock_release(&state.lock);
    dawdle();
}

SCENARIO(condition_is_freed_after_a_broadcast) {
    if (!begin(sizeof(takt_cond)))
        return;
    start_waiters(waits_with_two_holds);
    await_the_condition_queue();
    takt_cond_broadcast(state.object);
    free_object();
    end();
}

static void waits_for_ever_for_a_signal(takt_run *run) {
    takt_lock_acquire(&state.lock, NULL, TAKT_FOREVER);
    sim_count(&state.arrived);
    passed(takt_cond_wait(state.object, &state.lock, run, TAKT_FOREVER), run, 0, TAKT_FOREVER);
    takt_lock_release(&state.lock);
    sim_count(&state.left);
}

static void one_signal_has_woken_one(takt_ns until) {
    (void)until;
    SIM_CHECK(state.passed == 1);
}

SCENARIO(signal_against_an_interrupt) {
    if (!begin(sizeof(takt_cond)))
        return;
    start_waiters(waits_for_ever_for_a_signal);
    await_the_condition_queue();
    takt_cond_signal(state.object);
    sim_on_idle(one_signal_has_woken_one);
    sim_sleep(TAKT_SECOND);
    sim_on_idle(NULL);
    takt_cond_broadcast(state.object);
    end();
}

static void waits_for_the_latch(takt_run *run) {
    takt_ns began = sim_now(), timeout = any_timeout();
    if (passed(takt_latch_wait(state.object, run, timeout), run, began, timeout))
        SIM_CHECK(state.arrived == 1);
    sim_count(&state.left);
}

SCENARIO(latch_against_an_interrupt) {
    if (!begin(sizeof(takt_latch)))
        return;
    takt_latch_init(state.object, 1);
    start_waiters(waits_for_the_latch);
    dawdle();
    state.arrived = 1;
    takt_latch_count_down(state.object);
    end();
}

static void *make_at_the_second_try(void *unused) {
    (void)unused;
    sim_count(&state.arrived);
    dawdle();
    return state.arrived == 2 ? &state : NULL;
}

static void makes_the_value(void *once) {
    if (takt_once_get(once, make_at_the_second_try, NULL))
        state.passed++;
}

SCENARIO(once_is_freed_before_its_makers_return) {
    state = (struct synchronizer_state){.object = sim_alloc(sizeof(takt_once))};
    sim_thread *first = sim_start(makes_the_value, state.object);
    sim_thread *second = sim_start(makes_the_value, state.object);
    sim_await(&state.arrived, 2);
    dawdle();
    SIM_CHECK(takt_once_get(state.object, NULL, NULL) == &state);
    free_object();
    sim_join(first);
    sim_join(second);
    SIM_CHECK(state.passed == 1);
}
