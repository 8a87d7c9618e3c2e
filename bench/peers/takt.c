/* takt, through its public interface alone, with two workers and otherwise its defaults. */
#include <takt/takt.h>

typedef takt_id peer_timer;
#include "workloads/timers.h"

#include "workloads/periodic.h"
#include "workloads/pool.h"

static takt_config config = {.threads = WORKERS};
static takt_pool *pool;

static inline void must(takt_status status) {
    if (status != TAKT_OK) {
        fail(takt_strerror(status));
    }
}

/* ---- The workloads that the peers run too --------------------------------------------------- */

static void peer_open(void) {
    must(takt_create(&config, &pool));
}

static void peer_prepare(peer_timer *timer) {
    *timer = 0;
}

static int on_timer(takt_run *run, void *due) {
    (void)run;
    timer_fired(due);
    return 0;
}

static inline void peer_start(peer_timer *timer, int64_t delay, int64_t *due) {
    must(takt_after(pool, delay, on_timer, due, timer));
}

static inline void peer_cancel(peer_timer *timer) {
    require(takt_cancel(pool, *timer) == TAKT_OK,
            "a timer was no longer pending: the run must take under 10 s");
}

static inline void peer_put_off(peer_timer *timer, int64_t delay) {
    must(takt_arm(pool, *timer, delay));
}

static int64_t peer_due_in(peer_timer *timer) {
    takt_info info;
    must(takt_inspect(pool, *timer, &info));
    return info.state == TAKT_WAITING ? info.due_in : 0;
}

static void peer_run_until(int64_t time) {
    sleep_until(time);
}

static void peer_drain(size_t goal, int64_t since) {
    tally_await(goal, since);
}

static int on_beat(takt_run *run, void *beat) {
    (void)run;
    beat_ran(beat);
    return 0;
}

/* TAKT_CATCH_UP skips no run, so lateness after a stall is counted in full. */
static void peer_every(struct beat *beat, int64_t period) {
    takt_task task = {.fn = on_beat,
                      .arg = beat,
                      .delay = beat->due,
                      .period = period,
                      .repeat = TAKT_CATCH_UP,
                      .flags = TAKT_ABSOLUTE};
    must(takt_schedule(pool, &task, &beat->timer));
}

static void peer_open_pool(size_t tasks) {
    (void)tasks;
    peer_open();
}

static int on_work(takt_run *run, void *unused) {
    (void)run, (void)unused;
    tally_add();
    return 0;
}

static inline void peer_submit(size_t index) {
    (void)index;
    must(takt_submit(pool, on_work, NULL, NULL));
}

static inline void peer_submit_and_wait(void) {
    takt_id id;
    must(takt_submit(pool, on_work, NULL, &id));
    must(takt_wait(pool, id, TAKT_FOREVER, NULL));
}

static void many_unshared(struct size size) {
    config.flags = TAKT_NO_SHARED_WAKES;
    many(size);
}

/* ---- Churn with a name and an on_end -------------------------------------------------------- */

static void on_end(void *unused, const takt_outcome *outcome) {
    (void)unused;
    require(outcome->state == TAKT_CANCELLED, "a timer fired: the run must take under 10 s");
    tally_add();
}

/* Names differ from task to task, as those of connections would. */
static inline void start_named(peer_timer *timer, int64_t delay, int64_t *due) {
    char name[] = "session-000000";
    for (unsigned digit = 0; digit < 6; digit++) {
        name[8 + digit] = "0123456789abcdef"[(uint64_t)delay >> (10 + 4 * digit) & 15];
    }
    takt_task task = {.fn = on_timer, .arg = due, .name = name, .on_end = on_end, .delay = delay};
    must(takt_schedule(pool, &task, timer));
}

static void replace_oldest_named(struct ring *ring, size_t ops) {
    replace_timers(ring, ops, ring_oldest, start_named);
}

static void churn_named(struct size size) {
    churn_in_style(size, (struct churn_style){1, start_named, replace_oldest_named,
                                              .cancels_are_tallied = true});
}

/* ---- Parallel ------------------------------------------------------------------------------- */

#define PARALLEL_WORK (50 * US)

static int burn(takt_run *run, void *due) {
    (void)run;
    int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + PARALLEL_WORK;
    timer_fired(due);
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
    }
    return 0;
}

/* The time from when the tasks may start until all have ended. With no lead they are for now. */
static double parallel_pass(size_t tasks, int64_t lead) {
    size_t goal = tally_total() + tasks;
    int64_t due = now() + lead;
    takt_task timed = {.fn = burn, .arg = &due, .delay = due, .flags = TAKT_ABSOLUTE};
    for (size_t i = 0; i < tasks; i++) {
        must(lead ? takt_schedule(pool, &timed, NULL) : takt_submit(pool, burn, &due, NULL));
    }
    must(takt_await(pool, TAKT_FOREVER));
    int64_t wall = now() - due;
    require(tally_total() == goal, "the tasks did not run once each");
    return (double)wall;
}

static double parallel_on(unsigned threads, size_t tasks, int64_t lead) {
    config.threads = threads;
    peer_open();
    parallel_pass(tasks / 20, lead);
    double wall = parallel_pass(tasks, lead);
    must(takt_destroy(pool));
    return wall;
}

static void parallel(size_t tasks, int64_t lead) {
    double one = parallel_on(1, tasks, lead);
    double two = parallel_on(2, tasks, lead);
    report("one_worker_ns", one);
    report("two_workers_ns", two);
    report("speedup", one / two);
    report("early", (double)atomic_load(&fired_early));
}

static void parallel_now(struct size size) {
    parallel(size.tasks, 0);
}

static void parallel_due(struct size size) {
    parallel(size.tasks, 10 * MS);
}

/* ---- Worst pause ---------------------------------------------------------------------------- */

/* The tasks fall due in this span after they are scheduled: far enough for the coarse levels of
 * the wheel, so that all of them cascade while the probe runs. */
#define PAUSE_LEAST SECOND
#define PAUSE_MOST  (2 * SECOND)
/* The thread's CPU clock is a system call, so the fill reads it once for so many tasks. */
#define PAUSE_FILL_BATCH 32

struct laps {
    clockid_t clock;
    int64_t last, longest;
};

static inline struct laps laps_start(clockid_t clock) {
    return (struct laps){clock, read_clock(clock), 0};
}

static inline void lap(struct laps *laps) {
    int64_t time = read_clock(laps->clock);
    laps->longest = time - laps->last > laps->longest ? time - laps->last : laps->longest;
    laps->last = time;
}

static void pause_fill(size_t tasks) {
    uint64_t random = 1;
    struct laps cpu = laps_start(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 1; i <= tasks; i++) {
        must(takt_after(pool, random_delay(&random, PAUSE_LEAST, PAUSE_MOST), on_work, NULL, NULL));
        if (i % PAUSE_FILL_BATCH == 0 || i == tasks) {
            lap(&cpu);
        }
    }
    report("fill_pause_ns", (double)cpu.longest);
}

/* Far enough ahead that no probe fires, however long the fill takes. */
static inline void start_probe(peer_timer *timer, int64_t delay, int64_t *due) {
    peer_start(timer, TAKT_HOUR + delay, due);
}

/* The thread that scheduled the tasks goes on to time each cancel and schedule until all ran. */
static void worst_pause(struct size size) {
    peer_open();
    struct ring ring = ring_create(1000, 1);
    ring_fill(&ring, start_probe);
    replace_timers(&ring, 100000, ring_oldest, start_probe);
    pause_fill(size.tasks);

    struct laps cpu = laps_start(CLOCK_THREAD_CPUTIME_ID);
    struct laps wall = laps_start(CLOCK_MONOTONIC);
    int64_t limit = wall.last + 100 * SECOND;
    while (tally_total() < size.tasks) {
        require(wall.last < limit, "some tasks never ran");
        for (size_t i = 0; i < ring.size; i++) {
            peer_cancel(&ring.timers[i]);
            lap(&cpu), lap(&wall);
            start_probe(&ring.timers[i], ring_delay(&ring), NULL);
            lap(&cpu), lap(&wall);
        }
    }
    require(tally_total() == size.tasks, "the tasks did not run once each");
    report("pause_ns", (double)cpu.longest);
    report("wall_pause_ns", (double)wall.longest);
}

/* ---- A loop's step -------------------------------------------------------------------------- */

static __attribute__((noinline)) int step(takt_run *run, void *arg) {
    volatile size_t *left = arg;
    if (--*left == 0 && run) {
        takt_finish(run);
    }
    return 0;
}

static struct stopwatch loop_pass(size_t steps) {
    takt_id id;
    takt_loop loop = {.step = step, .arg = &steps};
    struct stopwatch watch = stopwatch_start();
    must(takt_spawn(pool, &loop, &id));
    must(takt_wait(pool, id, TAKT_FOREVER, NULL));
    watch = stopwatch_stop(watch);
    require(steps == 0, "the loop took the wrong number of steps");
    return watch;
}

static struct stopwatch bare_loop_pass(size_t steps) {
    struct stopwatch watch = stopwatch_start();
    while (steps > 0) {
        step(NULL, &steps);
    }
    return stopwatch_stop(watch);
}

static void loop_step(struct size size) {
    peer_open();
    loop_pass(size.ops / 10 + 1);
    struct stopwatch supervised = loop_pass(size.ops);
    report_cost(supervised, size.ops);
    report("added_ns", (double)(supervised.cpu - bare_loop_pass(size.ops).cpu) / (double)size.ops);
}

int main(int argc, char **argv) {
    static const struct workload workloads[] = {
        TIMER_WORKLOADS,
        THREAD_SAFE_WORKLOADS,
        {"churn-named", churn_named, {1000000, 2000000}},
        POOL_WORKLOADS,
        {"parallel-now", parallel_now, {10000, 1}},
        {"parallel-due", parallel_due, {10000, 1}},
        TICK_WORKLOAD,
        MANY_WORKLOAD,
        {"many-unshared", many_unshared, {100000, 4}},
        {"pause", worst_pause, {10000000, 1}},
        {"loop", loop_step, {1, 2000000}},
    };
    return bench_main(argc, argv, workloads, COUNT_OF(workloads));
}
