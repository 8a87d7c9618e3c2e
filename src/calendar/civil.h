/* Gregorian dates. Days and seconds count from 1970-01-01, and may be negative. */
#ifndef TAKT_CALENDAR_CIVIL_H
#define TAKT_CALENDAR_CIVIL_H

#include <stdbool.h>
#include <stdint.h>

#define TK_CIVIL_HOUR INT64_C(3600)
#define TK_CIVIL_DAY  INT64_C(86400)

typedef struct tk_date {
    int year;  /* from 1 */
    int month; /* 1 to 12 */
    int day;   /* from 1 */
} tk_date;

/* Rounds towards minus infinity. `divisor` is positive. */
static inline int64_t tk_civil_floor(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline bool tk_civil_is_leap(int year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int tk_civil_month_length(int year, int month) {
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return lengths[month - 1] + (month == 2 && tk_civil_is_leap(year));
}

static inline int tk_civil_days(int year, int month, int day) {
    static const uint16_t before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    enum {
        DAYS_FROM_YEAR_1_TO_1970 = 719162
    };
    int past = year - 1;
    int to_year = past * 365 + past / 4 - past / 100 + past / 400 - DAYS_FROM_YEAR_1_TO_1970;
    return to_year + before[month - 1] + (month > 2 && tk_civil_is_leap(year)) + day - 1;
}

static inline int tk_civil_year(int days) {
    /* 400 years have 146,097 days. Counting in such mean years is off by at most one. */
    int year = 1970 + (int)tk_civil_floor((int64_t)days * 400, 146097);
    if (days < tk_civil_days(year, 1, 1))
        return year - 1;
    return days < tk_civil_days(year + 1, 1, 1) ? year : year + 1;
}

static inline tk_date tk_civil_date(int days) {
    int year = tk_civil_year(days);
    int month = (days - tk_civil_days(year, 1, 1)) / 31 + 1; /* right, or one short */
    if (month < 12 && days >= tk_civil_days(year, month + 1, 1))
        month++;
    return (tk_date){year, month, days - tk_civil_days(year, month, 1) + 1};
}

/* Days from `days` to the next `weekday` (0 is Sunday): 0 to 6. Day 0 was a Thursday. */
static inline int tk_civil_until_weekday(int days, int weekday) {
    return ((weekday - 4 - days) % 7 + 7) % 7;
}

#endif
