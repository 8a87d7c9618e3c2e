/* Sleeping on a word: all that locks and waits need from the platform. */
#ifndef TK_OS_FUTEX_H
#define TK_OS_FUTEX_H

#include <takt/takt.h>

#include <stdatomic.h>

/* Sleeps while *word is `expected`, until a wake or `deadline` on tk_clock_now's clock. It may
 * return for no reason. False only if the deadline has passed. errno is kept. */
bool tk_futex_wait(atomic_uint *word, unsigned expected, takt_ns deadline);

/* Wakes at least one sleeper. It never touches *word, which may have been freed by now. */
void tk_futex_wake(atomic_uint *word);

/* Bounds every spin, so that a simulation can shorten them all. */
#ifndef TK_SPINS
#define TK_SPINS(rounds) (rounds)
#endif

/* One round of a spin: some tens of nanoseconds. */
static inline void tk_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

#endif
