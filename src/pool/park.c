#include "pool/park.h"

#include "pool/pool.h"

enum {
    PARK_WOKEN = 1,
    PARK_ASLEEP = 2, /* a change of the word needs a futex wake */
    PARK_NUDGE = 4   /* the rest counts nudges, so that each one changes the word */
};

takt_ns tk_park_deadline(const takt_run *run, takt_ns timeout) {
    if (timeout == TAKT_FOREVER)
        return TAKT_FOREVER;
    return tk_after(run ? tk_pool_now(run->pool) : tk_clock_now(), timeout);
}

takt_run *tk_park_virtual_run(void) {
    for (const tk_frame *frame = tk_self()->frame; frame; frame = frame->outer) {
        if (!frame->runner || !tk_pool_is_virtual(frame->pool))
            continue;
        /* The driver's run may be the task's own, whose interrupts this wait did not ask for. */
        return &frame->runner->run.pool->bystander;
    }
    return NULL;
}

atomic_uint *tk_unpark_begin(tk_parker *parker) {
    unsigned was = atomic_fetch_or(&parker->word, PARK_WOKEN);
    return (was & (PARK_ASLEEP | PARK_WOKEN)) == PARK_ASLEEP ? &parker->word : NULL;
}

void tk_unpark(tk_parker *parker) {
    atomic_uint *word = tk_unpark_begin(parker);
    if (word)
        tk_futex_wake(word);
}

void tk_park_nudge(takt_run *run) {
    tk_mutex_lock(&run->lock);
    for (tk_parker *parker = run->parked; parker; parker = parker->next)
        if (atomic_fetch_add(&parker->word, PARK_NUDGE) & PARK_ASLEEP)
            tk_futex_wake(&parker->word);
    tk_mutex_unlock(&run->lock);
}

void tk_park_spin(tk_parker *parker, unsigned rounds) {
    while (rounds-- && !(atomic_load_explicit(&parker->word, memory_order_relaxed) & PARK_WOKEN))
        tk_relax();
}

/* False if the deadline has come. */
static bool park_sleep(tk_parker *parker, const takt_run *run, unsigned word, takt_ns deadline) {
    if (run && tk_pool_is_virtual(run->pool)) {
        tk_pool_move_time(run->pool, deadline);
        return false;
    }
    return !atomic_compare_exchange_strong(&parker->word, &word, word | PARK_ASLEEP) ||
           tk_futex_wait(&parker->word, word | PARK_ASLEEP, deadline);
}

static takt_status park_until(tk_parker *parker, takt_run *run, takt_ns deadline) {
    takt_ns limit = run ? tk_earlier(deadline, run->timeout_at) : deadline;
    bool in_time = true;
    for (;;) {
        /* The word is read before the signals: a nudge after that changes it, and ends the sleep.
         */
        unsigned word = atomic_load(&parker->word);
        if (word & PARK_WOKEN) {
            atomic_fetch_and(&parker->word, ~(unsigned)(PARK_WOKEN | PARK_ASLEEP));
            return TAKT_OK;
        }
        if (!in_time && limit < deadline)
            atomic_fetch_or(&run->signals, TK_SIGNAL_INTERRUPTED | TK_SIGNAL_TIMED_OUT);
        if (run && (atomic_load(&run->signals) & TK_SIGNAL_INTERRUPTED))
            return TAKT_INTERRUPTED;
        if (!in_time)
            return TAKT_TIMED_OUT;
        if (run && tk_pool_is_virtual(run->pool) && limit == TAKT_FOREVER)
            return TAKT_DEADLOCK;
        in_time = park_sleep(parker, run, word, limit);
    }
}

takt_status tk_park(tk_parker *parker, takt_run *run, takt_ns deadline) {
    if (!run)
        return park_until(parker, NULL, deadline);
    tk_mutex_lock(&run->lock);
    parker->next = run->parked;
    run->parked = parker;
    tk_mutex_unlock(&run->lock);

    takt_status status = park_until(parker, run, deadline);

    tk_mutex_lock(&run->lock);
    tk_parker **at = &run->parked;
    while (*at != parker)
        at = &(*at)->next;
    *at = parker->next;
    tk_mutex_unlock(&run->lock);
    return status;
}
