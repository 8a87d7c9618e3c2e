/* Waits that would block, in a run of a virtual pool. A loop test's _i picks the wait. */
#include "support.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static int keep_lock(void *lock) {
    return (int)takt_lock_acquire(lock, NULL, 0);
}

static takt_status wait_for_lock(actor *self, takt_run *run) {
    takt_lock lock = {{0}};
    race(1, 1, keep_lock, &lock);
    return takt_lock_acquire(&lock, run, self->timeout);
}

static takt_status wait_for_signal(actor *self, takt_run *run) {
    takt_lock lock = {{0}};
    takt_cond cond = {{0}};
    takt_lock_acquire(&lock, run, 0);
    takt_status status = takt_cond_wait(&cond, &lock, run, self->timeout);
    return takt_lock_release(&lock) == TAKT_OK ? status : TAKT_INVALID;
}

static takt_status wait_for_latch(actor *self, takt_run *run) {
    takt_latch latch;
    takt_latch_init(&latch, 1);
    return takt_latch_wait(&latch, run, self->timeout);
}

static takt_status play(int which, takt_ns timeout) {
    const actor waiters[] = {
        {.fn = wait_for_lock}, {.fn = wait_for_signal}, {.fn = wait_for_latch}};
    actor waiter = waiters[which];
    waiter.timeout = timeout;
    start(&waiter);
    return finish(&waiter);
}

START_TEST(virtual_wait_jumps_to_its_timeout) {
    ck_assert_int_eq(play(_i, 30 * TAKT_SECOND), TAKT_TIMED_OUT);
    ck_assert_int_eq(takt_now(pool), 30 * TAKT_SECOND);
}

START_TEST(endless_virtual_wait_is_a_deadlock) {
    ck_assert_int_eq(play(_i, TAKT_FOREVER), TAKT_DEADLOCK);
    ck_assert_int_eq(takt_now(pool), 0);
}

static takt_latch gate;
static char warning[256];

static void *open_gate_when_warned(void *descriptor) {
    ssize_t length = read(*(int *)descriptor, warning, sizeof warning - 1);
    takt_latch_count_down(&gate);
    return length > 0 ? warning : NULL;
}

static takt_status wait_with_no_run(actor *self, takt_run *run) {
    (void)run;
    return takt_latch_wait(&gate, NULL, self->timeout);
}

START_TEST(virtual_task_that_waits_with_no_run_blocks_but_not_in_silence) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    takt_latch_init(&gate, 1);
    pthread_t reader;
    ck_assert_int_eq(pthread_create(&reader, NULL, open_gate_when_warned, &ends[0]), 0);
    int real_stderr = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    actor waiter = {.fn = wait_with_no_run};
    start(&waiter);
    takt_status status = finish(&waiter);
    dup2(real_stderr, STDERR_FILENO);
    pthread_join(reader, NULL);
    ck_assert_int_eq(status, TAKT_OK);
    ck_assert_ptr_nonnull(strstr(warning, "virtual pool"));
}

static void open_virtual_pool(void) {
    ck_assert_int_eq(takt_create(&(takt_config){.driver = TAKT_VIRTUAL}, &pool), TAKT_OK);
}

static void close_virtual_pool(void) {
    ck_assert_int_eq(takt_destroy(pool), TAKT_OK);
}

TCase *virtual_tests(void) {
    TCase *tests = tcase_create("virtual");
    tcase_add_checked_fixture(tests, open_virtual_pool, close_virtual_pool);
    tcase_add_loop_test(tests, virtual_wait_jumps_to_its_timeout, 0, 3);
    tcase_add_loop_test(tests, endless_virtual_wait_is_a_deadlock, 0, 3);
    tcase_add_test(tests, virtual_task_that_waits_with_no_run_blocks_but_not_in_silence);
    return tests;
}
