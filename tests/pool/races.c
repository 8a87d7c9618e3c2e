/* Calls that race with runs, on real threads. */
#include "pool/fixture.h"

#include <stdlib.h>

typedef struct owned {
    atomic_int runs;
    int touched;
} owned;

static int touch_late(takt_run *run, void *arg) {
    owned *state = arg;
    count(run, &state->runs);
    nap(2 * TAKT_MS);
    state->touched++;
    return 0;
}

static void *cancel_wait_and_free(void *busy) {
    for (int i = 0; i < 125; i++) {
        owned *state = calloc(1, sizeof *state);
        takt_id id;
        OK(takt_every(pool, TAKT_MS, touch_late, state, &id));
        EVENTUALLY(state->runs >= i % 2);
        *(atomic_int *)busy += takt_cancel(pool, id) == TAKT_BUSY;
        join(id);
        if (state->touched != state->runs)
            ck_abort_msg("the wait ended before the run");
        free(state);
    }
    return NULL;
}

TEST(argument_may_be_freed_after_cancel_and_wait) {
    static atomic_int busy;
    REOPEN(.threads = 4);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(cancel_wait_and_free, &busy);
    for (size_t i = 0; i < COUNT(threads); i++)
        join_thread(threads[i]);
    ck_assert_int_gt(busy, 0);
}

static pthread_mutex_t users_lock = PTHREAD_MUTEX_INITIALIZER;

static void take_the_lock(void) {
    pthread_mutex_lock(&users_lock);
    pthread_mutex_unlock(&users_lock);
}

static void take_the_lock_in_a_run(takt_run *run) {
    (void)run;
    take_the_lock();
}

TEST(cancel_and_shutdown_return_under_a_lock_that_the_callbacks_need) {
    REOPEN(.threads = 1);
    PLAN(a, {.call = take_the_lock_in_a_run});
    a.ending = b.ending = c.ending = take_the_lock;
    pthread_mutex_lock(&users_lock);
    SCHEDULE(a, .delay = 0);
    SCHEDULE(b, .delay = TAKT_HOUR);
    SCHEDULE(c, .delay = TAKT_HOUR);
    EVENTUALLY(a.runs == 1);
    GIVES(takt_cancel(pool, a.id), TAKT_BUSY);
    OK(takt_cancel(pool, b.id));
    OK(takt_shutdown(pool, TAKT_KEEP_NOTHING));
    pthread_mutex_unlock(&users_lock);
    OK(takt_await(pool, PATIENCE));
}

typedef struct self_named {
    takt_id id;
    atomic_int *runs;
} self_named;

static int cancel_by_stored_id(takt_run *run, void *arg) {
    self_named *self = arg;
    GIVES(takt_cancel(takt_run_pool(run), self->id), TAKT_BUSY);
    return count(run, self->runs);
}

static void free_argument(void *arg, const takt_outcome *outcome) {
    (void)outcome;
    free(arg);
}

TEST_EACH(id_is_written_before_the_first_run_and_never_afterwards, 2) {
    static atomic_int runs;
    int tasks = _i ? 50 : 3000;
    REOPEN(.threads = 2);
    for (int i = 0; i < tasks; i++) {
        self_named *self = malloc(sizeof *self);
        *self = (self_named){.runs = &runs};
        takt_task task = {
            .fn = cancel_by_stored_id, .arg = self, .on_end = free_argument, .period = 1};
        takt_loop loop = {.step = cancel_by_stored_id, .arg = self, .on_end = free_argument};
        OK(_i ? takt_spawn(pool, &loop, &self->id) : takt_schedule(pool, &task, &self->id));
    }
    OK(takt_await(pool, PATIENCE));
    ck_assert_int_eq(runs, tasks);
}

typedef struct producer {
    pthread_t thread;
    atomic_int accepted, runs, ends, done;
} producer;

static int count_run(takt_run *run, void *arg) {
    return count(run, &((producer *)arg)->runs);
}

static void count_end(void *arg, const takt_outcome *outcome) {
    producer *own = arg;
    count(NULL, &own->ends);
    if (outcome->state == TAKT_DONE)
        count(NULL, &own->done);
}

static void *submit_until_refused(void *arg) {
    producer *own = arg;
    takt_task task = {.fn = count_run, .arg = own, .on_end = count_end};
    for (;;) {
        takt_status status = takt_schedule(pool, &task, NULL);
        if (status == TAKT_SHUT_DOWN)
            return NULL;
        if (status == TAKT_FULL)
            nap(100 * TAKT_US);
        else
            OK(status);
        own->accepted += status == TAKT_OK;
    }
}

TEST_EACH(submit_during_shutdown_is_accepted_and_ends_once_or_is_refused, 4) {
    static producer producers[8];
    REOPEN(.threads = 3, .max_tasks = _i < 2 ? 0 : 50);
    for (size_t i = 0; i < COUNT(producers); i++)
        producers[i].thread = start_thread(submit_until_refused, &producers[i]);
    EVENTUALLY(producers[0].accepted > 20 && producers[7].accepted > 20);
    OK(takt_shutdown(pool, _i % 2 ? TAKT_KEEP_DUE : TAKT_KEEP_NOTHING));
    OK(takt_await(pool, PATIENCE));
    for (size_t i = 0; i < COUNT(producers); i++) {
        producer *own = &producers[i];
        int ended_by_then = own->ends;
        join_thread(own->thread);
        ck_assert_int_eq(ended_by_then, own->accepted);
        ck_assert(_i % 2 ? own->runs == own->accepted : own->runs <= own->accepted);
        ck_assert_int_le(own->done, own->runs);
    }
}

static void *arm_and_see_a_run(void *arg) {
    probe *self = arg;
    for (int i = 0; i < 150; i++) {
        int before = self->runs;
        OK(takt_arm(pool, self->id, TAKT_HOUR));
        OK(takt_arm_earlier(pool, self->id, (takt_ns)(i % 5) * 20 * TAKT_US));
        EVENTUALLY(self->runs > before);
    }
    return NULL;
}

TEST(no_arming_is_lost_to_a_run_or_to_a_worker_falling_asleep) {
    REOPEN(.threads = 2);
    PLAN(a, {.takes = 250 * TAKT_US});
    SCHEDULE(a, .delay = TAKT_FOREVER, .flags = TAKT_REUSABLE);
    SCHEDULE(b, .delay = TAKT_FOREVER, .flags = TAKT_REUSABLE);
    SPAWN(c, .delay = TAKT_FOREVER, .period = TAKT_HOUR);
    pthread_t threads[] = {start_thread(arm_and_see_a_run, &a),
                           start_thread(arm_and_see_a_run, &b)};
    arm_and_see_a_run(&c);
    join_thread(threads[0]);
    join_thread(threads[1]);
    ck_assert(a.runs == 150 && b.runs == 150 && c.runs == 150);
}
