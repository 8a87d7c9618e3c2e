/* Calendars as timetables. Following the wall clock is the pool's work. */
#include <takt/calendar.h>
#include <takt/hooks.h>

static takt_ns calendar_task_next(void *calendar, takt_ns after) {
    return takt_calendar_next(calendar, after);
}

static uint64_t calendar_task_count(void *calendar, takt_ns after, takt_ns until) {
    return takt_calendar_count(calendar, after, until);
}

static void calendar_task_release(void *calendar) {
    takt_calendar_release(calendar);
}

static takt_status calendar_task_refuse(takt_status status, takt_id *id) {
    if (id)
        *id = 0;
    return status;
}

takt_status takt_schedule_calendar_sized(takt_pool *pool, takt_calendar *calendar,
                                         const takt_task *task, size_t size, takt_id *id) {
    if (!calendar)
        return calendar_task_refuse(TAKT_INVALID, id);
    takt_timetable timetable = {.context = takt_calendar_retain(calendar),
                                .next = calendar_task_next,
                                .count = calendar_task_count,
                                .release = calendar_task_release,
                                .first = takt_calendar_next(calendar, takt_wall_now(pool))};
    takt_status status =
        takt_schedule_timetable_sized(pool, task, size, &timetable, sizeof timetable, id);
    if (status != TAKT_OK)
        takt_calendar_release(calendar);
    return status;
}

takt_status takt_schedule_aligned_sized(takt_pool *pool, takt_ns period, const takt_task *task,
                                        size_t size, takt_id *id) {
    takt_calendar *calendar = NULL;
    takt_status status = takt_calendar_every(period, &calendar);
    if (status != TAKT_OK)
        return calendar_task_refuse(status, id);
    status = takt_schedule_calendar_sized(pool, calendar, task, size, id);
    takt_calendar_release(calendar);
    return status;
}

takt_status takt_schedule_at_sized(takt_pool *pool, takt_ns instant, const takt_task *task,
                                   size_t size, takt_id *id) {
    takt_timetable timetable = {.first = instant};
    return takt_schedule_timetable_sized(pool, task, size, &timetable, sizeof timetable, id);
}
