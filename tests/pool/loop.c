/* The life of a loop, on virtual time. */
#include "pool/fixture.h"

#include <errno.h>

TEST(setup_follows_the_delay_and_the_first_step_follows_at_once) {
    a.setup.takes = 3;
    PLAN(a, {0}, {.finish = true, .value = &b});
    SPAWN(a, .delay = 50, .period = 100, .flags = TAKT_FUTURE);
    advance(49);
    EXPECT_JOURNAL("");
    advance(50);
    ck_assert_uint_eq(inspect(a.id).runs, 1);
    ck_assert_int_eq(inspect(a.id).state, TAKT_WAITING);
    ck_assert_int_eq(inspect(a.id).period, 100);
    takt_outcome outcome = join(a.id);
    EXPECT_JOURNAL("a:setup a@53 a@153 a:teardown a:end");
    ck_assert_int_eq(outcome.state, TAKT_DONE);
    ck_assert_ptr_eq(outcome.value, &b);
}

TEST(no_overdue_task_comes_between_setup_and_the_first_step) {
    a.setup.takes = 5;
    SPAWN(a, .delay = 10, .period = 100);
    schedule_plain(&b, 20);
    OK(takt_jump(pool, 30));
    advance(0);
    EXPECT_JOURNAL("a:setup a@35 b@35");
}

TEST(loop_period_counts_from_start_to_start) {
    PLAN(a, {.takes = 350}, {.takes = 30});
    SPAWN(a, .period = 100);
    advance(550);
    EXPECT_JOURNAL("a:setup a@0 a@350 a@450 a@550");
}

TEST(virtual_loop_with_no_period_takes_one_step_per_advance) {
    SPAWN(a, .period = 0);
    advance(10);
    ck_assert_int_eq(a.runs, 1);
    advance(0);
    advance(TAKT_HOUR);
    ck_assert_int_eq(a.runs, 3);
}

TEST(virtual_wait_steps_a_loop_with_no_period_to_its_end) {
    PLAN(a, {0}, {0}, {.finish = true});
    SPAWN(a, .period = 0);
    join(a.id);
    EXPECT_JOURNAL("a:setup a@0 a@0 a@0 a:teardown a:end");
}

TEST(step_chooses_its_sleep) {
    PLAN(a, {.again = 7}, {.arm = 20}, {.again = TAKT_FOREVER}, {0});
    SPAWN(a, .period = 100);
    advance(500);
    ck_assert_int_eq(inspect(a.id).state, TAKT_IDLE);
    OK(takt_arm(pool, a.id, 0));
    advance(100);
    EXPECT_JOURNAL("a:setup a@0 a@7 a@27 a@500 a@600");
}

TEST(loop_that_is_started_late_has_a_whole_first_gap) {
    SPAWN(a, .delay = TAKT_FOREVER, .period = 1000);
    advance(700);
    ck_assert_int_eq(inspect(a.id).state, TAKT_IDLE);
    OK(takt_arm(pool, a.id, 0));
    advance(1000);
    EXPECT_JOURNAL("a:setup a@700 a@1700");
}

TEST(loop_may_start_at_an_absolute_time) {
    advance(40);
    SPAWN(a, .delay = 50, .period = 100, .flags = TAKT_ABSOLUTE);
    advance(10);
    EXPECT_RUNS("a@50");
}

TEST(error_that_looks_like_a_stop_is_reported_and_restarted) {
    PLAN(a, {.error = ECANCELED}, {.error = TAKT_INTERRUPTED}, {0});
    SPAWN(a, .period = TAKT_HOUR);
    advance(TAKT_SECOND);
    EXPECT_JOURNAL("a:setup a@0 a:failed a:teardown a:setup a@100000000 a:failed a:teardown "
                   "a:setup a@300000000 a:recovered");
}

TEST(setup_that_fails_is_reported_and_owes_no_teardown) {
    a.failing_setups = 2;
    SPAWN(a, .period = 1000, .restart = {.first = 10});
    advance(100);
    EXPECT_JOURNAL("a:setup a:failed a:setup a:failed a:setup a@30 a:recovered");
    ck_assert_str_eq(nth_event(TAKT_EVENT_FAILED, 0)->message, "setup failed");
    ck_assert_uint_eq(inspect(a.id).runs, 1);
}

TEST(loop_gives_up_after_its_teardown_once_restarts_are_used_up) {
    PLAN(a, {.error = 6});
    SPAWN(a, .period = 1000, .restart = {.times = 1, .first = 10}, .on_failure = TAKT_STOP);
    advance(100);
    EXPECT_JOURNAL("a:setup a@0 a:failed a:teardown "
                   "a:setup a@10 a:failed a:teardown a:gave_up a:end");
    ck_assert_int_eq(a.outcome.state, TAKT_FAILED);
    ck_assert_int_eq(a.outcome.error, 6);
    ck_assert_str_eq(a.outcome.message, "run 2 failed");
}

static const struct {
    takt_ns healthy_after;
    const char *runs;
} healths[] = {
    {0, "a@0 a@10 a@110 a@210 a@220"},
    {100, "a@0 a@10 a@110 a@210 a@220"},
    {101, "a@0 a@10 a@110 a@210 a@230"},
};

TEST_EACH(only_a_success_long_enough_after_setup_resets_the_backoff, COUNT(healths)) {
    PLAN(a, {.error = 1}, {0}, {0}, {.error = 1}, {0});
    SPAWN(a, .period = 100, .restart = {.first = 10}, .healthy_after = healths[_i].healthy_after);
    advance(250);
    EXPECT_RUNS(healths[_i].runs);
}

TEST(loop_that_owes_a_teardown_ends_after_cancel_and_without_waiting) {
    SPAWN(a, .period = TAKT_HOUR);
    advance(10);
    OK(takt_cancel(pool, a.id));
    EXPECT_JOURNAL("a:setup a@0");
    advance(0);
    EXPECT_JOURNAL("a:setup a@0 a:teardown a:end");
    ck_assert_int_eq(a.outcome.state, TAKT_CANCELLED);
}

static void note_teardown(void *arg) {
    (void)arg;
    note(OTHERS, "teardown");
}

TEST(teardown_needs_neither_setup_nor_on_end) {
    takt_id id;
    OK(takt_spawn(pool, &(takt_loop){.step = nothing, .teardown = note_teardown}, &id));
    advance(0);
    OK(takt_cancel(pool, id));
    GIVES(takt_cancel(pool, id), TAKT_ENDED);
    EXPECT_JOURNAL("");
    join(id);
    EXPECT_JOURNAL("teardown");
}

TEST(loop_cancelled_before_setup_or_between_restarts_owes_no_teardown) {
    PLAN(b, {.error = 1});
    SPAWN(a, .delay = 10);
    SPAWN(b, .delay = 0);
    advance(5);
    destroy();
    ck_assert_int_eq(a.setups + a.teardowns, 0);
    ck_assert_int_eq(b.teardowns, 1);
}

TEST_EACH(loop_cancelled_or_finished_in_its_setup_takes_no_step, 2) {
    a.setup = (act){.cancel = _i, .finish = !_i};
    SPAWN(a, .delay = 0);
    advance(0);
    EXPECT_JOURNAL("a:setup a:teardown a:end");
    ck_assert_int_eq(a.outcome.state, _i ? TAKT_CANCELLED : TAKT_DONE);
}

TEST(cancelled_step_that_fails_is_reported_and_not_restarted) {
    PLAN(a, {.cancel = true, .error = 2});
    SPAWN(a, .on_failure = TAKT_HALT);
    advance(TAKT_HOUR);
    EXPECT_JOURNAL("a:setup a@0 a:failed a:teardown a:end");
    ck_assert_int_eq(a.unblocks, 0);
}

TEST(stopping_one_loop_leaves_the_others) {
    SPAWN(a, .period = 10);
    SPAWN(b, .delay = 1, .period = 10);
    advance(5);
    OK(takt_cancel(pool, a.id));
    advance(20);
    EXPECT_RUNS("a@0 b@1 b@11 b@21");
}

TEST(setup_has_the_timeout_and_a_step_without_one_is_never_stalled) {
    a.setup = (act){.takes = 100, .obeys = true};
    SPAWN(a, .timeout = 10, .on_failure = TAKT_STOP);
    advance(0);
    ck_assert_int_eq(takt_now(pool), 10);
    ck_assert_int_eq(a.outcome.error, TAKT_INTERRUPTED);
    int stalls = events(TAKT_EVENT_STALLED);
    ck_assert_int_eq(stalls, 1);
    PLAN(b, {.takes = TAKT_HOUR, .finish = true});
    SPAWN(b, .delay = 0);
    advance(0);
    ck_assert_int_eq(b.ends, 1);
    ck_assert_int_eq(events(TAKT_EVENT_STALLED), stalls);
}
