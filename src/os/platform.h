/* Chooses the back end, and names what the compiler offers beyond C11. */
#ifndef TK_OS_PLATFORM_H
#define TK_OS_PLATFORM_H

/* TAKT_PORTABLE builds posix.c on Linux too. */
#if defined(__linux__) && !defined(TAKT_PORTABLE)
#define TK_LINUX 1
#else
#define TK_LINUX 0
#endif

/* A size or threshold. A simulation takes the second value, which makes rare paths common. */
#ifndef TK_TUNED
#define TK_TUNED(real, simulated) (real)
#endif

/* How many times slower the build runs, so that a sanitizer too sees the paths for quick jobs. */
#ifndef TK_SLOWDOWN
#define TK_SLOWDOWN 1
#endif

#define TK_CACHE_LINE 64

/* Starts to fetch a line that is about to be written. On x86 the builtin asks only to read it,
 * and taking it from another core then needs a second round trip. */
static inline void tk_prefetch_to_write(const void *address) {
#ifdef __x86_64__
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#define TK_LIKELY(x)   __builtin_expect(!!(x), 1)
#define TK_UNLIKELY(x) __builtin_expect(!!(x), 0)
/* For the few functions of the schedule and cancel path that constant arguments shrink. */
#define TK_ALWAYS_INLINE inline __attribute__((always_inline))

#endif
