/* A pool as the header describes it: an array, and no clock, queue or call into the library. */
#ifndef TAKT_TESTS_MODEL_H
#define TAKT_TESTS_MODEL_H

#include <takt/hooks.h>
#include <takt/takt.h>

#define MODEL_TASKS  96
#define MODEL_GROUPS 6
#define UNSET        (-1)

typedef enum phase {
    IDLE,
    WAITING,
    RUNNING,
    ENDING, /* its on_end has yet to return */
    ENDED
} phase;

typedef struct group {
    takt_id id;
    bool cancelled;
    bool refilled; /* was empty and took a member, which may have ended a wait */
} group;

/* What the run under way has asked for. */
typedef struct wishes {
    takt_ns start, again, arm, arm_earlier;
    uint64_t arm_order, missed;
    bool finish, interrupted;
} wishes;

typedef struct task {
    takt_id id;
    takt_task options; /* a loop's too: paced, with `restart` as `retry` */
    group *group;
    bool is_loop, set_up, never_healthy;
    phase phase;
    bool cancelled, released;
    takt_ns due;
    takt_ns grid; /* the latest due time that was not a retry's or a takt_again's */
    bool off_grid;
    /* The span in which it was armed. Of two ties, one is first only if their spans are apart. */
    uint64_t armed_from, armed_until;
    uint64_t streak, backoffs, runs, failures, missed;
    takt_state state; /* once it is ENDING; TAKT_GONE where the contract leaves it open */
    int error;
    void *value;
    unsigned events, optional_events; /* still to be raised, a bit for each kind */
    uint64_t failure_count;           /* of TAKT_EVENT_FAILED */
    wishes run;
} task;

typedef struct model {
    takt_ns now;
    uint64_t order;
    size_t max_tasks;
    bool closed;
    unsigned keep;
    task tasks[MODEL_TASKS];
    size_t task_count;
    group groups[MODEL_GROUPS];
    size_t group_count;
    takt_counts totals; /* runs, failures and missed */
    uint64_t failed_setups;
} model;

takt_ns later_by(takt_ns time, takt_ns delay);

/* Live tasks: of that group or, for NULL, of the pool. */
size_t model_live(const model *m, const group *of, bool with_daemons);
bool model_has(const model *m, phase wanted);

/* The earliest due time, and whether the contract lets that task be the next to start. */
takt_ns model_next_due(const model *m);
bool model_may_start(const model *m, const task *t);

/* The statuses that scheduling may give, a bit for each. */
unsigned model_admission(const model *m, const group *into);
void model_accept(model *m, task *t);

takt_status model_cancel(task *t);
takt_status model_cancel_group(model *m, group *g);
takt_status model_arm(model *m, task *t, takt_ns due, bool only_earlier);
takt_status model_interrupt(task *t);
void model_shutdown(model *m, unsigned keep);

void model_start(model *m, task *t);
bool model_interrupted(const model *m, const task *t);
takt_status model_sleep(model *m, const task *t, takt_ns time);
void model_return(model *m, task *t, int error, bool from_setup);

#endif
