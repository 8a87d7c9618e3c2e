/* What the pool does, held against the model. */
#include "model/world.h"

#include <stdlib.h>
#include <string.h>

/* Past so many runs in a trial, each run is its task's last. */
#define RUN_BUDGET 1500

static int number(const task *t) {
    return (int)(t - w.model.tasks);
}

void check_events_were_raised(void) {
    for (size_t i = 0; i < w.model.task_count; i++)
        AGREE(w.model.tasks[i].events, 0);
}

static void check_start(takt_run *run, task *t) {
    model *m = &w.model;
    trace("task %d starts at %lld", number(t), (long long)takt_now(w.pool));
    HOLDS(!w.in_callback && w.horizon != UNSET);
    HOLDS(model_may_start(m, t));
    HOLDS(t->due <= w.horizon);
    HOLDS(t->due <= m->now || !model_has(m, ENDING));
    AGREE(t->events & ~(1U << TAKT_EVENT_MISSED), 0);
    model_start(m, t);
    AGREE(takt_now(w.pool), m->now);
    AGREE(takt_run_id(run), t->id);
    AGREE(takt_run_due(run), t->due);
    AGREE(takt_run_missed(run), t->run.missed);
}

static void act(takt_run *run, task *t) {
    takt_ns time = some_delay();
    switch (below(12)) {
    case 0:
        trace("again %lld", (long long)time);
        takt_again(run, time);
        t->run.again = later_by(0, time);
        break;
    case 1:
    case 2:
        time = w.unit * (1 + below(6));
        trace("sleep %lld", (long long)time);
        takt_status slept = takt_sleep(run, time);
        AGREE(slept, model_sleep(&w.model, t, time));
        AGREE(takt_now(w.pool), w.model.now);
        break;
    case 3:
        t->value = &w.model.tasks[below(MODEL_TASKS)];
        takt_set_value(run, t->value);
        break;
    default:
        random_call(t);
    }
    AGREE(takt_interrupted(run), model_interrupted(&w.model, t));
}

static int come_back(takt_run *run, task *t, int error, bool from_setup) {
    trace("task %d returns %d", number(t), error);
    model_return(&w.model, t, error, from_setup);
    return error ? takt_fail(run, error, "%d", error) : 0;
}

int on_run(takt_run *run, void *arg) {
    task *t = arg;
    if (!(t->is_loop && t->phase == RUNNING)) { /* else its setup has just succeeded */
        HOLDS(!t->is_loop || (t->set_up && t->error == 0));
        check_start(run, t);
    }
    HOLDS(!takt_interrupted(run));
    w.in_callback = true;
    while (one_in(2))
        act(run, t);
    w.in_callback = false;
    if (one_in(25) || w.model.totals.runs > RUN_BUDGET) {
        trace("finish");
        takt_finish(run);
        t->run.finish = true;
    }
    if (takt_interrupted(run) && one_in(2))
        return come_back(run, t, TAKT_INTERRUPTED, false);
    return come_back(run, t, one_in(3) ? 100 + (int)below(9) : 0, false);
}

int on_setup(takt_run *run, void *arg) {
    task *t = arg;
    HOLDS(!t->set_up);
    check_start(run, t);
    t->set_up = !one_in(4);
    return t->set_up ? 0 : come_back(run, t, 200, true);
}

void on_teardown(void *arg) {
    task *t = arg;
    trace("task %d tears down", number(t));
    HOLDS(!w.in_callback && w.horizon != UNSET);
    HOLDS(t->set_up && (t->error || t->phase == ENDING));
    AGREE(t->events & 1U << TAKT_EVENT_FAILED, 0);
    t->set_up = false;
}

void check_outcome(const task *t, const takt_outcome *outcome) {
    HOLDS(outcome->state >= TAKT_DONE);
    if (t->state != TAKT_GONE)
        AGREE(outcome->state, t->state);
    AGREE(outcome->error, t->error);
    AGREE(strtol(outcome->message, NULL, 10), t->error);
    HOLDS(outcome->value == t->value);
}

void on_end(void *arg, const takt_outcome *outcome) {
    task *t = arg;
    trace("task %d ends", number(t));
    HOLDS(!w.in_callback && w.horizon != UNSET);
    AGREE(t->phase, ENDING);
    AGREE(takt_now(w.pool), w.model.now);
    AGREE(t->events, 0);
    HOLDS(!t->set_up);
    check_outcome(t, outcome);
    w.in_callback = true;
    while (one_in(3))
        random_call(t);
    w.in_callback = false;
    t->phase = ENDED;
}

void on_event(const takt_event *event, void *user) {
    (void)user;
    task *t = w.model.tasks;
    while (t->id != event->id)
        HOLDS(++t < w.model.tasks + w.model.task_count);
    trace("task %d raises %d", number(t), event->kind);
    HOLDS(strcmp(event->name, t->options.name ? t->options.name : "") == 0);
    unsigned bit = 1U << event->kind;
    /* It may come before the run that it belongs to, so the two cancel out in either order. */
    if (event->kind == TAKT_EVENT_MISSED) {
        t->events ^= bit;
        return;
    }
    HOLDS((t->events | t->optional_events) & bit);
    t->events &= ~bit;
    t->optional_events &= ~bit;
    if (event->kind == TAKT_EVENT_FAILED) {
        AGREE(event->error, t->error);
        AGREE(strtol(event->message, NULL, 10), t->error);
        HOLDS(t->never_healthy || event->count == t->failure_count);
    }
}
