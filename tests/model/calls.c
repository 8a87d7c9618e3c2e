/* Random calls, and the trials that make them. TAKT_SEED=N replays one trial, step by step, and
 * TAKT_TRIALS=N runs more than the usual number. */
#include "model/world.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

world w;

unsigned below(unsigned limit) {
    w.random = w.random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(w.random >> 33) % limit;
}

bool one_in(unsigned times) {
    return below(times) == 0;
}

takt_ns some_delay(void) {
    static const takt_ns odd[] = {-1, 0, 0, 1, TAKT_FOREVER, TAKT_FOREVER, 900000 * TAKT_HOUR};
    return one_in(4) ? odd[below(COUNT(odd))] : w.unit * below(20);
}

static takt_ns some_instant(void) {
    takt_ns instant = w.model.now + w.unit * ((takt_ns)below(20) - 6);
    return instant < 0 ? 0 : instant;
}

void trace(const char *format, ...) {
    if (!w.verbose)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%12lld %s", (long long)w.model.now, w.in_callback ? "    " : "");
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
}

void agree(int64_t actual, int64_t expected, const char *what, const char *file, int line) {
    if (actual != expected)
        ck_abort_msg("%s:%d: %s is %lld, not %lld. Replay with TAKT_SEED=%d", file, line, what,
                     (long long)actual, (long long)expected, w.seed);
}

/* ---- Scheduling. One draw a statement, so that a seed means the same to every compiler ------- */

static group *some_group(void) {
    return w.model.group_count ? &w.model.groups[below((unsigned)w.model.group_count)] : NULL;
}

static void draw_options(task *t) {
    takt_task *options = &t->options;
    options->name = t->is_loop || one_in(2) ? "named" : NULL;
    options->on_end = t->is_loop || one_in(2) ? on_end : NULL;
    options->flags = below(16) & (t->is_loop ? ~(unsigned)TAKT_REUSABLE : ~0U);
    options->delay = options->flags & TAKT_ABSOLUTE ? some_instant() : some_delay();
    options->on_failure = one_in(3) ? TAKT_STOP : TAKT_CONTINUE;
    options->timeout = one_in(5) ? w.unit * below(5) + 1 : 0;
    options->jitter = one_in(5) ? w.unit : 0;
    if (t->is_loop || one_in(2)) {
        options->period = w.unit * (1 + below(12));
        options->repeat = t->is_loop ? TAKT_PACED : (takt_repeat)below(4);
    }
    if (t->is_loop || one_in(2)) {
        options->retry.times = t->is_loop && options->on_failure == TAKT_CONTINUE ? 0 : below(4);
        options->retry.first = w.unit * (1 + below(4));
        options->retry.max = w.unit * (1 + below(12));
    }
    t->group = one_in(3) ? some_group() : NULL;
    options->group = t->group ? t->group->id : 0;
}

static takt_status spawn(task *t) {
    t->is_loop = true;
    t->never_healthy = one_in(2);
    draw_options(t);
    const takt_task *options = &t->options;
    takt_loop loop = {.step = on_run,
                      .arg = t,
                      .name = options->name,
                      .setup = on_setup,
                      .teardown = on_teardown,
                      .on_end = on_end,
                      .delay = options->delay,
                      .period = options->period,
                      .jitter = options->jitter,
                      .timeout = options->timeout,
                      .restart = options->retry,
                      .healthy_after = t->never_healthy ? TAKT_FOREVER : 0,
                      .on_failure = options->on_failure,
                      .flags = options->flags,
                      .group = options->group};
    return takt_spawn(w.pool, &loop, &t->id);
}

static takt_status schedule_somehow(task *t) {
    switch (below(9)) {
    case 0:
        return takt_submit(w.pool, on_run, t, &t->id);
    case 1:
    case 2:
        t->options.delay = some_delay();
        return takt_after(w.pool, t->options.delay, on_run, t, &t->id);
    case 3:
        t->options.delay = t->options.period = w.unit * (1 + below(12));
        return takt_every(w.pool, t->options.period, on_run, t, &t->id);
    case 4:
        return spawn(t);
    default:
        draw_options(t);
        return takt_schedule(w.pool, &t->options, &t->id);
    }
}

static void schedule(void) {
    model *m = &w.model;
    if (m->task_count == MODEL_TASKS)
        return;
    task *t = &m->tasks[m->task_count];
    *t = (task){.options = {.fn = on_run, .arg = t}};
    takt_status status = schedule_somehow(t);
    const takt_task *options = &t->options;
    trace("schedule %zu gives %d: loop %d on_end %d delay %lld period %lld repeat %d on_failure %d "
          "retries %d flags %d timeout %lld",
          m->task_count, status, t->is_loop, options->on_end != NULL, (long long)options->delay,
          (long long)options->period, options->repeat, options->on_failure,
          (int)options->retry.times, (int)options->flags, (long long)options->timeout);
    HOLDS(model_admission(m, t->group) & 1U << status);
    AGREE(t->id != 0, status == TAKT_OK);
    if (status == TAKT_OK)
        model_accept(m, t);
}

/* ---- Calls that any callback may make -------------------------------------------------------- */

static bool keeps_outcome(const task *t) {
    return t->options.flags & TAKT_FUTURE && !t->released;
}

static void inspect(const task *t) {
    static const takt_state states[] = {TAKT_IDLE, TAKT_WAITING, TAKT_RUNNING};
    takt_info info;
    AGREE(takt_inspect(w.pool, t->id, &info), TAKT_OK);
    if (t->phase == ENDED && !(keeps_outcome(t) && t->state == TAKT_GONE))
        AGREE(info.state, keeps_outcome(t) ? t->state : TAKT_GONE);
    if (t->phase >= ENDING)
        return;
    AGREE(info.state, states[t->phase]);
    AGREE(info.period, t->options.period);
    if (t->phase == RUNNING)
        return;
    AGREE(info.due_in, t->phase == IDLE ? TAKT_FOREVER : t->due - w.model.now);
    AGREE(info.missed, t->missed);
    if (t->options.period || t->options.retry.times || t->options.flags & TAKT_REUSABLE) {
        AGREE(info.runs, t->runs);
        AGREE(info.failures, t->failures);
    }
}

static void release(task *t) {
    takt_status status = takt_release(w.pool, t->id);
    if (keeps_outcome(t) || t->phase == ENDED)
        AGREE(status, keeps_outcome(t) ? TAKT_OK : TAKT_ENDED);
    t->released = true;
}

static void call_on_task(task *t) {
    static const char *const names[] = {"cancel",      "arm",       "arm",     "arm_at",
                                        "arm_earlier", "interrupt", "release", "inspect"};
    model *m = &w.model;
    unsigned call = below(COUNT(names));
    takt_ns time = call == 3 ? some_instant() : some_delay();
    trace("%s %d, %lld", names[call], (int)(t - m->tasks), (long long)time);
    if (call == 0)
        AGREE(takt_cancel(w.pool, t->id), model_cancel(t));
    else if (call <= 2)
        AGREE(takt_arm(w.pool, t->id, time), model_arm(m, t, later_by(m->now, time), false));
    else if (call == 3)
        AGREE(takt_arm_at(w.pool, t->id, time), model_arm(m, t, time, false));
    else if (call == 4)
        AGREE(takt_arm_earlier(w.pool, t->id, time), model_arm(m, t, later_by(m->now, time), true));
    else if (call == 5)
        AGREE(takt_interrupt(w.pool, t->id), model_interrupt(t));
    else if (call == 6)
        release(t);
    inspect(t);
}

static void call_on_group(void) {
    model *m = &w.model;
    group *g = some_group();
    if (m->group_count < MODEL_GROUPS && (!g || one_in(3))) {
        takt_status status = takt_group_create(w.pool, below(3), &m->groups[m->group_count].id);
        HOLDS(model_admission(m, NULL) & 1U << status || (status == TAKT_OK && !m->closed));
        m->group_count += status == TAKT_OK;
        return;
    }
    if (!g || m->closed)
        return;
    if (one_in(3)) {
        trace("cancel group %d", (int)(g - m->groups));
        AGREE(takt_cancel(w.pool, g->id), model_cancel_group(m, g));
    }
    takt_info info;
    AGREE(takt_inspect(w.pool, g->id, &info), TAKT_OK);
    if (model_live(m, g, true))
        AGREE(info.state, g->cancelled ? TAKT_CANCELLED : TAKT_RUNNING);
    else
        AGREE(info.state, g->cancelled ? TAKT_GONE : TAKT_IDLE);
}

/* Most often a live one. */
static task *some_task(void) {
    task *t = NULL;
    for (int tries = 0; tries < 4 && w.model.task_count && (!t || t->phase == ENDED); tries++)
        t = &w.model.tasks[below((unsigned)w.model.task_count)];
    return t;
}

static void try_to_wait_in_a_callback(const task *t) {
    AGREE(takt_wait(w.pool, t->id, w.unit, NULL), t->phase == ENDED ? TAKT_OK : TAKT_DEADLOCK);
    AGREE(takt_await(w.pool, w.unit), TAKT_DEADLOCK);
    AGREE(takt_advance(w.pool, w.unit), TAKT_DEADLOCK);
    AGREE(takt_destroy(w.pool), TAKT_DEADLOCK);
}

void random_call(task *self) {
    static const unsigned masks[] = {0, 1, 3, 5, 7, 7, 7};
    task *t = self && one_in(2) ? self : some_task();
    if (one_in(w.model.closed ? 30 : 400)) {
        unsigned keep = masks[below(COUNT(masks))];
        trace("shutdown %u", keep);
        AGREE(takt_shutdown(w.pool, keep), TAKT_OK);
        model_shutdown(&w.model, keep);
    } else if (!t || one_in(self ? 8 : 3)) {
        schedule();
    } else if (one_in(10)) {
        call_on_group();
    } else if (self && one_in(20)) {
        try_to_wait_in_a_callback(t);
    } else {
        call_on_task(t);
    }
}

/* ---- Calls that drive the pool --------------------------------------------------------------- */

static void reach_horizon(void) {
    model *m = &w.model;
    HOLDS(model_next_due(m) > w.horizon);
    /* An on_end falls due at its cancel, which a sleep may have carried past the horizon. */
    HOLDS(m->now > w.horizon || !model_has(m, ENDING));
    if (m->now < w.horizon)
        m->now = w.horizon;
}

static void finish_wait(takt_status status, bool reached) {
    AGREE(status, reached ? TAKT_OK : TAKT_TIMED_OUT);
    /* A run may have slept past the timeout, and the wait need go no further then. */
    if (!reached && w.model.now <= w.horizon)
        reach_horizon();
}

static void wait_for_task(const task *t, takt_ns time) {
    trace("wait for %d, %lld", (int)(t - w.model.tasks), (long long)time);
    takt_outcome outcome;
    takt_status status = takt_wait(w.pool, t->id, time, &outcome);
    finish_wait(status, t->phase == ENDED);
    if (status == TAKT_OK && (keeps_outcome(t) || outcome.state != TAKT_GONE))
        check_outcome(t, &outcome);
}

static void drive(void) {
    model *m = &w.model;
    takt_ns time = w.unit * below(12);
    const task *t = some_task();
    group *g = some_group();
    w.horizon = m->now + time;
    if (t && one_in(5)) {
        wait_for_task(t, time);
    } else if (g && one_in(10)) {
        trace("wait for group %d, %lld", (int)(g - m->groups), (long long)time);
        g->refilled = false;
        takt_status status = takt_wait(w.pool, g->id, time, NULL);
        finish_wait(status, model_live(m, g, true) == 0 || g->refilled);
    } else if (one_in(10)) {
        trace("await %lld", (long long)time);
        takt_status status = takt_await(w.pool, time);
        finish_wait(status, model_live(m, NULL, false) == 0);
    } else if (one_in(6)) {
        trace("jump %lld", (long long)time);
        AGREE(takt_jump(w.pool, time), TAKT_OK);
        AGREE(takt_set_wall(w.pool, some_instant()), TAKT_OK);
        m->now += time;
    } else {
        trace("advance %lld", (long long)time);
        AGREE(takt_advance(w.pool, time), TAKT_OK);
        reach_horizon();
    }
    w.horizon = UNSET;
    AGREE(takt_now(w.pool), m->now);
    check_events_were_raised();
}

static bool count_entry(const takt_entry *entry, void *user) {
    (void)entry;
    ++*(size_t *)user;
    return true;
}

static void observe(const takt_record *record, void *context) {
    (void)context;
    AGREE(record->ended, w.model.now);
    w.observed++;
}

static void take_stock(void) {
    const model *m = &w.model;
    for (size_t i = 0; i < m->task_count; i++)
        inspect(&m->tasks[i]);
    takt_counts counts;
    AGREE(takt_count(w.pool, &counts), TAKT_OK);
    AGREE(counts.runs, m->totals.runs);
    AGREE(counts.failures, m->totals.failures);
    AGREE(counts.missed, m->totals.missed);
    AGREE(w.observed, w.observing ? m->totals.runs + m->failed_setups : 0);
    if (model_has(m, ENDING))
        return;
    size_t visited = 0;
    AGREE(takt_each(w.pool, count_entry, &visited), TAKT_OK);
    AGREE(visited, model_live(m, NULL, true));
    AGREE(counts.pending, visited);
    AGREE(counts.done + counts.failed + counts.cancelled, m->task_count - visited);
}

static uint64_t trial(int seed, bool verbose) {
    static const takt_ns units[] = {2, TAKT_US, 20 * TAKT_US, TAKT_MS, TAKT_SECOND, TAKT_HOUR};
    w = (world){.seed = seed, .verbose = verbose, .random = (uint64_t)seed, .horizon = UNSET};
    w.random *= UINT64_C(0x9e3779b97f4a7c15);
    _mark_point("TAKT_SEED", seed); /* what Check prints after a crash */
    w.unit = units[below(COUNT(units))];
    w.model.max_tasks = one_in(4) ? 2 + below(10) : 0;
    takt_config config = {.driver = TAKT_VIRTUAL,
                          .stall_after = TAKT_FOREVER,
                          .max_tasks = w.model.max_tasks,
                          .on_event = on_event};
    AGREE(takt_create(&config, &w.pool), TAKT_OK);
    w.observing = one_in(3);
    if (w.observing)
        AGREE(takt_add_observer(w.pool, observe, NULL, NULL), TAKT_OK);
    for (unsigned rounds = 1 + below(60); rounds > 0; rounds--) {
        while (!one_in(4))
            random_call(NULL);
        drive();
        take_stock();
    }
    trace("destroy");
    model_shutdown(&w.model, TAKT_KEEP_DUE);
    w.horizon = TAKT_FOREVER;
    AGREE(takt_destroy(w.pool), TAKT_OK);
    AGREE(model_live(&w.model, NULL, true), 0);
    check_events_were_raised();
    return w.model.totals.runs;
}

static int setting(const char *name, int usual) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

TEST(pool_agrees_with_the_model_on_random_calls) {
    int seed = setting("TAKT_SEED", 0);
    if (seed) {
        trial(seed, true);
        return;
    }
    int trials = setting("TAKT_TRIALS", 5000);
    uint64_t runs = 0;
    for (seed = 1; seed <= trials; seed++)
        runs += trial(seed, false);
    printf("%d trials, %llu runs\n", trials, (unsigned long long)runs);
    ck_assert_uint_gt(runs, (uint64_t)trials);
}

Suite *test_suite(void) {
    return cases_suite("model", NULL, NULL);
}
