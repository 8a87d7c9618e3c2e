/* What statistics and the trace cost a run, and what a report costs a large pool. */
#include "workloads/measure.h"

#include <takt/observe.h>

#include <stdio.h>
#include <stdlib.h>

#define ROUNDS     7
#define RUNS       250000 /* of each worker's task */
#define LIVE_TASKS 1000000

struct mode {
    const char *name;
    bool stats, trace, stopped;
};

static const struct mode modes[] = {
    {.name = "off"},
    {.name = "statistics", .stats = true},
    {.name = "trace", .trace = true},
    {.name = "both", .stats = true, .trace = true},
    {.name = "trace, stopped", .trace = true, .stopped = true},
};

struct countdown {
    _Alignas(CACHE_LINE) int left;
};

static void check(takt_status status) {
    require(status == TAKT_OK, takt_strerror(status));
}

static int run_again(takt_run *run, void *arg) {
    if (--((struct countdown *)arg)->left > 0)
        takt_again(run, 0);
    return 0;
}

/* CPU nanoseconds for one run of an empty task. All tasks share a name, which is the worst case. */
static double time_runs(const struct mode *mode, unsigned workers) {
    takt_pool *pool;
    check(takt_create(&(takt_config){.threads = workers}, &pool));
    if (mode->stats)
        check(takt_stats_start(pool));
    if (mode->trace)
        check(takt_trace_start(pool, 0));
    if (mode->stopped)
        check(takt_trace_stop(pool));
    struct countdown countdowns[WORKERS];
    struct stopwatch started = stopwatch_start();
    for (unsigned i = 0; i < workers; i++) {
        countdowns[i].left = RUNS;
        takt_task task = {.name = "sample-memory", .fn = run_again, .arg = &countdowns[i]};
        check(takt_schedule(pool, &task, NULL));
    }
    check(takt_await(pool, TAKT_FOREVER));
    struct stopwatch spent = stopwatch_stop(started);
    check(takt_destroy(pool));
    return (double)spent.cpu / RUNS / workers;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_run_costs(unsigned workers) {
    double samples[COUNT_OF(modes)][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < COUNT_OF(modes); i++)
            samples[i][round] = time_runs(&modes[i], workers);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        qsort(samples[i], ROUNDS, sizeof(double), ascending);
        double median = samples[i][ROUNDS / 2];
        printf("%-16s %7u %12.0f %+9.0f\n", modes[i].name, workers, median,
               median - samples[0][ROUNDS / 2]);
    }
}

static void print_dump_cost(void) {
    takt_pool *pool;
    check(takt_create(NULL, &pool));
    takt_task task = {.name = "connection", .fn = run_again, .delay = TAKT_HOUR};
    for (int i = 0; i < LIVE_TASKS; i++)
        check(takt_schedule(pool, &task, NULL));
    FILE *nowhere = fopen("/dev/null", "w");
    require(nowhere != NULL, "cannot open /dev/null");
    struct stopwatch started = stopwatch_start();
    check(takt_dump(pool, nowhere));
    printf("a dump of %d live tasks: %.0f ms of CPU\n", LIVE_TASKS,
           (double)stopwatch_stop(started).cpu / MS);
    fclose(nowhere);
    check(takt_destroy(pool));
}

int main(void) {
    printf("%-16s %7s %12s %9s\n", "observing", "workers", "CPU ns a run", "over off");
    print_run_costs(1);
    print_run_costs(WORKERS);
    print_dump_cost();
    return EXIT_SUCCESS;
}
