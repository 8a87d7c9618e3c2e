/* Double-checked locking, with a maker that may fail.
 *
 *   EMPTY  -> MAKING  a caller, or a failed maker on behalf of the first waiter
 *   MAKING -> EMPTY   the maker, when it has failed
 *   MAKING -> MADE    the maker
 *
 * Whoever gets the value may free the once, so the maker can set the shortcut neither before its
 * release nor after it. The first caller to come later does. */
#include "sync/owner.h"
#include "sync/synchronizer.h"

enum {
    ONCE_EMPTY,
    ONCE_MAKING,
    ONCE_MADE
};

typedef struct TK_OVERLAY once_body {
    void *_Atomic shortcut; /* NULL or the value */
    void *value;            /* the maker's while MAKING, constant once MADE */
    tk_owner maker;
    tk_sync sync;
} once_body;

TK_ASSERT_FITS(once_body, takt_once);

typedef struct once_call {
    const once_body *body;
    void *value; /* NULL: it is this caller's turn to make it */
} once_call;

static bool once_take(uint32_t *state, void *arg) {
    once_call *call = arg;
    if (*state == ONCE_MAKING)
        return false;
    if (*state == ONCE_MADE)
        call->value = call->body->value;
    else
        *state = ONCE_MAKING;
    return true;
}

static bool once_give(uint32_t *state, void *value) {
    *state = value ? ONCE_MADE : ONCE_EMPTY;
    return true;
}

/* Out of line, so that takt_once_get needs no stack frame. */
__attribute__((noinline)) static void *once_get_slow(once_body *body, void *(*make)(void *arg),
                                                     void *arg) {
    if (tk_sync_state(&body->sync) == ONCE_MADE) {
        void *value = body->value;
        /* Publishes the value to the acquire load in takt_once_get. */
        atomic_store_explicit(&body->shortcut, value, memory_order_release);
        return value;
    }
    if (tk_owner_is_caller(&body->maker))
        return NULL;
    once_call call = {.body = body};
    tk_sync_acquire(&body->sync, TAKT_SHARED, once_take, &call, NULL, TAKT_FOREVER);
    if (call.value)
        return call.value;

    tk_owner_claim(&body->maker);
    void *value = make ? make(arg) : NULL;
    tk_owner_clear(&body->maker);
    body->value = value;
    tk_sync_release(&body->sync, once_give, value);
    return value;
}

void *takt_once_get(takt_once *once, void *(*make)(void *arg), void *arg) {
    once_body *body = (once_body *)once;
    void *value = atomic_load_explicit(&body->shortcut, memory_order_acquire);
    return TK_LIKELY(value) ? value : once_get_slow(body, make, arg);
}
