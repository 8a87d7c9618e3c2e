/* Periods, takt_again, takt_finish and jitter. */
#include "pool/fixture.h"

static const char *const after_a_long_run[] = {
    [TAKT_FIXED_RATE] = "a@0 a@350 a@400 a@500",
    [TAKT_CATCH_UP] = "a@0 a@350 a@350 a@350 a@400 a@500",
    [TAKT_FIXED_DELAY] = "a@0 a@450 a@550",
    [TAKT_PACED] = "a@0 a@350 a@450 a@550",
};

TEST_EACH(each_kind_of_repeat_counts_as_the_header_shows, COUNT(after_a_long_run)) {
    PLAN(a, {.takes = 350}, {0});
    SCHEDULE(a, .period = 100, .repeat = (takt_repeat)_i);
    advance(550);
    EXPECT_RUNS(after_a_long_run[_i]);
    EXPECT_EVENTS(_i == TAKT_FIXED_RATE ? "a:missed" : "");
}

TEST(fixed_rate_ignores_how_long_a_run_takes) {
    PLAN(a, {.takes = 30});
    SCHEDULE(a, .delay = 50, .period = 100);
    advance(310);
    EXPECT_RUNS("a@50 a@150 a@250");
}

TEST(fixed_delay_counts_from_the_end_of_a_run) {
    PLAN(a, {.takes = 30});
    SCHEDULE(a, .delay = 50, .period = 100, .repeat = TAKT_FIXED_DELAY);
    advance(310);
    EXPECT_RUNS("a@50 a@180 a@310");
}

TEST(paced_counts_from_a_late_start) {
    SCHEDULE(a, .delay = 50, .period = 100, .repeat = TAKT_PACED);
    OK(takt_jump(pool, 80));
    advance(200);
    EXPECT_RUNS("a@80 a@180 a@280");
}

TEST(catch_up_runs_back_to_back_each_for_its_own_due_time) {
    PLAN(a, {.takes = 120});
    SCHEDULE(a, .period = 50, .repeat = TAKT_CATCH_UP);
    advance(100);
    EXPECT_RUNS("a@0 a@120 a@240");
    ck_assert_int_eq(a.seen[2].due, 100);
    ck_assert_uint_eq(a.seen[2].missed, 0);
}

TEST(catch_up_never_overlaps_itself_on_four_workers) {
    REOPEN(.threads = 4);
    PLAN(a, {.takes = 1200 * TAKT_US});
    SCHEDULE(a, .period = 500 * TAKT_US, .repeat = TAKT_CATCH_UP);
    EVENTUALLY(a.runs > 20);
    for (size_t i = 1; i < 20; i++) {
        ck_assert_int_ge(a.seen[i].start - a.seen[i - 1].start, 1200 * TAKT_US);
        ck_assert_int_eq(a.seen[i].due - a.seen[i - 1].due, 500 * TAKT_US);
    }
}

TEST(every_starts_after_one_period_at_a_fixed_rate) {
    PLAN(a, {.takes = 250}, {0});
    OK(takt_every(pool, 100, probe_run, &a, &a.id));
    advance(400);
    EXPECT_RUNS("a@100 a@350 a@400");
    takt_info info = inspect(a.id);
    ck_assert_int_eq(info.state, TAKT_WAITING);
    ck_assert_int_eq(info.due_in, 100);
    ck_assert_int_eq(info.period, 100);
    ck_assert_uint_eq(info.runs, 3);
    ck_assert_uint_eq(info.missed, 1);
}

TEST(stall_gives_one_run_that_knows_what_it_missed_then_the_old_grid) {
    SCHEDULE(a, .delay = 100 * TAKT_MS, .period = 100 * TAKT_MS);
    OK(takt_jump(pool, 60050 * TAKT_MS));
    advance(50 * TAKT_MS);
    EXPECT_RUNS("a@60050000000 a@60100000000");
    ck_assert_int_eq(a.seen[0].due, TAKT_MINUTE);
    ck_assert_uint_eq(a.seen[0].missed, 599);
    ck_assert_uint_eq(a.seen[1].missed, 0);
    ck_assert_int_eq(events(TAKT_EVENT_MISSED), 1);
    ck_assert_uint_eq(nth_event(TAKT_EVENT_MISSED, 0)->count, 599);
    ck_assert_uint_eq(nth_event(TAKT_EVENT_MISSED, 0)->id, a.id);
}

TEST(again_adds_a_run_counted_from_the_end_of_this_one) {
    PLAN(a, {.again = 20, .takes = 5}, {.again = AT_ONCE}, {0});
    schedule_plain(&a, 0);
    advance(100);
    EXPECT_RUNS("a@0 a@25 a@25");
    ck_assert_int_eq(inspect(a.id).state, TAKT_GONE);
}

TEST(after_again_a_fixed_rate_resumes_on_its_grid_without_an_event) {
    PLAN(a, {.again = 250}, {.again = 10}, {0});
    SCHEDULE(a, .period = 100);
    advance(400);
    EXPECT_JOURNAL("a@0 a@250 a@260 a@300 a@400");
    ck_assert_uint_eq(inspect(a.id).missed, 0);
}

TEST_EACH(again_for_ever_or_past_the_end_of_time_is_idle, 2) {
    PLAN(a, {.again = TAKT_FOREVER - _i}, {0});
    SCHEDULE(a, .delay = 10, .period = 100);
    advance(1000);
    ck_assert_int_eq(inspect(a.id).state, TAKT_IDLE);
    ck_assert_int_eq(inspect(a.id).due_in, TAKT_FOREVER);
    OK(takt_arm(pool, a.id, 5));
    advance(105);
    EXPECT_RUNS("a@10 a@1005 a@1105");
}

TEST(finish_beats_arm_again_period_and_reusable) {
    PLAN(a, {0}, {.finish = true, .arm = 5, .again = 5});
    SCHEDULE(a, .period = 100, .flags = TAKT_REUSABLE);
    advance(1000);
    EXPECT_JOURNAL("a@0 a@100 a:end");
    ck_assert_int_eq(a.outcome.state, TAKT_DONE);
}

TEST(reusable_task_goes_idle_after_each_run) {
    SCHEDULE(a, .delay = 10, .flags = TAKT_REUSABLE);
    advance(100);
    ck_assert_int_eq(inspect(a.id).state, TAKT_IDLE);
    OK(takt_arm(pool, a.id, 10));
    advance(100);
    EXPECT_JOURNAL("a@10 a@110");
}

TEST(virtual_pool_has_no_jitter) {
    SCHEDULE(a, .delay = 10, .period = 100, .jitter = 90);
    advance(210);
    EXPECT_RUNS("a@10 a@110 a@210");
}

#define JITTER (1000 * TAKT_HOUR)

/* With so much jitter, a start within the test would be one chance in millions. */
TEST(jitter_puts_off_the_start_and_is_left_out_of_due_in) {
    REOPEN(.driver = TAKT_POLLED);
    SCHEDULE(a, .jitter = JITTER);
    takt_ns next_in;
    OK(takt_poll(pool, &next_in));
    ck_assert_int_eq(a.runs, 0);
    ck_assert_int_le(next_in, JITTER);
    ck_assert_int_le(inspect(a.id).due_in, 0);
    ck_assert_int_gt(inspect(a.id).due_in, -PATIENCE);
    OK(takt_cancel(pool, a.id));
}

TEST(start_that_arm_placed_has_jitter_too) {
    REOPEN(.driver = TAKT_POLLED);
    SCHEDULE(a, .delay = TAKT_HOUR, .jitter = JITTER);
    OK(takt_arm(pool, a.id, 0));
    OK(takt_poll(pool, NULL));
    ck_assert_int_eq(a.runs, 0);
    ck_assert_int_le(inspect(a.id).due_in, 0);
    OK(takt_cancel(pool, a.id));
}

static takt_ns jittered[40];
static atomic_size_t observed;

static void note_due(const takt_record *record, void *context) {
    (void)context;
    if (record->started < record->due)
        ck_abort_msg("a run started before its jittered time");
    if (observed < COUNT(jittered))
        jittered[observed] = record->due;
    observed++;
}

static const takt_task jittery[] = {
    {.period = TAKT_MS, .repeat = TAKT_CATCH_UP, .jitter = TAKT_MS},
    {.retry = {.times = 100, .first = 1, .max = 1}, .jitter = TAKT_MS},
};

TEST_EACH(jitter_spreads_periods_and_retries_and_leaves_the_grid, COUNT(jittery)) {
    REOPEN(.threads = 1);
    OK(takt_add_observer(pool, note_due, NULL, NULL));
    PLAN(a, {.error = _i});
    OK(probe_schedule(&a, jittery[_i]));
    EVENTUALLY(observed > COUNT(jittered));
    size_t in_first_half = 0;
    for (size_t i = 0; i < COUNT(jittered); i++) {
        takt_ns put_off = jittered[i] - a.seen[i].due;
        ck_assert_int_ge(put_off, 0);
        ck_assert_int_le(put_off, TAKT_MS);
        in_first_half += put_off < TAKT_MS / 2;
        if (jittery[_i].period)
            ck_assert_int_eq(a.seen[i].due, a.seen[0].due + (takt_ns)i * TAKT_MS);
    }
    ck_assert_uint_gt(in_first_half, 1);
    ck_assert_uint_lt(in_first_half, COUNT(jittered) - 1);
}
