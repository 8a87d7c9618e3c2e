/* Accepting a task into a shard. */
#ifndef TK_POOL_ADMIT_H
#define TK_POOL_ADMIT_H

#include "pool/life.h"

#include <string.h>

/* A task whose options have been checked. */
typedef struct tk_plan {
    takt_fn fn;
    void *arg;
    takt_end_fn on_end;
    const char *name; /* TK_NAMED */
    size_t name_size;
    tk_detail *detail;
    takt_ns due, now; /* `now` is as for tk_queue_add */
    unsigned bits;
    takt_id group;
} tk_plan;

/* Checks what tasks and loops have in common, and makes the plan, with a detail if the rules or the
 * name need one. */
takt_status tk_plan_make(tk_plan *plan, const takt_task *task, const tk_rules *rules);
/* Reads the clock, as late as can be. */
void tk_plan_time(tk_plan *plan, const takt_pool *pool, const takt_task *task);

/* These two need the shard's lock. After a refusal nothing has changed. They take no plan, so that
 * the compiler can fold a constant one away. */
takt_status tk_admit_check_special(tk_shard *shard, unsigned bits, takt_id group);
void tk_admit_detail(tk_shard *shard, tk_slot slot, takt_id group, takt_ns due, takt_ns now);

/* Makes a slot that has just been taken the plan's task, which is filed nowhere yet. */
static TK_ALWAYS_INLINE void tk_admit_fill(tk_shard *shard, tk_slot slot, tk_task *task,
                                           const tk_plan *plan, takt_id *id) {
    task->node.sequence = tk_shard_next_sequence(shard);
    task->node.bits = (uint16_t)plan->bits;
    task->fn = plan->fn;
    task->arg = plan->arg;
    task->value = NULL;
    task->detail = plan->detail;
    if (plan->bits & (TK_NAMED | TK_HAS_END)) {
        tk_label *label = tk_shard_label(shard, slot);
        label->on_end = plan->on_end;
        if (plan->bits & TK_NAMED)
            memcpy(label->name, plan->name, plan->name_size);
    }
    shard->accepted[(plan->bits & TK_DAEMON) != 0]++;
    if (TK_LIKELY(id))
        *id = tk_shard_id(shard, slot, task);
}

/* tk_admit, in a shard that the caller has locked. Unlocks. */
static TK_ALWAYS_INLINE takt_status tk_admit_into(tk_shard *shard, const tk_plan *plan,
                                                  takt_id *id) {
    tk_queue *queue = &shard->queue;
    bool labelled = plan->bits & (TK_NAMED | TK_HAS_END);
    if (TK_UNLIKELY(shard->closed || !tk_queue_has_room(queue) || shard->pool->config.max_tasks ||
                    plan->group || (labelled && shard->labels.size < queue->slots.size))) {
        takt_status status = tk_admit_check_special(shard, plan->bits, plan->group);
        if (status != TAKT_OK) {
            tk_shard_unlock(shard);
            return status;
        }
    }
    if (plan->due <= plan->now)
        tk_shard_step_aside(shard);
    tk_slot slot = tk_queue_take_slot(queue);
    tk_task *task = tk_shard_task(shard, slot);
    tk_admit_fill(shard, slot, task, plan, id);
    if (plan->detail)
        tk_admit_detail(shard, slot, plan->group, plan->due, plan->now);
    else
        tk_life_place(shard, slot, task, plan->due, plan->now);
    tk_shard_leave(shard);
    return TAKT_OK;
}

/* The detail is the task's if it is accepted, and still the caller's if not. */
static TK_ALWAYS_INLINE takt_status tk_admit(takt_pool *pool, const tk_plan *plan, takt_id *id) {
    bool for_now = plan->due <= plan->now;
    tk_shard *shard = plan->group ? tk_shard_of(pool, plan->group) : tk_shard_mine(pool, for_now);
    tk_shard_lock(shard);
    return tk_admit_into(shard, plan, id);
}

/* Passes a scheduling call's status on, and clears the id after a refusal. */
static inline takt_status tk_admitted(takt_status status, takt_id *id) {
    if (TK_UNLIKELY(status != TAKT_OK) && id)
        *id = 0;
    return status;
}

#endif
