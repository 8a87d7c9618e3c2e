/* The search for a matching reading. It takes a month at a time, as a set of days. */
#include "calendar/civil.h"
#include "calendar/cron.h"

enum {
    CRON_LAST_YEAR = 2262
};

/* The least member of `set` that is at least `from`, or -1. */
static int cron_member_from(uint64_t set, int from) {
    set &= UINT64_MAX << from;
    return set ? __builtin_ctzll(set) : -1;
}

/* The days of a month that the weekday field matches, and perhaps some past its end. */
static uint64_t cron_days_by_weekday(const tk_cron *cron, int year, int month) {
    uint64_t weekdays = cron->values[TK_CRON_WEEKDAY];
    int to_sunday = tk_civil_until_weekday(tk_civil_days(year, month, 1), 0);
    uint64_t week = (weekdays << to_sunday | weekdays >> (7 - to_sunday)) & 0x7f;
    uint64_t days = (week | week << 7 | week << 14 | week << 21 | week << 28) << 1;
    if (cron->last_weekday)
        return days & UINT64_C(0x7f) << (tk_civil_month_length(year, month) - 6);
    if (cron->nth_weekday)
        return days & UINT64_C(0x7f) << (7 * cron->nth_weekday - 6);
    return days;
}

static uint64_t cron_days_of_month(const tk_cron *cron, int year, int month) {
    if (!(cron->values[TK_CRON_MONTH] >> month & 1))
        return 0;
    uint64_t last = UINT64_C(1) << tk_civil_month_length(year, month);
    uint64_t by_day = cron->last_day ? last : cron->values[TK_CRON_DAY];
    uint64_t by_weekday = cron_days_by_weekday(cron, year, month);
    bool both = cron->starred[TK_CRON_DAY] || cron->starred[TK_CRON_WEEKDAY];
    return (both ? by_day & by_weekday : by_day | by_weekday) & (2 * last - 1);
}

/* Moves `days` on to the first day that matches, which may be itself. */
static bool cron_find_day(const tk_cron *cron, int *days) {
    tk_date date = tk_civil_date(*days);
    while (date.year <= CRON_LAST_YEAR) {
        int day = cron_member_from(cron_days_of_month(cron, date.year, date.month), date.day);
        if (day >= 0) {
            *days = tk_civil_days(date.year, date.month, day);
            return true;
        }
        date = (tk_date){date.year + date.month / 12, date.month % 12 + 1, 1};
    }
    return false;
}

/* The first matching second of a day from second `from` on, or -1. */
static int cron_find_time(const tk_cron *cron, int from) {
    /* Each turn ends the search or carries into a larger field, so there are few. */
    for (;;) {
        int hour = cron_member_from(cron->values[TK_CRON_HOUR], from / 3600);
        if (hour < 0)
            return -1;
        int into_hour = from > hour * 3600 ? from - hour * 3600 : 0;
        int minute = cron_member_from(cron->values[TK_CRON_MINUTE], into_hour / 60);
        if (minute < 0) {
            from = (hour + 1) * 3600;
            continue;
        }
        int into_minute = into_hour > minute * 60 ? into_hour - minute * 60 : 0;
        int second = cron_member_from(cron->values[TK_CRON_SECOND], into_minute);
        if (second >= 0)
            return hour * 3600 + minute * 60 + second;
        from = hour * 3600 + (minute + 1) * 60;
    }
}

int64_t tk_cron_match_from(const tk_cron *cron, int64_t reading) {
    int today = (int)tk_civil_floor(reading, TK_CIVIL_DAY);
    int second = cron_find_time(cron, (int)(reading - today * TK_CIVIL_DAY));
    int day = second < 0 ? today + 1 : today;
    if (!cron_find_day(cron, &day))
        return INT64_MAX;
    return day * TK_CIVIL_DAY + (day == today ? second : cron_find_time(cron, 0));
}

static int cron_members_below(uint64_t set, int limit) {
    return __builtin_popcountll(set & ~(UINT64_MAX << limit));
}

/* The number of matching seconds in a day before second `limit`, which may be the day's end. */
static int cron_count_times(const tk_cron *cron, int limit) {
    uint64_t hours = cron->values[TK_CRON_HOUR];
    uint64_t minutes = cron->values[TK_CRON_MINUTE];
    uint64_t seconds = cron->values[TK_CRON_SECOND];
    int hour = limit / 3600;
    int minute = limit / 60 % 60;
    int whole_minutes = cron_members_below(hours, hour) * __builtin_popcountll(minutes);
    int rest = 0;
    if (hours >> hour & 1) {
        whole_minutes += cron_members_below(minutes, minute);
        if (minutes >> minute & 1)
            rest = cron_members_below(seconds, limit % 60);
    }
    return whole_minutes * __builtin_popcountll(seconds) + rest;
}

uint64_t tk_cron_count(const tk_cron *cron, int64_t from, int64_t to) {
    uint64_t count = 0;
    for (int day = (int)tk_civil_floor(from, TK_CIVIL_DAY); from < to; day++) {
        int64_t midnight = day * TK_CIVIL_DAY;
        int64_t end = to < midnight + TK_CIVIL_DAY ? to : midnight + TK_CIVIL_DAY;
        tk_date date = tk_civil_date(day);
        if (cron_days_of_month(cron, date.year, date.month) >> date.day & 1)
            count += (uint64_t)(cron_count_times(cron, (int)(end - midnight)) -
                                cron_count_times(cron, (int)(from - midnight)));
        from = end;
    }
    return count;
}
