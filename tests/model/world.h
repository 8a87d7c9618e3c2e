/* One seeded trial: a virtual pool and the model, which are given the same calls. The pool leads.
 * Each callback asks the model whether it may happen now, and each drive whether more had to. */
#ifndef TAKT_TESTS_WORLD_H
#define TAKT_TESTS_WORLD_H

#include "model/model.h"
#include "support/cases.h"

typedef struct world {
    takt_pool *pool;
    model model;
    int seed;
    bool verbose;
    uint64_t random;
    takt_ns unit;    /* times are small multiples of it, so that ties are common */
    takt_ns horizon; /* of the drive under way; UNSET outside one */
    uint64_t observed;
    bool in_callback, observing;
} world;

extern world w;

unsigned below(unsigned limit);
bool one_in(unsigned times);
takt_ns some_delay(void);

/* Prints a step of a replayed trial. */
void trace(const char *format, ...) TAKT_PRINTF(1, 2);

void agree(int64_t actual, int64_t expected, const char *what, const char *file, int line);
#define AGREE(actual, expected)                                                                    \
    agree((int64_t)(actual), (int64_t)(expected), #actual, __FILE__, __LINE__)
#define HOLDS(condition) AGREE((bool)(condition), true)

/* Any call that a callback may make too. It favours `self`, which may be NULL. */
void random_call(task *self);

void check_outcome(const task *t, const takt_outcome *outcome);
void check_events_were_raised(void);

int on_run(takt_run *run, void *arg);
int on_setup(takt_run *run, void *arg);
void on_teardown(void *arg);
void on_end(void *arg, const takt_outcome *outcome);
void on_event(const takt_event *event, void *user);

#endif
