/* The calls that act on tasks and never wait: cancel, arm, interrupt, release and shutdown. */
#include "pool/life.h"

#define CONTROL_GROUP_STEP TK_TUNED(64, 2)

static takt_status control_cancel_group(tk_shard *shard, tk_group *group) {
    if (group->cancelled)
        return TAKT_ENDED;
    group->cancelled = true;
    group->size++; /* keeps it while the lock is dropped */
    takt_status status = TAKT_OK;
    for (unsigned count = 1; group->members; count++) {
        tk_slot slot = TK_OWNER(group->members, tk_detail, link)->slot;
        tk_task *task = tk_shard_task(shard, slot);
        tk_link_remove(group->members);
        if (tk_task_state(task) == TK_RUNNING)
            status = TAKT_BUSY;
        if (tk_task_is_open(task))
            tk_life_cancel(shard, slot, task);
        if (count % CONTROL_GROUP_STEP == 0)
            tk_shard_breathe(shard);
    }
    tk_life_leave_group(shard, group);
    return status;
}

/* Unlocks. This and the next are out of line, so that takt_cancel saves no registers. */
__attribute__((noinline)) static takt_status control_cancel_any(tk_shard *shard, tk_slot slot,
                                                                tk_task *task) {
    takt_status status = TAKT_OK;
    if (TK_LIKELY(task && tk_life_is_plain_timer(task) && !tk_life_end_is_special(shard, task)))
        tk_life_drop(shard, slot, task);
    else if (task && tk_task_is_open(task))
        status = tk_life_cancel(shard, slot, task);
    else if (task && tk_task_state(task) == TK_GROUP)
        status = control_cancel_group(shard, task->group);
    else
        status = TAKT_ENDED;
    if (TK_UNLIKELY(shard->polled))
        tk_shard_retime(shard);
    tk_shard_leave(shard);
    return status;
}

__attribute__((noinline)) static takt_status control_cancel_in_turn(tk_shard *shard, takt_id id) {
    tk_turnstile_lock_slow(&shard->lock);
    return control_cancel_any(shard, tk_id_slot(id), tk_shard_find(shard, id));
}

takt_status takt_cancel(takt_pool *pool, takt_id id) {
    takt_status status = tk_pool_check(pool);
    if (TK_UNLIKELY(status != TAKT_OK))
        return status;
    tk_shard *shard = tk_shard_of(pool, id);
    if (TK_UNLIKELY(!tk_turnstile_try(&shard->lock)))
        return control_cancel_in_turn(shard, id);
    tk_task *task = tk_shard_find(shard, id);
    if (TK_UNLIKELY(!task || task->node.place != TK_PLACE_NURSERY ||
                    !tk_life_is_plain_timer(task) || shard->waiters || !tk_shard_is_calm(shard)))
        return control_cancel_any(shard, tk_id_slot(id), task);
    tk_life_drop(shard, tk_id_slot(id), task);
    tk_shard_leave_calm(shard);
    return TAKT_OK;
}

static takt_status control_check_open(const tk_task *task) {
    if (TK_LIKELY(task && tk_task_is_open(task)))
        return TAKT_OK;
    return task && tk_task_state(task) == TK_GROUP ? TAKT_INVALID : TAKT_ENDED;
}

static void control_arm_running(tk_shard *shard, takt_run *run, takt_ns due, bool if_earlier) {
    if (if_earlier && (due == TAKT_FOREVER || (run->armed != TK_UNSET && run->armed <= due)))
        return;
    run->if_earlier = if_earlier && (run->armed == TK_UNSET || run->if_earlier);
    run->armed = due;
    run->armed_sequence = tk_shard_next_sequence(shard);
    atomic_fetch_or(&run->signals, TK_SIGNAL_ARMED);
}

static inline void control_move(tk_shard *shard, tk_slot slot, tk_task *task, takt_ns due,
                                takt_ns now) {
    tk_task_change(task, TK_OFF_GRID | TK_ON_TABLE, 0);
    bool stays =
        !tk_task_has(task, TK_JITTERED) && tk_queue_put_off(&shard->queue, &task->node, due);
    if (!stays)
        tk_life_unfile(shard, task);
    task->node.sequence = tk_shard_next_sequence(shard);
    if (stays)
        tk_shard_note_due(shard, due, due, now);
    else
        tk_life_place(shard, slot, task, due, now);
    if (TK_UNLIKELY(shard->polled))
        tk_shard_retime(shard);
}

static TK_ALWAYS_INLINE void control_arm_open(tk_shard *shard, tk_slot slot, tk_task *task,
                                              takt_ns due, takt_ns now, bool if_earlier) {
    if (TK_UNLIKELY(tk_task_state(task) == TK_RUNNING))
        control_arm_running(shard, task->run, due, if_earlier);
    else if (!if_earlier || tk_task_state(task) == TK_IDLE || due < tk_task_due(task))
        control_move(shard, slot, task, due, now);
}

static TK_ALWAYS_INLINE takt_status control_arm(takt_pool *pool, takt_id id, takt_ns due,
                                                takt_ns now, bool if_earlier) {
    tk_shard *shard = tk_shard_of(pool, id);
    tk_shard_lock(shard);
    tk_task *task = tk_shard_find(shard, id);
    takt_status status = shard->closed ? TAKT_SHUT_DOWN : control_check_open(task);
    if (TK_LIKELY(status == TAKT_OK))
        control_arm_open(shard, tk_id_slot(id), task, due, now, if_earlier);
    tk_shard_leave(shard);
    return status;
}

takt_status takt_arm(takt_pool *pool, takt_id id, takt_ns delay) {
    takt_status status = tk_pool_check(pool);
    if (TK_UNLIKELY(status != TAKT_OK))
        return status;
    takt_ns now = tk_pool_now(pool);
    return control_arm(pool, id, tk_after(now, delay), now, false);
}

takt_status takt_arm_earlier(takt_pool *pool, takt_id id, takt_ns delay) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return status;
    takt_ns now = tk_pool_now(pool);
    return control_arm(pool, id, tk_after(now, delay), now, true);
}

takt_status takt_arm_at(takt_pool *pool, takt_id id, takt_ns due) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return status;
    return due < 0 ? TAKT_INVALID : control_arm(pool, id, due, -1, false);
}

takt_status takt_debounce(takt_pool *pool, takt_id id, takt_ns quiet, takt_ns longest) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return status;
    takt_ns now = tk_pool_now(pool);
    tk_shard *shard = tk_shard_of(pool, id);
    tk_shard_lock(shard);
    tk_task *task = tk_shard_find(shard, id);
    status = shard->closed ? TAKT_SHUT_DOWN : control_check_open(task);
    if (status == TAKT_OK && !(task->detail && task->detail->rules.reusable))
        status = TAKT_INVALID;
    if (status == TAKT_OK) {
        tk_detail *detail = task->detail;
        if (!detail->in_burst)
            detail->burst_began = now;
        detail->in_burst = true;
        takt_ns due = tk_earlier(tk_after(now, quiet), tk_after(detail->burst_began, longest));
        control_arm_open(shard, tk_id_slot(id), task, due, now, false);
    }
    tk_shard_leave(shard);
    return status;
}

takt_status takt_interrupt(takt_pool *pool, takt_id id) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return status;
    tk_shard *shard = tk_shard_of(pool, id);
    tk_shard_lock(shard);
    tk_task *task = tk_shard_find(shard, id);
    status = control_check_open(task);
    if (status == TAKT_OK && tk_task_state(task) == TK_RUNNING)
        tk_life_interrupt(task, 0);
    tk_shard_unlock(shard);
    return status;
}

takt_status takt_release(takt_pool *pool, takt_id id) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return status;
    tk_shard *shard = tk_shard_of(pool, id);
    tk_shard_lock(shard);
    tk_task *task = tk_shard_find(shard, id);
    if (!task)
        status = TAKT_ENDED;
    else if (tk_task_state(task) == TK_GROUP)
        status = TAKT_INVALID;
    else if (tk_task_state(task) == TK_KEPT)
        tk_life_forget(shard, tk_id_slot(id), task);
    else
        tk_task_change(task, TK_FUTURE, 0);
    tk_shard_unlock(shard);
    return status;
}

typedef struct control_closing {
    unsigned keep;
    takt_ns now;
} control_closing;

/* The mask that would keep the task, or 0 if none would. */
static unsigned control_kept_by(const tk_task *task, takt_ns now) {
    if (tk_task_state(task) == TK_IDLE || tk_task_loop(task))
        return 0;
    if (task->detail && task->detail->rules.periodic)
        return TAKT_KEEP_PERIODIC;
    if (tk_task_state(task) == TK_RUNNING)
        return TAKT_KEEP_DUE;
    if (tk_task_has(task, TK_OFF_GRID))
        return 0;
    return tk_task_due(task) <= now ? TAKT_KEEP_DUE : TAKT_KEEP_DELAYED;
}

static void control_close_task(tk_shard *shard, tk_slot slot, tk_task *task, void *context) {
    const control_closing *closing = context;
    if (!tk_task_is_open(task))
        return;
    unsigned needed = control_kept_by(task, closing->now);
    if (!needed || (closing->keep & needed) != needed) {
        tk_life_cancel(shard, slot, task);
    } else if (needed == TAKT_KEEP_DUE && tk_task_state(task) == TK_WAITING &&
               task->node.due > closing->now) {
        /* It is due but for its jitter, which takt_destroy must not sit out. */
        tk_life_unfile(shard, task);
        tk_life_place_exactly(shard, slot, task, tk_task_due(task), closing->now);
    }
}

takt_status takt_shutdown(takt_pool *pool, unsigned keep) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return status;
    if (keep > (TAKT_KEEP_DELAYED | TAKT_KEEP_PERIODIC) || (keep && !(keep & TAKT_KEEP_DUE)))
        return TAKT_INVALID;
    /* Every shard closes first, so that no cancelled task's on_end can schedule on another. */
    tk_shard *end = pool->shards + pool->shard_count;
    for (tk_shard *shard = pool->shards; shard < end; shard++) {
        tk_shard_lock(shard);
        shard->closed = shard->special = true;
        tk_shard_unlock(shard);
    }
    /* A cancel is final, so masks AND without being stored. */
    control_closing closing = {keep, tk_pool_now(pool)};
    for (tk_shard *shard = pool->shards; shard < end; shard++) {
        tk_shard_lock(shard);
        tk_shard_sweep(shard, control_close_task, &closing);
        if (shard->polled)
            tk_shard_retime(shard);
        tk_shard_unlock(shard);
    }
    return TAKT_OK;
}
