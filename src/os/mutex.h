/* A lock for short sections. Valid when zeroed, and may be freed as soon as it is unlocked. */
#ifndef TK_OS_MUTEX_H
#define TK_OS_MUTEX_H

#include "os/futex.h"
#include "os/platform.h"

#include <assert.h>

enum {
    TK_MUTEX_FREE,
    TK_MUTEX_HELD,
    TK_MUTEX_CONTENDED /* held, and a thread may sleep on it */
};

typedef struct tk_mutex {
    atomic_uint word;
} tk_mutex;

#define TK_ASSERT_HELD(mutex)                                                                      \
    assert(atomic_load_explicit(&(mutex)->word, memory_order_relaxed) != TK_MUTEX_FREE)

void tk_mutex_lock_slow(tk_mutex *mutex);

static inline bool tk_mutex_try(tk_mutex *mutex) {
    unsigned expected = TK_MUTEX_FREE;
    return atomic_compare_exchange_strong_explicit(&mutex->word, &expected, TK_MUTEX_HELD,
                                                   memory_order_acquire, memory_order_relaxed);
}

static inline void tk_mutex_lock(tk_mutex *mutex) {
    if (TK_UNLIKELY(!tk_mutex_try(mutex)))
        tk_mutex_lock_slow(mutex);
}

static inline void tk_mutex_unlock(tk_mutex *mutex) {
    unsigned was = atomic_exchange_explicit(&mutex->word, TK_MUTEX_FREE, memory_order_release);
    if (TK_UNLIKELY(was == TK_MUTEX_CONTENDED))
        tk_futex_wake(&mutex->word);
}

#endif
