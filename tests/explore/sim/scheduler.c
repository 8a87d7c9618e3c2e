/* Decides which thread runs, and moves time.
 *
 * Each schedule draws a strategy from its seed. Time moves only when no thread can run; but in half
 * of the schedules a thread may be preempted for a while, which lets timeouts fall anywhere in its
 * code. Only when nobody is preempted is the machine idle, and late work the library's fault. */
#include "sim/atomics.h"

#include "sim/scheduler.h"

#include "os/clock.h"
#include "sim/fiber.h"
#include "sim/heap.h"
#include "sim/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define STEP_LIMIT  2000000
#define AMBUSH_RING 32 /* one source line in this many is an ambush */

typedef enum strategy {
    UNIFORM,  /* any thread, at every step */
    STICKY,   /* any thread, for a random stretch */
    PRIORITY, /* the highest, which drops to the lowest at a few random steps, as in PCT */
    AMBUSH    /* likewise, but it drops at chosen source lines, however rarely they run */
} strategy;

struct sim_thread {
    void (*entry)(void *arg);
    void *arg;
    tk_local local;
    const volatile void *channel; /* what it sleeps on; NULL once woken */
    takt_ns deadline;
    int64_t priority;
    bool fickle;
    unsigned ended;
    const char *file; /* its last switch point */
    int line;
    char name[TK_THREAD_NAME_SIZE];
};

typedef uint32_t thread_set;

static sim_thread threads[FIBER_LIMIT];

static struct machine {
    sim_thread *current;
    uint64_t steps, next_decision, next_demotion;
    int ambush; /* the lines, modulo AMBUSH_RING; -1: none */
    thread_set taken, runnable, sleeping, preempted;
    takt_ns now, booted;
    uint64_t random, hash;
    strategy strategy;
    unsigned stretch;                   /* the most steps between decisions */
    unsigned preempt_odds, fickle_odds; /* one decision in so many; 0: never */
    int64_t lowest_priority;
    unsigned started;
    bool was_preempted, checking;
    void (*on_idle)(takt_ns until);
} machine;

/* Takes the first thread out of the set; NULL if it is empty. */
static sim_thread *pop(thread_set *set) {
    if (!*set)
        return NULL;
    sim_thread *first = &threads[__builtin_ctz(*set)];
    *set &= *set - 1;
    return first;
}

static unsigned number(const sim_thread *t) {
    return (unsigned)(t - threads);
}

static thread_set only(const sim_thread *t) {
    return (thread_set)1 << number(t);
}

/* ---- Chance --------------------------------------------------------------------------------- */

/* The finalizer of SplitMix64. */
static uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

unsigned sim_below(unsigned limit) {
    machine.random += UINT64_C(0x9e3779b97f4a7c15);
    return (unsigned)((scramble(machine.random) >> 32) * limit >> 32);
}

static bool one_in(unsigned odds) {
    return odds && sim_below(odds) == 0;
}

static sim_thread *any_of(thread_set set) {
    if (set & (set - 1))
        for (unsigned skip = sim_below((unsigned)__builtin_popcount(set)); skip > 0; skip--)
            set &= set - 1;
    return &threads[__builtin_ctz(set)];
}

static void draw_strategy(void) {
    static const strategy mix[] = {UNIFORM,  STICKY,   STICKY, STICKY,
                                   PRIORITY, PRIORITY, AMBUSH, AMBUSH};
    machine.strategy = mix[sim_below(sizeof mix / sizeof *mix)];
    machine.stretch = machine.strategy == UNIFORM  ? 1
                      : machine.strategy == STICKY ? 8U << sim_below(5)
                                                   : 32U << sim_below(5);
    machine.ambush = machine.strategy == AMBUSH ? (int)sim_below(AMBUSH_RING) : -1;
    /* Scaled, so that each comes a few times in a schedule however often decisions do. */
    unsigned odds = 2 + (64U << sim_below(4)) / machine.stretch;
    machine.preempt_odds = one_in(2) ? odds : 0;
    machine.fickle_odds = one_in(4) ? odds : 0;
}

/* Often just short of a power of two, where a timing wheel carries. */
static takt_ns draw_boot_time(void) {
    takt_ns before = (takt_ns)sim_below(one_in(2) ? 4000000 : 4000000000U);
    return ((takt_ns)1 << (34 + sim_below(16))) - before;
}

/* ---- Time ----------------------------------------------------------------------------------- */

takt_ns sim_now(void) {
    return machine.now;
}

bool sim_was_preempted(void) {
    return machine.was_preempted;
}

void sim_on_idle(void (*check)(takt_ns until)) {
    machine.on_idle = check;
}

static takt_ns next_deadline(void) {
    takt_ns next = TAKT_FOREVER;
    thread_set rest = machine.sleeping & ~machine.runnable;
    for (const sim_thread *t; (t = pop(&rest));)
        next = tk_earlier(next, t->deadline);
    return next;
}

static _Noreturn void fail_stuck(const char *why) {
    thread_set rest = machine.runnable | machine.sleeping;
    for (const sim_thread *t; (t = pop(&rest));)
        fprintf(stderr, "thread %u (%s) is at %s:%d\n", number(t), t->name, t->file, t->line);
    sim_fail("%s", why);
}

static void pass_time(void) {
    takt_ns until = next_deadline();
    if (machine.on_idle && !machine.preempted) {
        machine.checking = true;
        machine.on_idle(until);
        machine.checking = false;
    }
    if (until == TAKT_FOREVER)
        fail_stuck("every thread sleeps for ever");
    machine.now = until;
    if (report_tracing)
        fprintf(stderr, "time %" PRId64 "\n", machine.now - machine.booted);
    /* As in Linux, a sleeper that has timed out can still take a wake until it runs. */
    thread_set rest = machine.sleeping;
    for (const sim_thread *t; (t = pop(&rest));)
        if (t->deadline <= until)
            machine.runnable |= only(t);
}

/* ---- Switching ------------------------------------------------------------------------------ */

static sim_thread *choose(void) {
    if (machine.strategy < PRIORITY) {
        machine.next_decision = machine.steps + 1 + sim_below(machine.stretch);
        return any_of(machine.runnable);
    }
    machine.next_decision = machine.next_demotion;
    thread_set rest = machine.runnable;
    sim_thread *best = pop(&rest);
    for (sim_thread *t; (t = pop(&rest));)
        if (t->priority > best->priority)
            best = t;
    return best;
}

static void reschedule(void) {
    while (!machine.runnable)
        pass_time();
    sim_thread *next = choose();
    if (next == machine.current)
        return;
    machine.hash = scramble(machine.hash + machine.steps * FIBER_LIMIT + number(next));
    machine.current = next;
    fiber_switch(number(next));
}

static void make_runnable(sim_thread *t) {
    t->channel = NULL;
    machine.runnable |= only(t);
    if (machine.strategy >= PRIORITY)
        machine.next_decision = 0;
}

static void preempt(void) {
    static const takt_ns spans[] = {1, 70 * TAKT_US, TAKT_MS, 3 * TAKT_MS, 12 * TAKT_MS};
    takt_ns until = machine.now + spans[sim_below(sizeof spans / sizeof *spans)];
    if (one_in(2))
        until = tk_earlier(until, next_deadline());
    thread_set self = only(machine.current);
    machine.was_preempted = true;
    machine.preempted |= self;
    scheduler_sleep(NULL, until, false);
    machine.preempted &= ~self;
}

static void wake_for_no_reason(void) {
    sim_thread *t = any_of(machine.sleeping);
    if (t->fickle)
        make_runnable(t);
}

static void decide(bool ambushed) {
    if (machine.steps > STEP_LIMIT)
        fail_stuck("the threads run on, and get nowhere");
    if (machine.strategy >= PRIORITY) {
        if (!ambushed && machine.steps < machine.next_demotion) {
            reschedule();
            return;
        }
        machine.current->priority = --machine.lowest_priority;
        machine.next_demotion = machine.steps + 1 + sim_below(machine.stretch);
    }
    if (machine.sleeping && one_in(machine.fickle_odds))
        wake_for_no_reason();
    if (one_in(machine.preempt_odds))
        preempt();
    else
        reschedule();
}

void sim_point(const volatile void *address, const char *file, int line) {
    if (machine.checking)
        return;
    sim_thread *self = machine.current;
    self->file = file;
    self->line = line;
    bool ambushed = (line & (AMBUSH_RING - 1)) == machine.ambush && one_in(3);
    if (++machine.steps >= machine.next_decision || ambushed)
        decide(ambushed);
    if (!address)
        return;
    if (report_tracing)
        fprintf(stderr, "%7" PRIu64 " %u %-12s %s:%d\n", machine.steps, number(self), self->name,
                file, line);
    if (heap_is_freed(address) || fiber_is_dead_frame(address))
        sim_fail("%s:%d touches memory that is no longer live", file, line);
}

void sim_yield(void) {
    sim_point(NULL, __FILE__, __LINE__);
}

/* ---- Sleeping ------------------------------------------------------------------------------- */

bool scheduler_sleep(const volatile void *channel, takt_ns deadline, bool fickle) {
    if (machine.checking)
        fail_stuck("a thread sleeps while it holds a lock of the library");
    if (deadline <= machine.now)
        return false;
    sim_thread *self = machine.current;
    if (report_tracing)
        sim_note("%u %s until %" PRId64, number(self),
                 machine.preempted & only(self) ? "is preempted" : "sleeps",
                 deadline == TAKT_FOREVER ? -1 : deadline - machine.booted);
    self->channel = channel ? channel : self;
    self->deadline = deadline;
    self->fickle = fickle;
    machine.sleeping |= only(self);
    machine.runnable &= ~only(self);
    reschedule();
    machine.sleeping &= ~only(self);
    return self->channel == NULL;
}

static thread_set sleepers_on(const volatile void *channel) {
    thread_set set = 0;
    thread_set rest = machine.sleeping;
    for (const sim_thread *t; (t = pop(&rest));)
        if (t->channel == channel)
            set |= only(t);
    return set;
}

void scheduler_wake_one(const volatile void *channel) {
    thread_set set = sleepers_on(channel);
    if (set)
        make_runnable(any_of(set));
}

void scheduler_wake_all(const volatile void *channel) {
    thread_set rest = sleepers_on(channel);
    for (sim_thread *t; (t = pop(&rest));)
        make_runnable(t);
}

void sim_sleep(takt_ns time) {
    scheduler_sleep(NULL, tk_after(machine.now, time), false);
    sim_yield();
}

void sim_count(unsigned *counter) {
    ++*counter;
    scheduler_wake_all(counter);
}

void sim_await(const unsigned *counter, unsigned at_least) {
    while (*counter < at_least)
        scheduler_sleep(counter, TAKT_FOREVER, false);
}

/* ---- Threads -------------------------------------------------------------------------------- */

sim_thread *sim_self(void) {
    return machine.current;
}

tk_local *scheduler_local(void) {
    static tk_local checker;
    return machine.checking ? &checker : &machine.current->local;
}

void scheduler_set_name(const char *name) {
    size_t length = strlen(name);
    SIM_CHECK(length < TK_THREAD_NAME_SIZE);
    memcpy(machine.current->name, name, length + 1);
}

sim_thread *sim_start(void (*entry)(void *arg), void *arg) {
    if (machine.taken == (thread_set)-1)
        fail_stuck("too many threads");
    sim_thread *t = &threads[__builtin_ctz(~machine.taken)];
    *t = (sim_thread){.entry = entry, .arg = arg, .name = "caller", .file = "its start"};
    t->priority = machine.lowest_priority + sim_below(16);
    machine.taken |= only(t);
    machine.started++;
    make_runnable(t);
    return t;
}

void sim_join(sim_thread *thread) {
    SIM_CHECK(thread && thread != machine.current && machine.taken & only(thread));
    sim_yield();
    sim_await(&thread->ended, 1);
    machine.taken &= ~only(thread);
}

/* A fiber is suspended in here between one thread and the next. */
static void run_threads(void) {
    for (;;) {
        sim_thread *self = machine.current;
        self->entry(self->arg);
        machine.runnable &= ~only(self);
        sim_count(&self->ended);
        if (number(self) == 0)
            fiber_switch(FIBER_HOST);
        else
            reschedule();
    }
}

static void run_first(void *first) {
    (*(void (**)(void))first)();
    if (machine.taken != only(machine.current))
        fail_stuck("a thread was never joined");
}

sim_result scheduler_run(void (*first)(void), uint64_t seed) {
    if (!machine.current)
        fiber_setup(run_threads);
    machine = (struct machine){.random = scramble(seed)};
    draw_strategy();
    machine.now = machine.booted = draw_boot_time();
    machine.current = sim_start(run_first, (void *)&first);
    fiber_switch(0);
    return (sim_result){.hash = machine.hash, .steps = machine.steps, .threads = machine.started};
}
