/* Included ahead of every product file: makes each atomic operation a place where the simulator
 * may switch threads. It may also switch just after a write, so that plain accesses which follow
 * an unlock race as they would on a real machine. Memory orders are ignored. */
#ifndef SIM_ATOMICS_H
#define SIM_ATOMICS_H

#include <stdatomic.h>

#define TK_SPINS(rounds)          1
#define TK_TUNED(real, simulated) (simulated)

/* A switch point. Fails if `address`, which may be NULL, is in freed memory or a dead frame. */
void sim_point(const volatile void *address, const char *file, int line);

#ifdef __clang__
#define SIM_BUILTIN(name)   __c11_atomic_##name
#define SIM_BUILTIN_N(name) __c11_atomic_##name
#define SIM_CAS(object, expected, desired)                                                         \
    __c11_atomic_compare_exchange_strong(object, expected, desired, __ATOMIC_RELAXED,              \
                                         __ATOMIC_RELAXED)
#else
#define SIM_BUILTIN(name)   __atomic_##name
#define SIM_BUILTIN_N(name) __atomic_##name##_n
#define SIM_CAS(object, expected, desired)                                                         \
    __atomic_compare_exchange_n(object, expected, desired, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
#endif

#define SIM_JOIN(a, b)  a##b
#define SIM_LOCAL(a, b) SIM_JOIN(a, b)

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator. */
/* `object` is evaluated once, after which another thread may run. */
#define SIM_REACH(object, name)                                                                    \
    __extension__({                                                                                \
        __auto_type name = (object);                                                               \
        sim_point(name, __FILE__, __LINE__);                                                       \
        name;                                                                                      \
    })
#define SIM_BEFORE(object) SIM_REACH(object, SIM_LOCAL(sim_object_, __COUNTER__))

#define SIM_LEAVE(operation, name)                                                                 \
    __extension__({                                                                                \
        __auto_type name = (operation);                                                            \
        sim_point(0, __FILE__, __LINE__);                                                          \
        name;                                                                                      \
    })
#define SIM_AFTER(operation) SIM_LEAVE(operation, SIM_LOCAL(sim_result_, __COUNTER__))
/* NOLINTEND(bugprone-macro-parentheses) */

#define SIM_UPDATE(builtin, object, value, order)                                                  \
    SIM_AFTER(((void)(order), builtin(SIM_BEFORE(object), value, __ATOMIC_RELAXED)))

/* <stdatomic.h> may define the short forms with or without the explicit ones, so both go. */
#undef atomic_load_explicit
#undef atomic_store_explicit
#undef atomic_exchange_explicit
#undef atomic_fetch_add_explicit
#undef atomic_fetch_sub_explicit
#undef atomic_fetch_or_explicit
#undef atomic_fetch_and_explicit
#undef atomic_fetch_xor_explicit
#undef atomic_compare_exchange_strong_explicit
#undef atomic_compare_exchange_weak_explicit
#undef atomic_load
#undef atomic_store
#undef atomic_exchange
#undef atomic_fetch_add
#undef atomic_fetch_sub
#undef atomic_fetch_or
#undef atomic_fetch_and
#undef atomic_fetch_xor
#undef atomic_compare_exchange_strong
#undef atomic_compare_exchange_weak

#define atomic_load_explicit(object, order)                                                        \
    ((void)(order), SIM_BUILTIN_N(load)(SIM_BEFORE(object), __ATOMIC_RELAXED))
#define atomic_store_explicit(object, value, order)                                                \
    ((void)(order), SIM_BUILTIN_N(store)(SIM_BEFORE(object), value, __ATOMIC_RELAXED),             \
     sim_point(0, __FILE__, __LINE__))
#define atomic_exchange_explicit(...)  SIM_UPDATE(SIM_BUILTIN_N(exchange), __VA_ARGS__)
#define atomic_fetch_add_explicit(...) SIM_UPDATE(SIM_BUILTIN(fetch_add), __VA_ARGS__)
#define atomic_fetch_sub_explicit(...) SIM_UPDATE(SIM_BUILTIN(fetch_sub), __VA_ARGS__)
#define atomic_fetch_or_explicit(...)  SIM_UPDATE(SIM_BUILTIN(fetch_or), __VA_ARGS__)
#define atomic_fetch_and_explicit(...) SIM_UPDATE(SIM_BUILTIN(fetch_and), __VA_ARGS__)
#define atomic_fetch_xor_explicit(...) SIM_UPDATE(SIM_BUILTIN(fetch_xor), __VA_ARGS__)
#define atomic_compare_exchange_strong_explicit(object, expected, desired, success, failure)       \
    SIM_AFTER(((void)(success), (void)(failure), SIM_CAS(SIM_BEFORE(object), expected, desired)))
#define atomic_compare_exchange_weak_explicit atomic_compare_exchange_strong_explicit

#define atomic_load(object)   atomic_load_explicit(object, 0)
#define atomic_store(...)     atomic_store_explicit(__VA_ARGS__, 0)
#define atomic_exchange(...)  atomic_exchange_explicit(__VA_ARGS__, 0)
#define atomic_fetch_add(...) atomic_fetch_add_explicit(__VA_ARGS__, 0)
#define atomic_fetch_sub(...) atomic_fetch_sub_explicit(__VA_ARGS__, 0)
#define atomic_fetch_or(...)  atomic_fetch_or_explicit(__VA_ARGS__, 0)
#define atomic_fetch_and(...) atomic_fetch_and_explicit(__VA_ARGS__, 0)
#define atomic_fetch_xor(...) atomic_fetch_xor_explicit(__VA_ARGS__, 0)
#define atomic_compare_exchange_strong(...)                                                        \
    atomic_compare_exchange_strong_explicit(__VA_ARGS__, 0, 0)
#define atomic_compare_exchange_weak atomic_compare_exchange_strong

#endif
