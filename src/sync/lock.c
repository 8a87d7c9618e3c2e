/* The reentrant lock, whose state is 1 while it is held, and its condition, which is a queue with
 * no state. */
#include "sync/owner.h"
#include "sync/synchronizer.h"
#include "sync/virtual.h"

typedef struct TK_OVERLAY lock_body {
    tk_owner owner;
    uint64_t reentries; /* the lock itself: holds beyond the first */
    tk_sync sync;
} lock_body;

TK_ASSERT_FITS(lock_body, takt_lock);
TK_ASSERT_FITS(tk_sync, takt_cond);

static bool lock_take(uint32_t *held, void *unused) {
    (void)unused;
    if (*held)
        return false;
    *held = 1;
    return true;
}

static bool lock_give(uint32_t *held, void *unused) {
    (void)unused;
    *held = 0;
    return true;
}

void takt_lock_init(takt_lock *lock, takt_fairness fairness) {
    *lock = (takt_lock){{0}};
    tk_sync_init(&((lock_body *)lock)->sync, 0, fairness);
}

__attribute__((noinline)) static takt_status lock_acquire_slow(lock_body *body, takt_run *run,
                                                               takt_ns timeout) {
    if (tk_owner_is_caller(&body->owner)) {
        body->reentries++;
        return TAKT_OK;
    }
    /* With no run and no timeout it never fails, so callers need not check. */
    if (timeout != TAKT_FOREVER)
        run = tk_run_or_virtual(run);
    takt_status status =
        tk_sync_acquire(&body->sync, TAKT_EXCLUSIVE, lock_take, NULL, run, timeout);
    if (status == TAKT_OK)
        tk_owner_claim(&body->owner);
    return status;
}

takt_status takt_lock_acquire(takt_lock *lock, takt_run *run, takt_ns timeout) {
    lock_body *body = (lock_body *)lock;
    if (TK_UNLIKELY(!body))
        return TAKT_INVALID;
    /* Before the look at the owner, which would fetch the cache line a second time, to read. */
    if (TK_UNLIKELY(!tk_sync_swap(&body->sync, 0, 1, memory_order_acquire)))
        return lock_acquire_slow(body, run, timeout);
    tk_owner_claim(&body->owner);
    tk_sync_settle(&body->sync);
    return TAKT_OK;
}

takt_status takt_lock_release(takt_lock *lock) {
    lock_body *body = (lock_body *)lock;
    if (TK_UNLIKELY(!body || !tk_owner_is_caller(&body->owner)))
        return TAKT_INVALID;
    if (TK_UNLIKELY(body->reentries)) {
        body->reentries--;
        return TAKT_OK;
    }
    tk_owner_clear(&body->owner);
    if (TK_UNLIKELY(!tk_sync_swap(&body->sync, 1, 0, memory_order_release)))
        tk_sync_release_slow(&body->sync, lock_give, NULL);
    return TAKT_OK;
}

uint32_t takt_lock_waiters(takt_lock *lock) {
    return tk_sync_waiters(&((lock_body *)lock)->sync);
}

takt_status takt_cond_wait(takt_cond *cond, takt_lock *lock, takt_run *run, takt_ns timeout) {
    lock_body *body = (lock_body *)lock;
    if (!cond || !body || !tk_owner_is_caller(&body->owner))
        return TAKT_INVALID;
    run = tk_run_or_virtual(run);
    takt_ns deadline = tk_park_deadline(run, timeout);
    /* Queued while it has the lock, it misses no signal of the next holder. */
    tk_sync_waiter waiter = {.take = NULL};
    tk_sync_enqueue((tk_sync *)cond, &waiter);
    uint64_t reentries = body->reentries;
    body->reentries = 0;
    takt_lock_release(lock);

    takt_status status = tk_sync_await((tk_sync *)cond, &waiter, run, deadline);

    takt_lock_acquire(lock, NULL, TAKT_FOREVER);
    body->reentries = reentries;
    return status;
}

void takt_cond_signal(takt_cond *cond) {
    tk_sync_admit((tk_sync *)cond, 1);
}

void takt_cond_broadcast(takt_cond *cond) {
    tk_sync_admit((tk_sync *)cond, UINT32_MAX);
}
