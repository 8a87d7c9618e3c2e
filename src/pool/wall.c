#include "pool/wall.h"

#include "pool/life.h"

#define WALL_MOST_COUNTED 1000000

takt_ns takt_wall_now(const takt_pool *pool) {
    if (!pool || !tk_pool_is_virtual(pool))
        return tk_clock_wall();
    takt_ns wall;
    if (__builtin_add_overflow(tk_pool_now(pool), atomic_load(&pool->virtual_wall_offset), &wall))
        return TAKT_FOREVER - 1;
    return tk_earlier(wall, TAKT_FOREVER - 1);
}

takt_ns tk_wall_due(const takt_pool *pool, takt_ns wall) {
    if (wall == TAKT_FOREVER)
        return TAKT_FOREVER;
    /* In this order, a stall between the readings makes the result early, which tk_wall_confirm
     * mends. Nothing would mend a late one. */
    takt_ns now = tk_pool_now(pool);
    takt_ns left = wall - takt_wall_now(pool);
    return left < 0 ? tk_later(now + left, 0) : tk_earlier(tk_after(now, left), TAKT_FOREVER - 1);
}

takt_ns takt_run_wall_due(const takt_run *run) {
    if (run->detail && run->detail->rules.timetabled)
        return run->detail->wall.served;
    return takt_wall_now(run->pool) - (tk_pool_now(run->pool) - run->due);
}

static void wall_refile(tk_shard *shard, tk_slot slot, tk_task *task) {
    tk_life_unfile(shard, task);
    tk_life_place(shard, slot, task, tk_wall_due(shard->pool, task->detail->wall.pending), -1);
}

bool tk_wall_confirm(tk_shard *shard, tk_slot slot, tk_task *task) {
    if (takt_wall_now(shard->pool) >= task->detail->wall.pending)
        return true;
    if (tk_pool_now(shard->pool) < TAKT_FOREVER - 1) {
        wall_refile(shard, slot, task);
    } else {
        /* Virtual time has run out, so only a step of the wall clock can bring the firing. */
        tk_life_unfile(shard, task);
        tk_life_place(shard, slot, task, TAKT_FOREVER, -1);
    }
    return false;
}

/* A timetable that does not move on would run its task without end. */
static takt_ns wall_next(const takt_timetable *table, takt_ns after) {
    takt_ns next = table->next ? table->next(table->context, after) : TAKT_FOREVER;
    return next > after ? next : TAKT_FOREVER;
}

static uint64_t wall_count(const takt_timetable *table, takt_ns after, takt_ns until) {
    if (table->count)
        return table->count(table->context, after, until);
    uint64_t count = 0;
    while (count < WALL_MOST_COUNTED && (after = wall_next(table, after)) <= until)
        count++;
    return count;
}

/* The last firing by `until`, given an earlier one. */
static takt_ns wall_latest(const takt_timetable *table, takt_ns known, takt_ns until) {
    while (known < until) {
        takt_ns middle = known + (until - known) / 2;
        takt_ns next = wall_next(table, middle);
        if (next <= until)
            known = next;
        else
            until = middle;
    }
    return known;
}

void tk_wall_before_run(takt_run *run) {
    tk_wall *wall = &run->detail->wall;
    const takt_timetable *table = &wall->timetable;
    takt_ns now = takt_wall_now(run->pool);
    if (!run->on_table) {
        if (!run->off_grid)
            wall->served = now;
        if (!table->next)
            wall->pending = TAKT_FOREVER;
        return;
    }
    now -= run->jitter;
    takt_ns first = wall->served = wall->pending;
    wall->pending = wall_next(table, first);
    if (wall->pending <= now) {
        run->missed = wall_count(table, first, now);
        wall->served = wall_latest(table, wall->pending, now);
        wall->pending = wall_next(table, wall->served);
        run->due = tk_wall_due(run->pool, wall->served);
    }
}

void tk_wall_after_run(takt_run *run) {
    tk_wall *wall = &run->detail->wall;
    if (run->on_table)
        return;
    /* As on a grid: a firing on which the run began has been served; one on which it ended has not.
     */
    takt_ns passed = takt_wall_now(run->pool) - (run->ended > atomic_load(&run->started));
    if (wall->pending <= passed)
        wall->pending = wall_next(&wall->timetable, passed);
}

static void wall_follow_task(tk_shard *shard, tk_slot slot, tk_task *task, void *unused) {
    (void)unused;
    if (tk_task_state(task) <= TK_WAITING && tk_task_has(task, TK_ON_TABLE))
        wall_refile(shard, slot, task);
}

static void wall_follow(takt_pool *pool) {
    for (tk_shard *shard = pool->shards; shard < pool->shards + pool->shard_count; shard++) {
        tk_shard_lock(shard);
        tk_shard_sweep(shard, wall_follow_task, NULL);
        if (shard->polled)
            tk_shard_retime(shard);
        tk_shard_unlock(shard);
    }
}

takt_status takt_set_wall(takt_pool *pool, takt_ns wall) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return status;
    if (wall < 0 || !tk_pool_is_virtual(pool))
        return TAKT_INVALID;
    atomic_store(&pool->virtual_wall_offset, wall - tk_pool_now(pool));
    wall_follow(pool);
    return TAKT_OK;
}

static void *wall_main(void *arg) {
    takt_pool *pool = arg;
    tk_thread_set_name("takt-clock");
    while (tk_steps_wait(pool->steps))
        wall_follow(pool);
    return NULL;
}

static takt_status wall_start_thread(takt_pool *pool) {
    pool->steps = tk_steps_open();
    if (!pool->steps)
        return TAKT_NO_MEMORY;
    if (tk_thread_start(&pool->steps_thread, 0, wall_main, pool) == 0)
        return TAKT_OK;
    tk_steps_close(pool->steps);
    pool->steps = NULL;
    return TAKT_NO_THREAD;
}

takt_status tk_wall_start(takt_pool *pool) {
    if (tk_pool_is_virtual(pool))
        return TAKT_OK;
    tk_mutex_lock(&pool->roster.lock);
    takt_status status = pool->steps ? TAKT_OK : wall_start_thread(pool);
    tk_mutex_unlock(&pool->roster.lock);
    return status;
}

void tk_wall_stop(takt_pool *pool) {
    if (!pool->steps)
        return;
    tk_steps_stop(pool->steps);
    tk_thread_join(&pool->steps_thread);
    tk_steps_close(pool->steps);
}
