/* The calls that schedule a task. */
#include "os/memory.h"
#include "pool/admit.h"
#include "pool/sized.h"
#include "pool/wall.h"

takt_status takt_after(takt_pool *pool, takt_ns delay, takt_fn fn, void *arg, takt_id *id) {
    takt_status status = tk_pool_check(pool);
    if (TK_UNLIKELY(status != TAKT_OK || !fn))
        return tk_admitted(status != TAKT_OK ? status : TAKT_INVALID, id);
    takt_ns now = tk_pool_now(pool);
    tk_plan plan = {.fn = fn, .arg = arg, .now = now, .due = tk_after(now, delay)};
    return tk_admitted(tk_admit(pool, &plan, id), id);
}

takt_status takt_submit(takt_pool *pool, takt_fn fn, void *arg, takt_id *id) {
    return takt_after(pool, 0, fn, arg, id);
}

takt_status takt_every(takt_pool *pool, takt_ns period, takt_fn fn, void *arg, takt_id *id) {
    takt_task task = {.fn = period > 0 ? fn : NULL, .arg = arg, .delay = period, .period = period};
    return takt_schedule(pool, &task, id);
}

static takt_status schedule_task(takt_pool *pool, const takt_task *task,
                                 const takt_timetable *table, takt_id *id) {
    tk_plan plan;
    takt_status status = tk_plan_make(
        &plan, task, table ? &(tk_rules){.timetabled = true, .periodic = table->next} : NULL);
    if (status != TAKT_OK)
        return status;
    if (table) {
        plan.detail->wall = (tk_wall){.timetable = *table, .pending = table->first};
        status = tk_wall_start(pool);
    }
    if (status == TAKT_OK) {
        tk_plan_time(&plan, pool, task);
        status = tk_admit(pool, &plan, id);
    }
    if (status != TAKT_OK)
        tk_free(plan.detail);
    return status;
}

takt_status takt_schedule_sized(takt_pool *pool, const takt_task *task, size_t size, takt_id *id) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return tk_admitted(status, id);
    takt_task own;
    if (TK_UNLIKELY(!task || size != sizeof own)) {
        if (!task || !tk_sized_read(&own, sizeof own, task, size))
            return tk_admitted(TAKT_INVALID, id);
        task = &own;
    }
    return tk_admitted(schedule_task(pool, task, NULL, id), id);
}

takt_status takt_schedule_timetable_sized(takt_pool *pool, const takt_task *task, size_t task_size,
                                          const takt_timetable *timetable, size_t timetable_size,
                                          takt_id *id) {
    takt_status status = tk_pool_check(pool);
    if (status != TAKT_OK)
        return tk_admitted(status, id);
    takt_task own;
    takt_timetable table;
    if (!task || !timetable || !tk_sized_read(&own, sizeof own, task, task_size) ||
        !tk_sized_read(&table, sizeof table, timetable, timetable_size) || own.period ||
        (own.flags & TAKT_ABSOLUTE) || (own.delay > 0 && own.delay != TAKT_FOREVER) ||
        table.first < 0 || table.first == TAKT_FOREVER)
        return tk_admitted(TAKT_INVALID, id);
    return tk_admitted(schedule_task(pool, &own, &table, id), id);
}
