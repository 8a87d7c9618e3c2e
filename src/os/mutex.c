#include "os/mutex.h"

void tk_mutex_lock_slow(tk_mutex *mutex) {
    /* Backing off leaves the holder its cache lines, so that it gets through a batch of calls. */
    for (unsigned pause = TK_SPINS(4); pause <= TK_SPINS(256); pause *= 2) {
        for (unsigned i = 0; i < pause; i++)
            tk_relax();
        if (atomic_load_explicit(&mutex->word, memory_order_relaxed) == TK_MUTEX_FREE &&
            tk_mutex_try(mutex))
            return;
    }
    while (atomic_exchange_explicit(&mutex->word, TK_MUTEX_CONTENDED, memory_order_acquire) !=
           TK_MUTEX_FREE)
        tk_futex_wait(&mutex->word, TK_MUTEX_CONTENDED, TAKT_FOREVER);
}
