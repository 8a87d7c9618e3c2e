#include "pool/row.h"

#include "pool/life.h"

#define ROW_MOST  TK_TUNED(31, 3) /* runs after the first */
#define ROW_TIMED TK_TUNED(8, 2)  /* one run in so many reads the exact clock */
/* A row's start is some milliseconds old at most, which must not pass for a stall. */
#define ROW_LEAST_STALL TK_TUNED(TAKT_SECOND, 5 * TAKT_MS)
#define ROW_TIME        (100 * TAKT_US)

void tk_row_allow(takt_run *run) {
    const takt_config *config = &run->pool->config;
    run->may_row = !run->on_end && !run->is_ending && !config->before_run && !config->after_run &&
                   config->stall_after >= ROW_LEAST_STALL;
    if (run->may_row)
        run->coarse = tk_clock_coarse();
}

/* The body has done nothing that needs attention, and has not been long about it. */
static bool row_body_was_uneventful(const takt_run *run, int error) {
    const takt_pool *pool = run->pool;
    return !error && run->again == TK_UNSET && pool->forks == tk_process_forks &&
           !atomic_load_explicit(&pool->observers, memory_order_relaxed) &&
           !atomic_load_explicit(&pool->idle.surplus, memory_order_relaxed) &&
           tk_clock_coarse() == run->coarse;
}

/* The coarse clock sees one long run. Many middling ones would keep other shards waiting. */
static bool row_has_room(const takt_run *run, takt_ns started) {
    return run->followers < ROW_MOST &&
           ((run->followers + 1) % ROW_TIMED || tk_clock_now() - started < ROW_TIME);
}

/* Nor has anybody else done anything to the run. Needs the shard's lock. */
static bool row_run_was_left_alone(const takt_run *run) {
    return !(atomic_load_explicit(&run->signals, memory_order_relaxed) | run->pins | run->stalled);
}

static bool row_may_join(const tk_task *task) {
    return (task->node.bits & ~(TK_NAMED | TK_DAEMON | TK_WAITED)) == TK_WAITING && !task->detail;
}

/* Ends the run's task, and begins the given one. */
static void row_pass_on(takt_run *run, tk_shard *shard, tk_slot slot, tk_task *task) {
    tk_task *done = run->task;
    shard->runs++;
    run->outcome.message[0] = '\0';
    tk_life_finish(shard, run->slot, done, &run->outcome, run->in_turn);

    run->in_turn = tk_ready_is_in_lane(&task->node);
    tk_shard_take_first(shard, task);
    tk_task_change(task, TK_STATE_MASK, TK_RUNNING | TK_ATTACHED);
    run->outcome.value = task->value;
    task->run = run;
    run->slot = slot;
    run->task = task;
    run->name = tk_shard_name(shard, slot, task);
    run->due = task->node.due;
    run->finish = false;
    run->attachment_count = 0;
    atomic_store_explicit(&run->id, tk_shard_id(shard, slot, task), memory_order_relaxed);
}

int tk_row_go_on(takt_run *run, int error) {
    tk_shard *shard = run->shard;
    takt_ns started = atomic_load_explicit(&run->started, memory_order_relaxed);
    run->may_row = false;
    run->outcome.state = TAKT_DONE;
    run->outcome.error = 0;
    while (row_has_room(run, started) && row_body_was_uneventful(run, error)) {
        tk_shard_lock(shard);
        tk_slot slot = tk_queue_first(&shard->queue, started);
        tk_task *task = tk_shard_task(shard, slot);
        if (!slot || !row_may_join(task) || !row_run_was_left_alone(run)) {
            tk_shard_unlock(shard);
            break;
        }
        row_pass_on(run, shard, slot, task);
        /* It shows those who keep out that the worker is getting on. */
        atomic_store_explicit(&shard->quick_at, started + ++run->followers, memory_order_relaxed);
        tk_shard_unlock(shard);
        error = task->fn(run, task->arg);
    }
    return error;
}
