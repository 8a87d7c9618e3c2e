/* When one-shot tasks start, and in what order. */
#include "pool/fixture.h"

static const takt_ns delays[] = {
    1, 1000, 65536, TAKT_MS, TAKT_SECOND, TAKT_HOUR, 9000 * TAKT_HOUR, TAKT_FOREVER / 2};

TEST_EACH(task_starts_when_it_is_due_and_not_before, COUNT(delays)) {
    schedule_plain(&a, delays[_i]);
    advance(delays[_i] - 1);
    ck_assert_int_eq(a.runs, 0);
    advance(1);
    ck_assert_int_eq(a.runs, 1);
    ck_assert_int_eq(a.seen[0].due, delays[_i]);
    ck_assert_int_eq(inspect(a.id).state, TAKT_GONE);
}

TEST(nothing_runs_inside_the_call_that_schedules) {
    OK(takt_submit(pool, probe_run, &a, NULL));
    EXPECT_RUNS("");
    advance(0);
    EXPECT_RUNS("a@0");
}

TEST(submit_takes_its_place_among_overdue_tasks) {
    PLAN(a, {.takes = 100});
    SCHEDULE(a, .delay = 0);
    SCHEDULE(d, .delay = 150);
    SCHEDULE(b, .delay = 50);
    advance(0);
    OK(takt_submit(pool, probe_run, &c, NULL));
    OK(takt_jump(pool, 100));
    advance(0);
    EXPECT_RUNS("a@0 b@200 c@200 d@200");
}

TEST(negative_delay_is_zero_and_jumps_no_queue) {
    advance(5000);
    schedule_plain(&a, 0);
    schedule_plain(&b, -1000);
    SCHEDULE(c, .delay = INT64_MIN);
    advance(0);
    EXPECT_RUNS("a@5000 b@5000 c@5000");
    ck_assert_int_eq(b.seen[0].due, 5000);
}

TEST(past_absolute_time_keeps_its_place) {
    advance(100);
    SCHEDULE(a, .delay = 0);
    SCHEDULE(b, .delay = 60, .flags = TAKT_ABSOLUTE);
    SCHEDULE(c, .delay = 150, .flags = TAKT_ABSOLUTE);
    schedule_plain(&d, 1000);
    OK(takt_arm_at(pool, d.id, 30));
    ck_assert_int_eq(inspect(b.id).due_in, -40);
    advance(100);
    EXPECT_RUNS("d@100 b@100 a@100 c@150");
    ck_assert_int_eq(d.seen[0].due, 30);
}

TEST(ties_go_in_the_order_of_the_last_arming) {
    SCHEDULE(a, .delay = 10);
    schedule_plain(&b, 5);
    SCHEDULE(c, .delay = 20);
    SCHEDULE(d, .delay = 10);
    OK(takt_arm(pool, c.id, 10));
    OK(takt_arm(pool, b.id, 10));
    OK(takt_arm(pool, a.id, 10));
    advance(10);
    EXPECT_RUNS("d@10 c@10 b@10 a@10");
}

TEST(again_and_retry_count_as_arming_for_ties) {
    PLAN(a, {.again = 10}, {0});
    PLAN(b, {.error = 1}, {0});
    SCHEDULE(a, .delay = 0);
    SCHEDULE(b, .retry = {.times = 1, .first = 10});
    SCHEDULE(c, .delay = 10);
    advance(5);
    SCHEDULE(d, .delay = 5);
    advance(5);
    EXPECT_RUNS("a@0 b@0 c@10 a@10 b@10 d@10");
}

#define TIES 1000
static takt_id tie_ids[TIES], started[TIES];
static size_t starts;

static int note_start(takt_run *run, void *arg) {
    (void)arg;
    started[starts++] = takt_run_id(run);
    return 0;
}

TEST_EACH(ties_stay_in_order_when_some_are_cancelled, 3) {
    REOPEN(.driver = (takt_driver)_i, .threads = 1);
    if (_i == TAKT_THREADS)
        occupy(&a);
    takt_task task = {
        .fn = note_start, .delay = takt_now(pool) + 5 * TAKT_MS, .flags = TAKT_ABSOLUTE};
    for (size_t i = 0; i < TIES; i++)
        OK(takt_schedule(pool, &task, &tie_ids[i]));
    for (size_t i = 0; i < TIES; i += 3)
        OK(takt_cancel(pool, tie_ids[i]));
    a.released = true;
    OK(takt_await(pool, PATIENCE));
    ck_assert_uint_eq(starts, TIES * 2 / 3);
    for (size_t i = 0; i < starts; i++)
        ck_assert_uint_eq(started[i], tie_ids[i + i / 2 + 1]);
}

static void *schedule_from_elsewhere(void *arg) {
    probe *self = arg;
    SCHEDULE(*self, .delay = 'e' - self->name[0], .flags = TAKT_ABSOLUTE);
    return NULL;
}

TEST_EACH(due_order_holds_across_the_threads_that_schedule, 3) {
    REOPEN(.driver = (takt_driver)_i, .threads = 1);
    if (_i == TAKT_THREADS)
        occupy(&a);
    join_thread(start_thread(schedule_from_elsewhere, &c));
    join_thread(start_thread(schedule_from_elsewhere, &b));
    join_thread(start_thread(schedule_from_elsewhere, &d));
    a.released = true;
    OK(takt_await(pool, PATIENCE));
    static const char *const expected[] = {"a d c b", "d c b", "d@1 c@2 b@3"};
    EXPECT_RUNS(expected[_i]);
}

TEST(huge_times_leave_their_neighbours_on_time) {
    SCHEDULE(a, .delay = 5);
    OK(takt_jump(pool, 10));
    SCHEDULE(b, .delay = INT64_MAX - 1);
    SCHEDULE(c, .period = INT64_MAX - 1);
    SCHEDULE(d, .delay = 10 * TAKT_MS);
    advance(TAKT_HOUR);
    EXPECT_RUNS("a@10 c@10 d@10000010");
    ck_assert_int_eq(inspect(b.id).state, TAKT_IDLE);
    ck_assert_int_eq(inspect(c.id).state, TAKT_IDLE);
}

static takt_ns edges[3 * 58], latest_start;

static int start_exactly(takt_run *run, void *arg) {
    takt_ns now = takt_now(takt_run_pool(run));
    ck_assert_int_eq(now, *(takt_ns *)arg);
    ck_assert_int_ge(now, latest_start);
    latest_start = now;
    starts++;
    return 0;
}

TEST_EACH(delays_around_each_power_of_two_fire_exactly, 3) {
    advance((takt_ns)_i * 4194301);
    for (size_t i = COUNT(edges); i-- > 0;) {
        takt_ns delay = (INT64_C(2) << i / 3) + (takt_ns)(i % 3) - 1;
        edges[i] = takt_now(pool) + delay;
        OK(takt_after(pool, delay, start_exactly, &edges[i], NULL));
    }
    for (takt_ns step = 1; starts < COUNT(edges); step += step / (2 + _i) + 1)
        advance(step);
}

TEST(task_that_rearms_itself_for_now_starves_nobody) {
    REOPEN(.threads = 1);
    PLAN(a, {.again = AT_ONCE});
    SCHEDULE(a, .delay = 0);
    SCHEDULE(b, .delay = 10 * TAKT_MS);
    join(b.id);
    destroy();
    ck_assert_int_eq(b.runs, 1);
    ck_assert_int_gt(a.runs, 0);
}

static atomic_int early, on_time;

static int check_not_early(takt_run *run, void *arg) {
    return count(run, real_now() < *(takt_ns *)arg ? &early : &on_time);
}

TEST_EACH(no_task_starts_early_on_the_real_clock, 2) {
    static takt_ns earliest[1000];
    REOPEN(.threads = 2, .flags = _i ? TAKT_NO_SHARED_WAKES : 0);
    for (size_t i = 0; i < COUNT(earliest); i++) {
        if (i % 97 == 0)
            nap((takt_ns)i * TAKT_US);
        earliest[i] = real_now() + TAKT_MS;
        OK(takt_after(pool, TAKT_MS, check_not_early, &earliest[i], NULL));
    }
    OK(takt_await(pool, PATIENCE));
    ck_assert_int_eq(early, 0);
    ck_assert_int_eq(on_time, 1000);
}

static takt_ns far_dues[2000];

static int start_on_time(takt_run *run, void *due) {
    ck_assert_int_eq(takt_now(takt_run_pool(run)), *(takt_ns *)due);
    *(takt_ns *)due = 0;
    return 0;
}

TEST(many_far_tasks_fire_exactly_after_cancels_and_arms) {
    takt_id ids[COUNT(far_dues)];
    for (size_t i = 0; i < COUNT(far_dues); i++) {
        far_dues[i] = TAKT_MINUTE + (takt_ns)(i * 7919 % 2000) * TAKT_SECOND;
        OK(takt_after(pool, far_dues[i], start_on_time, &far_dues[i], &ids[i]));
    }
    for (size_t i = 0; i + 2 < COUNT(far_dues); i += 4) {
        OK(takt_cancel(pool, ids[i]));
        far_dues[i] = 0;
        OK(takt_arm(pool, ids[i + 1], far_dues[i + 1] += TAKT_HOUR));
        OK(takt_arm(pool, ids[i + 2], far_dues[i + 2] /= 20));
    }
    OK(takt_await(pool, TAKT_FOREVER));
    for (size_t i = 0; i < COUNT(far_dues); i++)
        ck_assert_int_eq(far_dues[i], 0);
}
