/* The workloads on thread pools: submit and round trip.
 * A peer includes this, and defines the functions declared here. Its tasks call tally_add. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include "workloads/measure.h"
#include "workloads/tally.h"

#include <stdlib.h>

/* At most `tasks` are outstanding at once, each with an index below that. */
static void peer_open_pool(size_t tasks);
static inline void peer_submit(size_t index);
static inline void peer_submit_and_wait(void);
#ifndef BENCH_TIMERS_H
static void peer_drain(size_t goal, int64_t since);
#endif

static inline struct stopwatch submit_pass(size_t tasks) {
    size_t goal = tally_total() + tasks;
    struct stopwatch watch = stopwatch_start();
    for (size_t i = 0; i < tasks; i++) {
        peer_submit(i);
    }
    peer_drain(goal, watch.wall);
    watch = stopwatch_stop(watch);
    require(tally_total() == goal, "the tasks did not run once each");
    return watch;
}

static inline void submit(struct size size) {
    peer_open_pool(size.tasks);
    submit_pass(size.tasks);
    report_cost(submit_pass(size.tasks), size.tasks);
}

static inline struct stopwatch round_trip_pass(float *samples, size_t trips) {
    size_t goal = tally_total();
    struct stopwatch watch = stopwatch_start();
    for (size_t i = 0; i < trips; i++) {
        int64_t began = now();
        peer_submit_and_wait();
        samples[i] = (float)(now() - began);
        require(tally_total() == ++goal, "a wait ended before its task had run");
    }
    return stopwatch_stop(watch);
}

static inline void round_trip(struct size size) {
    float *samples = allocate(size.ops, sizeof *samples);
    peer_open_pool(1);
    round_trip_pass(samples, size.ops);
    report_cost(round_trip_pass(samples, size.ops), size.ops);
    report_samples(samples, size.ops);
    free(samples);
}

/* clang-format off */
#define POOL_WORKLOADS {"submit", submit, {1000000, 1}}, {"round-trip", round_trip, {1, 5000}}
/* clang-format on */

#endif
