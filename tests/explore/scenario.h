/* The list of scenarios, and the options that the programs which run them share. */
#ifndef EXPLORE_SCENARIO_H
#define EXPLORE_SCENARIO_H

#include "sim/sim.h"

/* `SCENARIO(name) { ... }` in any file of scenarios/ adds one. It takes all its chance from
 * sim_below, and resets any static state, so that a seed replays it alone. */
#define SCENARIO(name)                                                                             \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        scenario_add(#name, name);                                                                 \
    }                                                                                              \
    static void name(void)

/* One of its arguments, which are times. */
#define ANY_TIME(...)                                                                              \
    ((const takt_ns[]){                                                                            \
        __VA_ARGS__})[sim_below(sizeof((const takt_ns[]){__VA_ARGS__}) / sizeof(takt_ns))]

#define SCENARIO_LIMIT 128

void scenario_add(const char *name, void (*run)(void));

typedef struct scenario_batch {
    sim_plan plans[SCENARIO_LIMIT]; /* one for each chosen scenario, with the first seed */
    unsigned count;
    uint64_t length; /* 1 with a trace */
} scenario_batch;

/* Reads `LENGTH SEED [SCENARIO [trace]]`, or exits. `target` is what make calls the program. */
void scenario_choose(scenario_batch *batch, const char *target, int argc, char **argv);

#endif
