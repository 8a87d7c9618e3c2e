/* takt's lock and once beside those of pthreads and, if it is installed, nsync.
 *
 * Each figure is the median of ROUNDS short rounds, and each ratio the median of the ratios within
 * a round. The work runs on threads of its own, since glibc leaves out its atomic instructions
 * while a process has only one. */
#include "workloads/measure.h"

#include <takt/load.h>
#include <takt/sync.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef HAVE_NSYNC
#include <nsync.h>
#endif

#define ROUNDS       9
#define ROUND_TIME   (50 * MS)
#define BATCH        256 /* operations between looks at the clock */
#define MOST_THREADS 8

/* What a lock guards shares its cache line, as it would in a user's struct. */
static struct {
    _Alignas(CACHE_LINE) uint64_t sections;
    union {
        takt_lock lock;
        pthread_mutex_t mutex;
#ifdef HAVE_NSYNC
        nsync_mu mu;
#endif
    };
} guarded;

/* Steps of arithmetic between one section and the next. Constant during a round. */
static unsigned work_between;

static inline void work(void) {
    uint64_t state = 1;
    for (unsigned i = 0; i < work_between; i++) {
        random_below(&state, 1);
        __asm__ volatile("" : "+r"(state));
    }
}

static void prepare_unfair(void) {
    takt_lock_init(&guarded.lock, TAKT_UNFAIR);
}

static void prepare_fair(void) {
    takt_lock_init(&guarded.lock, TAKT_FAIR);
}

static void batch_of_takt_lock(void) {
    for (int i = 0; i < BATCH; i++) {
        takt_lock_acquire(&guarded.lock, NULL, TAKT_FOREVER);
        guarded.sections++;
        takt_lock_release(&guarded.lock);
        work();
    }
}

static void prepare_mutex(void) {
    guarded.mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void batch_of_mutex(void) {
    for (int i = 0; i < BATCH; i++) {
        pthread_mutex_lock(&guarded.mutex);
        guarded.sections++;
        pthread_mutex_unlock(&guarded.mutex);
        work();
    }
}

static void set_up(void) {
}

static void *make(void *arg) {
    return arg;
}

static void batch_of_takt_once(void) {
    static takt_once once;
    for (int i = 0; i < BATCH; i++)
        takt_once_get(&once, make, &once);
}

static void batch_of_pthread_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    for (int i = 0; i < BATCH; i++)
        pthread_once(&once, set_up);
}

#ifdef HAVE_NSYNC
static void prepare_mu(void) {
    nsync_mu_init(&guarded.mu);
}

static void batch_of_mu(void) {
    for (int i = 0; i < BATCH; i++) {
        nsync_mu_lock(&guarded.mu);
        guarded.sections++;
        nsync_mu_unlock(&guarded.mu);
        work();
    }
}

static void batch_of_nsync_once(void) {
    static nsync_once once = NSYNC_ONCE_INIT;
    for (int i = 0; i < BATCH; i++)
        nsync_run_once(&once, set_up);
}
#endif

struct entrant {
    const char *name;
    void (*batch)(void);
    void (*prepare)(void); /* NULL: it is not a lock */
    bool has_target;
};

/* The first of each is the baseline. */
static const struct entrant locks[] = {
    {"pthread_mutex", batch_of_mutex, prepare_mutex, false},
#ifdef HAVE_NSYNC
    {"nsync_mu", batch_of_mu, prepare_mu, false},
#endif
    {"takt_lock, fair", batch_of_takt_lock, prepare_fair, false},
    {"takt_lock, unfair", batch_of_takt_lock, prepare_unfair, true},
};

static const struct entrant onces[] = {
    {"pthread_once", batch_of_pthread_once, NULL, false},
#ifdef HAVE_NSYNC
    {"nsync_run_once", batch_of_nsync_once, NULL, false},
#endif
    {"takt_once_get", batch_of_takt_once, NULL, true},
};

struct round {
    const struct entrant *entrant;
    unsigned threads;
    atomic_uint joined, pinned;
    _Atomic int64_t began; /* 0 until every thread is running */
    uint64_t operations[MOST_THREADS];
};

/* Left to itself, the kernel may keep a short round's threads on one CPU, where none contends. */
static void pin_to_cpu(unsigned place) {
    cpu_set_t allowed, chosen;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "cannot read the CPU affinity");
    unsigned to_skip = place % (unsigned)CPU_COUNT(&allowed);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &allowed) || to_skip-- > 0)
        cpu++;
    CPU_ZERO(&chosen);
    CPU_SET(cpu, &chosen);
    require(sched_setaffinity(0, sizeof chosen, &chosen) == 0, "cannot pin a thread");
}

static int take_part(void *arg) {
    struct round *round = arg;
    unsigned place = atomic_fetch_add(&round->joined, 1);
    pin_to_cpu(place);
    if (atomic_fetch_add(&round->pinned, 1) + 1 == round->threads)
        atomic_store(&round->began, now());
    /* Otherwise the first to be scheduled would count operations that nobody contended. */
    while (!atomic_load(&round->began))
        sched_yield();
    uint64_t operations = 0;
    for (int64_t end = atomic_load(&round->began) + ROUND_TIME; now() < end; operations += BATCH)
        round->entrant->batch();
    round->operations[place] = operations;
    return 0;
}

/* Of one entrant, round by round. */
struct samples {
    double cost[ROUNDS];                /* wall nanoseconds for each operation of any thread */
    double ratio[ROUNDS];               /* to the baseline's cost */
    double least[ROUNDS], most[ROUNDS]; /* a thread's share of the operations */
};

static void play(const struct entrant *entrant, unsigned threads, struct samples *samples,
                 size_t number) {
    struct round round = {.entrant = entrant, .threads = threads};
    guarded.sections = 0;
    if (entrant->prepare)
        entrant->prepare();
    takt_load_report load;
    require(takt_load(threads, 1, take_part, &round, &load) == TAKT_OK, "cannot start the threads");
    int64_t elapsed = now() - atomic_load(&round.began);

    uint64_t all = 0, least = UINT64_MAX, most = 0;
    for (unsigned i = 0; i < threads; i++) {
        all += round.operations[i];
        least = round.operations[i] < least ? round.operations[i] : least;
        most = round.operations[i] > most ? round.operations[i] : most;
    }
    require(all > 0, "no thread ran during a round");
    require(!entrant->prepare || guarded.sections == all, "a lock let two threads in");
    samples->cost[number] = (double)elapsed / (double)all;
    samples->least[number] = 100 * (double)least / (double)all;
    samples->most[number] = 100 * (double)most / (double)all;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, by_value);
    return values[ROUNDS / 2];
}

static void print_row(const struct entrant *entrant, unsigned threads, struct samples *samples,
                      double target) {
    double ratio = median(samples->ratio);
    printf("  %-18s %8.1f ns %7.2fx", entrant->name, median(samples->cost), ratio);
    if (threads > 1)
        printf("   a thread's share %4.1f%% to %4.1f%%", median(samples->least),
               median(samples->most));
    if (entrant->has_target && target > 0)
        printf("   at most %.1fx: %s", target, ratio <= target ? "met" : "MISSED");
    printf("\n");
}

static void compare(const char *title, const struct entrant *entrants, size_t count,
                    unsigned threads, double target) {
    struct samples *samples = allocate(count, sizeof *samples);
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (round + turn) % count;
            play(&entrants[i], threads, &samples[i], round);
        }
        for (size_t i = 0; i < count; i++)
            samples[i].ratio[round] = samples[i].cost[round] / samples[0].cost[round];
    }
    printf("%s\n", title);
    for (size_t i = 0; i < count; i++)
        print_row(&entrants[i], threads, &samples[i], target);
    free(samples);
}

int main(void) {
    compare("Lock and unlock, uncontended", locks, COUNT_OF(locks), 1, 1.2);
    compare("Lock and unlock, 2 threads contending", locks, COUNT_OF(locks), 2, 1.0);
    compare("Lock and unlock, 8 threads contending", locks, COUNT_OF(locks), MOST_THREADS, 1.0);
    /* A lock could win those by keeping its waiters away for long, which this would show. */
    work_between = 100;
    compare("Lock, unlock and 100 multiplications, 2 threads", locks, COUNT_OF(locks), 2, 0);
    compare("Once, when it is set", onces, COUNT_OF(onces), 1, 1.0);
#ifndef HAVE_NSYNC
    printf("Skipped, because it is not installed: nsync\n");
#endif
    return 0;
}
