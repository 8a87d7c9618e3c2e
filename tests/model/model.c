#include "model/model.h"

static takt_ns earlier(takt_ns one, takt_ns other) {
    return one < other ? one : other;
}

takt_ns later_by(takt_ns time, takt_ns delay) {
    return delay < 0 ? time : time + earlier(delay, TAKT_FOREVER - time);
}

size_t model_live(const model *m, const group *of, bool with_daemons) {
    size_t live = 0;
    for (const task *t = m->tasks; t < m->tasks + m->task_count; t++)
        live += t->phase != ENDED && (!of || t->group == of) &&
                (with_daemons || !(t->options.flags & TAKT_DAEMON));
    return live;
}

bool model_has(const model *m, phase wanted) {
    for (const task *t = m->tasks; t < m->tasks + m->task_count; t++)
        if (t->phase == wanted)
            return true;
    return false;
}

takt_ns model_next_due(const model *m) {
    takt_ns next = TAKT_FOREVER;
    for (const task *t = m->tasks; t < m->tasks + m->task_count; t++)
        if (t->phase == WAITING)
            next = earlier(next, t->due);
    return next;
}

bool model_may_start(const model *m, const task *t) {
    for (const task *rival = m->tasks; rival < m->tasks + m->task_count; rival++)
        if (rival->phase == WAITING && rival->due == t->due && rival->armed_until < t->armed_from)
            return false;
    return t->phase == WAITING && t->due == model_next_due(m);
}

static void place(model *m, task *t, takt_ns due, bool off_grid) {
    t->phase = due == TAKT_FOREVER ? IDLE : WAITING;
    t->due = due;
    t->off_grid = off_grid;
    if (!off_grid)
        t->grid = due;
    t->armed_until = ++m->order;
}

static void end(task *t, takt_state state) {
    t->state = state;
    t->phase = t->options.on_end ? ENDING : ENDED;
}

unsigned model_admission(const model *m, const group *into) {
    unsigned refusals = 0;
    if (m->closed)
        refusals |= 1U << TAKT_SHUT_DOWN;
    if (into && into->cancelled)
        refusals |= 1U << TAKT_ENDED;
    if (m->max_tasks && model_live(m, NULL, true) >= m->max_tasks)
        refusals |= 1U << TAKT_FULL;
    return refusals ? refusals : 1U << TAKT_OK;
}

void model_accept(model *m, task *t) {
    if (t->group && model_live(m, t->group, true) == 0)
        t->group->refilled = true;
    takt_ns delay = t->options.delay;
    place(m, t, t->options.flags & TAKT_ABSOLUTE ? delay : later_by(m->now, delay), false);
    t->armed_from = m->order;
    m->task_count++;
}

static bool is_over(const task *t) {
    return t->cancelled || t->phase >= ENDING;
}

takt_status model_cancel(task *t) {
    if (is_over(t))
        return TAKT_ENDED;
    t->cancelled = true;
    if (t->phase == RUNNING)
        return TAKT_BUSY;
    end(t, TAKT_CANCELLED);
    return TAKT_OK;
}

takt_status model_cancel_group(model *m, group *g) {
    if (g->cancelled)
        return TAKT_ENDED;
    g->cancelled = true;
    bool busy = false;
    for (task *t = m->tasks; t < m->tasks + m->task_count; t++) {
        if (t->group == g) {
            model_cancel(t);
            busy |= t->phase == RUNNING;
        }
    }
    return busy ? TAKT_BUSY : TAKT_OK;
}

takt_status model_arm(model *m, task *t, takt_ns due, bool only_earlier) {
    if (m->closed)
        return TAKT_SHUT_DOWN;
    if (is_over(t))
        return TAKT_ENDED;
    if (t->phase != RUNNING) {
        if (!only_earlier || due < t->due) {
            place(m, t, due, false);
            t->armed_from = m->order;
        }
    } else if (only_earlier) {
        t->run.arm_earlier = earlier(t->run.arm_earlier, due);
    } else {
        t->run.arm = due;
        t->run.arm_earlier = TAKT_FOREVER;
        t->run.arm_order = ++m->order;
    }
    return TAKT_OK;
}

takt_status model_interrupt(task *t) {
    if (is_over(t))
        return TAKT_ENDED;
    t->run.interrupted = true; /* the next start clears it */
    return TAKT_OK;
}

static bool is_kept(const model *m, const task *t) {
    if (t->is_loop || t->phase == IDLE)
        return false;
    if (t->options.period)
        return (m->keep & TAKT_KEEP_PERIODIC) == TAKT_KEEP_PERIODIC;
    if (t->phase == WAITING && t->off_grid)
        return false;
    unsigned needed = t->phase == RUNNING || t->due <= m->now ? TAKT_KEEP_DUE : TAKT_KEEP_DELAYED;
    return (m->keep & needed) == needed;
}

void model_shutdown(model *m, unsigned keep) {
    m->keep = m->closed ? m->keep & keep : keep;
    m->closed = true;
    for (task *t = m->tasks; t < m->tasks + m->task_count; t++)
        if (!is_kept(m, t))
            model_cancel(t);
}

void model_start(model *m, task *t) {
    if (t->due > m->now)
        m->now = t->due;
    t->phase = RUNNING;
    t->run = (wishes){.start = m->now,
                      .again = UNSET,
                      .arm = UNSET,
                      .arm_earlier = TAKT_FOREVER,
                      .arm_order = ++m->order};
    takt_ns period = t->options.period;
    if (!period || t->options.repeat != TAKT_FIXED_RATE || t->off_grid || m->now - t->due < period)
        return;
    takt_ns missed = (m->now - t->due) / period;
    t->grid = t->due += missed * period;
    t->run.missed = (uint64_t)missed;
    t->missed += t->run.missed;
    m->totals.missed += t->run.missed;
    t->events ^= 1U << TAKT_EVENT_MISSED; /* it may have been raised already */
}

static takt_ns deadline(const task *t) {
    return t->options.timeout ? t->run.start + t->options.timeout : TAKT_FOREVER;
}

bool model_interrupted(const model *m, const task *t) {
    return t->cancelled || t->run.interrupted || m->now >= deadline(t);
}

takt_status model_sleep(model *m, const task *t, takt_ns time) {
    if (!model_interrupted(m, t))
        m->now = earlier(later_by(m->now, time), deadline(t));
    return model_interrupted(m, t) ? TAKT_INTERRUPTED : TAKT_OK;
}

/* ---- After a run ---------------------------------------------------------------------------- */

typedef struct sequel {
    bool ends, off_grid;
    takt_ns due;
} sequel;

static takt_ns backoff(const task *t) {
    takt_ns wait = t->options.retry.first;
    for (uint64_t k = 1; k < t->backoffs && wait < t->options.retry.max; k++)
        wait *= 2;
    return earlier(wait, t->options.retry.max);
}

static takt_ns next_period(const model *m, const task *t) {
    takt_ns period = t->options.period;
    if (t->options.repeat == TAKT_FIXED_DELAY)
        return m->now + period;
    if (t->options.repeat == TAKT_PACED)
        return t->run.start + period;
    takt_ns next = t->grid + period;
    if (t->off_grid && next < m->now)
        next += (m->now - next + period - 1) / period * period;
    /* A run that began on a grid point has served it. */
    return t->off_grid && next == t->run.start ? next + period : next;
}

/* Retry; on_failure; period; reusable; the end. */
static sequel unarmed_sequel(const model *m, const task *t, bool failed) {
    const takt_task *options = &t->options;
    bool again = t->run.again != UNSET;
    bool endless = t->is_loop && options->on_failure == TAKT_CONTINUE;
    if (failed && (endless || t->backoffs <= options->retry.times))
        return (sequel){.due = later_by(m->now, again ? t->run.again : backoff(t)),
                        .off_grid = true};
    if (failed && options->on_failure == TAKT_STOP)
        return (sequel){.ends = true, .due = TAKT_FOREVER};
    if (again && (options->period || !failed))
        return (sequel){.due = later_by(m->now, t->run.again), .off_grid = true};
    if (options->period)
        return (sequel){.due = next_period(m, t)};
    return (sequel){.ends = !(options->flags & TAKT_REUSABLE), .due = TAKT_FOREVER};
}

static sequel choose_sequel(const model *m, const task *t, bool failed) {
    if ((m->closed && !t->options.period) || t->run.finish)
        return (sequel){.ends = true};
    sequel next = t->run.arm != UNSET ? (sequel){.due = t->run.arm} : unarmed_sequel(m, t, failed);
    return t->run.arm_earlier < next.due ? (sequel){.due = t->run.arm_earlier} : next;
}

static void tally(model *m, task *t, bool failed, bool from_setup) {
    if (m->now >= deadline(t))
        t->events |= 1U << TAKT_EVENT_STALLED;
    t->runs += !from_setup;
    m->totals.runs += !from_setup;
    if (failed) {
        t->events |= 1U << TAKT_EVENT_FAILED;
        t->failure_count = ++t->streak;
        t->backoffs++;
        t->failures++;
        m->totals.failures++;
        m->failed_setups += from_setup;
    } else if (t->error == 0) {
        t->events |= t->streak ? 1U << TAKT_EVENT_RECOVERED : 0;
        t->streak = 0;
        t->backoffs = t->never_healthy ? t->backoffs : 0;
    }
}

static void give_up(const model *m, task *t) {
    const takt_task *options = &t->options;
    bool lasting = options->period || options->flags & TAKT_REUSABLE || options->retry.times;
    /* The contract does not say whether it was the failure that ended it, in these cases. */
    if (t->run.finish || m->closed || !lasting)
        t->optional_events |= lasting || t->runs > 1 ? 1U << TAKT_EVENT_GAVE_UP : 0;
    else
        t->events |= 1U << TAKT_EVENT_GAVE_UP;
}

void model_return(model *m, task *t, int error, bool from_setup) {
    bool failed = error && !(t->cancelled && error == TAKT_INTERRUPTED);
    t->error = error;
    tally(m, t, failed, from_setup);
    sequel next = choose_sequel(m, t, failed);
    if (t->cancelled) {
        end(t, TAKT_CANCELLED);
    } else if (next.ends) {
        if (failed)
            give_up(m, t);
        end(t, failed ? TAKT_FAILED : TAKT_DONE);
    } else if (m->closed && next.due == TAKT_FOREVER) {
        t->optional_events |= 1U << TAKT_EVENT_GAVE_UP;
        end(t, TAKT_GONE);
    } else {
        if (next.off_grid || t->run.arm == next.due)
            t->armed_from = t->run.arm_order;
        place(m, t, next.due, next.off_grid);
    }
}
