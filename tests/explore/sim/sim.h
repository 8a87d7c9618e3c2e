/* A simulated machine under src/os: one thread runs at a time, a seed decides which, and time is
 * virtual. A scenario needs no locks or atomics for its own state, because threads switch only in
 * the library and in the calls below. */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include <takt/takt.h>

/* ---- One schedule --------------------------------------------------------------------------- */

typedef enum sim_resource {
    SIM_MEMORY, /* allocations, mappings and descriptors */
    SIM_THREADS,
    SIM_RESOURCES
} sim_resource;

typedef struct sim_fault {
    sim_resource resource;
    unsigned nth; /* the library's request that fails, from 1; 0: none */
    bool lasting; /* and so does every later one */
} sim_fault;

typedef struct sim_plan {
    const char *target, *name; /* of make and of the scenario: for the command that replays it */
    void (*scenario)(void);
    uint64_t seed;
    sim_fault fault;
    bool trace;
} sim_plan;

typedef struct sim_result {
    uint64_t hash; /* of the switches: at which step, and to which thread */
    uint64_t steps;
    unsigned threads;
} sim_result;

/* Runs the scenario as the first thread. Every thread must have been joined, and all memory freed,
 * when it returns. Any failure ends the process. */
sim_result sim_run(const sim_plan *plan);

_Noreturn void sim_fail(const char *format, ...) TAKT_PRINTF(1, 2);

#define SIM_CHECK(condition)                                                                       \
    ((condition) ? (void)0 : sim_fail("%s:%d: not true: %s", __FILE__, __LINE__, #condition))

/* A line of the trace. */
void sim_note(const char *format, ...) TAKT_PRINTF(1, 2);

/* The requests that the plan's fault has refused so far. */
unsigned sim_refusals(sim_resource resource);

/* ---- Threads -------------------------------------------------------------------------------- */

typedef struct sim_thread sim_thread;

sim_thread *sim_start(void (*entry)(void *arg), void *arg);
void sim_join(sim_thread *thread);
sim_thread *sim_self(void);

/* Lets another thread run, perhaps. */
void sim_yield(void);

/* A counter that threads can wait on. */
void sim_count(unsigned *counter);
void sim_await(const unsigned *counter, unsigned at_least);

/* A number below `limit`, drawn from the seed. */
unsigned sim_below(unsigned limit);

/* ---- Time ----------------------------------------------------------------------------------- */

takt_ns sim_now(void);
takt_ns sim_wall(void);
void sim_sleep(takt_ns time);
void sim_step_wall(takt_ns by);

/* Whether a thread that could run has been held back while time moved. Until then, computing has
 * taken no time at all. */
bool sim_was_preempted(void);

/* Has `check` called whenever every thread sleeps of its own accord, before time moves on to
 * `until`, which may be TAKT_FOREVER. Whatever should have happened by now and has not is a lost
 * wake. It may call the library, but not block. NULL removes it. */
void sim_on_idle(void (*check)(takt_ns until));

/* ---- The rest of the machine ---------------------------------------------------------------- */

/* Zeroed memory that no fault refuses, and that is checked like the library's. */
void *sim_alloc(size_t size);
void sim_free(void *memory);

/* poll(2) on takt_fd. False if it was not readable by the deadline, or after sim_poll_break. */
bool sim_poll(takt_ns deadline);
void sim_poll_break(void);

/* What the library has written to stderr. */
const char *sim_stderr(void);

#endif
