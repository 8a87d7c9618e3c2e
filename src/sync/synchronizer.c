/* The synchronizer's queue.
 *
 * All work on it lies between sync_enter, which takes the guard and freezes the word, and
 * sync_leave, which publishes the new word, unlocks, and only then wakes. So nothing races with
 * that work but a waiter whose time is up or whose run is interrupted. Its fate settles that:
 *
 *   WAITING -> CHOSEN   the guard's holder. Exactly one unpark follows, and the waiter stays for it
 *   WAITING -> LEAVING  the waiter, without the guard. It then comes for the guard, to unlink
 *   CHOSEN  -> WAITING  the waiter, under the guard, when it was woken to compete and lost
 *
 * Whoever is released may free the object, so three parties have to be gone by then:
 *
 * - The releaser. Its last touch is the swap of the word or the unlock of the guard. Waiters are
 *   woken after that, and a newcomer waits for the unlock in tk_sync_settle.
 * - Others released with it. The releaser acquires for them and unlinks them; they only wake.
 * - A waiter that would have been released, but was LEAVING. The releaser evicts it, which makes it
 *   a straggler. While there is one, the word stays frozen, nobody is woken, and all who leave the
 *   guard sleep on their own stacks. The last straggler to come through wakes them all.
 *
 * No other lock is taken under the guard. */
#include "sync/synchronizer.h"

#include "sync/virtual.h"

enum {
    SYNC_WAITING,
    SYNC_CHOSEN,
    SYNC_LEAVING
};

/* How often a waiter may lose to newcomers before a release acquires for it. That idles the object
 * until the waiter runs, so it must be rare. */
#define SYNC_CHANCES TK_TUNED(16, 2)

/* In rounds of tk_relax. Each spin lasts about as long as a sleep and a wake would. */
#define SYNC_FIRST_PAUSE 128
#define SYNC_LAST_PAUSE  512
#define SYNC_LINGER      2
#define SYNC_QUEUED_SPIN 256

/* ---- Under the guard ------------------------------------------------------------------------ */

static void sync_enter(tk_sync *sync) {
    tk_mutex_lock(&sync->guard);
    /* Pairs with the release in tk_sync_release. */
    sync->state =
        (uint32_t)atomic_fetch_or_explicit(&sync->word, TK_SYNC_FROZEN, memory_order_acquire);
}

static void sync_wake_later(tk_sync *sync, tk_sync_waiter *waiter) {
    waiter->next_to_wake = NULL;
    *(sync->to_wake ? &sync->last_to_wake->next_to_wake : &sync->to_wake) = waiter;
    sync->last_to_wake = waiter;
}

static void sync_leave_after_stragglers(tk_sync *sync) {
    tk_sync_waiter self = {.take = NULL};
    sync_wake_later(sync, &self);
    tk_mutex_unlock(&sync->guard);
    tk_park(&self.parker, NULL, TAKT_FOREVER);
}

static void sync_leave(tk_sync *sync) {
    uint64_t word = sync->state;
    if (sync->first && !sync->competing)
        word |= TK_SYNC_QUEUED;
    if (sync->stragglers)
        word |= TK_SYNC_FROZEN;
    /* Pairs with the acquires in tk_sync_try. */
    atomic_store_explicit(&sync->word, word, memory_order_release);
    if (sync->stragglers) {
        sync_leave_after_stragglers(sync);
        return;
    }
    tk_sync_waiter *waiter = sync->to_wake;
    sync->to_wake = NULL;
    tk_mutex_unlock(&sync->guard);
    while (waiter) {
        tk_sync_waiter *next = waiter->next_to_wake;
        tk_unpark(&waiter->parker);
        waiter = next;
    }
}

static void sync_link(tk_sync *sync, tk_sync_waiter *waiter) {
    TK_ASSERT_HELD(&sync->guard);
    waiter->previous = sync->last;
    *(sync->last ? &sync->last->next : &sync->first) = waiter;
    sync->last = waiter;
    atomic_store_explicit(&sync->waiters, tk_sync_waiters(sync) + 1, memory_order_release);
}

static void sync_unlink(tk_sync *sync, tk_sync_waiter *waiter) {
    TK_ASSERT_HELD(&sync->guard);
    *(waiter->previous ? &waiter->previous->next : &sync->first) = waiter->next;
    *(waiter->next ? &waiter->next->previous : &sync->last) = waiter->previous;
    atomic_store_explicit(&sync->waiters, tk_sync_waiters(sync) - 1, memory_order_release);
}

/* It publishes nothing: the guard or the unpark that follows does. */
static bool sync_decide(tk_sync_waiter *waiter, unsigned fate) {
    unsigned expected = SYNC_WAITING;
    return atomic_compare_exchange_strong_explicit(&waiter->fate, &expected, fate,
                                                   memory_order_relaxed, memory_order_relaxed);
}

/* Lets the first waiter through, or has it compete, or evicts it. True if it was let through. */
static bool sync_choose_first(tk_sync *sync) {
    tk_sync_waiter *waiter = sync->first;
    if (!sync_decide(waiter, SYNC_CHOSEN)) {
        sync_unlink(sync, waiter);
        waiter->evicted = true;
        sync->stragglers++;
        return false;
    }
    sync_wake_later(sync, waiter);
    sync->competing = waiter->chances > 0;
    if (!sync->competing)
        sync_unlink(sync, waiter);
    return !sync->competing;
}

/* Restores the invariant: the first waiter is competing, or its rule refuses the state. */
static void sync_dispatch(tk_sync *sync) {
    while (sync->first && sync->first->take && !sync->competing) {
        uint32_t state = sync->state;
        if (!sync->first->take(&state, sync->first->arg))
            return;
        if (sync_choose_first(sync))
            sync->state = state;
    }
}

static bool sync_apply(tk_sync *sync, takt_sync_rule rule, void *arg) {
    uint32_t state = sync->state;
    if (!rule(&state, arg))
        return false;
    sync->state = state;
    return true;
}

/* A stream of shared newcomers would keep an exclusive waiter out for ever. */
static bool sync_may_go_first(const tk_sync *sync, takt_sync_mode mode) {
    if (!sync->first)
        return true;
    return !sync->fair && (mode == TAKT_EXCLUSIVE || sync->first->mode == TAKT_SHARED);
}

/* ---- Waiting -------------------------------------------------------------------------------- */

static void sync_pause(unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++)
        tk_relax();
}

/* Backing off leaves the holder its cache line, so that it gets through a batch of sections. The
 * winner lingers, so that a rival who comes straight back is refused and backs off in its turn.
 * Otherwise the two can pass the line to and fro for long without ever meeting, at half the speed.
 */
static bool sync_spin(tk_sync *sync, const tk_sync_waiter *waiter) {
    for (unsigned pause = TK_SPINS(SYNC_FIRST_PAUSE); pause <= TK_SPINS(SYNC_LAST_PAUSE);
         pause *= 2) {
        sync_pause(pause);
        if (tk_sync_try(sync, waiter->mode, waiter->take, waiter->arg)) {
            sync_pause(TK_SPINS(SYNC_LINGER));
            return true;
        }
    }
    return false;
}

/* The first waiter's attempt, once woken. Until it ends, others stay on their fast paths. */
static bool sync_compete(tk_sync *sync, tk_sync_waiter *waiter) {
    bool won =
        tk_sync_try(sync, waiter->mode, waiter->take, waiter->arg) || sync_spin(sync, waiter);
    sync_enter(sync);
    sync->competing = false;
    won = won || sync_apply(sync, waiter->take, waiter->arg);
    if (won) {
        sync_unlink(sync, waiter);
        sync_dispatch(sync);
    } else {
        waiter->chances--;
        atomic_store_explicit(&waiter->fate, SYNC_WAITING, memory_order_relaxed);
    }
    sync_leave(sync);
    return won;
}

static void sync_give_up(tk_sync *sync, tk_sync_waiter *waiter) {
    sync_enter(sync);
    if (waiter->evicted)
        sync->stragglers--;
    else
        sync_unlink(sync, waiter);
    /* The next may want less than this one did. */
    sync_dispatch(sync);
    sync_leave(sync);
}

void tk_sync_enqueue(tk_sync *sync, tk_sync_waiter *waiter) {
    sync_enter(sync);
    sync_link(sync, waiter);
    sync_leave(sync);
}

takt_status tk_sync_await(tk_sync *sync, tk_sync_waiter *waiter, takt_run *run, takt_ns deadline) {
    for (;;) {
        takt_status status = tk_park_or_warn(&waiter->parker, run, deadline);
        if (status != TAKT_OK) {
            if (sync_decide(waiter, SYNC_LEAVING)) {
                sync_give_up(sync, waiter);
                return status;
            }
            /* Too late to leave: the unpark is on its way, and needs this stack. */
            tk_park(&waiter->parker, NULL, TAKT_FOREVER);
        }
        if (waiter->chances == 0 || sync_compete(sync, waiter))
            return TAKT_OK;
    }
}

static takt_status sync_try_with_guard(tk_sync *sync, takt_sync_mode mode, takt_sync_rule take,
                                       void *arg, const takt_run *run) {
    sync_enter(sync);
    bool taken = sync_may_go_first(sync, mode) && sync_apply(sync, take, arg);
    sync_leave(sync);
    if (taken)
        return TAKT_OK;
    return run && takt_interrupted(run) ? TAKT_INTERRUPTED : TAKT_TIMED_OUT;
}

takt_status tk_sync_acquire_slow(tk_sync *sync, takt_sync_mode mode, takt_sync_rule take, void *arg,
                                 takt_run *run, takt_ns timeout) {
    if (timeout <= 0)
        return sync_try_with_guard(sync, mode, take, arg, run);
    takt_ns deadline = tk_park_deadline(run, timeout);
    tk_sync_waiter waiter = {.take = take, .arg = arg, .mode = mode};
    bool competes = !sync->fair && mode == TAKT_EXCLUSIVE;
    if (competes) {
        waiter.chances = SYNC_CHANCES;
        if (sync_spin(sync, &waiter))
            return TAKT_OK;
    }

    sync_enter(sync);
    bool is_first = !sync->first;
    bool taken = sync_may_go_first(sync, mode) && sync_apply(sync, take, arg);
    if (!taken)
        sync_link(sync, &waiter);
    sync_leave(sync);
    if (taken)
        return TAKT_OK;
    /* A fair waiter must have its place before it spins, and only the first has much hope. */
    if (is_first && !competes)
        tk_park_spin(&waiter.parker, TK_SPINS(SYNC_QUEUED_SPIN));
    return tk_sync_await(sync, &waiter, run, deadline);
}

/* ---- Releasing and looking ------------------------------------------------------------------ */

bool tk_sync_release_slow(tk_sync *sync, takt_sync_rule give, void *arg) {
    sync_enter(sync);
    bool given = sync_apply(sync, give, arg);
    sync_dispatch(sync);
    sync_leave(sync);
    return given;
}

void tk_sync_admit(tk_sync *sync, uint32_t count) {
    uint64_t word = atomic_load_explicit(&sync->word, memory_order_acquire);
    if (!(word & (TK_SYNC_FROZEN | TK_SYNC_QUEUED))) {
        tk_sync_settle(sync);
        return;
    }
    sync_enter(sync);
    while (count > 0 && sync->first)
        if (sync_choose_first(sync))
            count--;
    sync_leave(sync);
}

void tk_sync_settle_slow(tk_sync *sync) {
    sync_enter(sync);
    sync_leave(sync);
}

uint32_t tk_sync_state(tk_sync *sync) {
    uint64_t word = atomic_load_explicit(&sync->word, memory_order_acquire);
    if (word & TK_SYNC_FROZEN)
        tk_sync_settle_slow(sync);
    else
        tk_sync_settle(sync);
    return (uint32_t)word;
}

void tk_sync_init(tk_sync *sync, uint32_t state, takt_fairness fairness) {
    *sync = (tk_sync){.word = state, .fair = fairness != TAKT_UNFAIR};
}
