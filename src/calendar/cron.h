/* A cron expression: a set of readings of a clock. It knows nothing of time zones. */
#ifndef TAKT_CALENDAR_CRON_H
#define TAKT_CALENDAR_CRON_H

#include "calendar/phrase.h"

typedef enum tk_cron_field {
    TK_CRON_SECOND,
    TK_CRON_MINUTE,
    TK_CRON_HOUR,
    TK_CRON_DAY,
    TK_CRON_MONTH,
    TK_CRON_WEEKDAY,
    TK_CRON_FIELDS
} tk_cron_field;

typedef struct tk_cron {
    uint64_t values[TK_CRON_FIELDS]; /* bit n: n matches. Sunday is bit 0 */
    bool starred[TK_CRON_FIELDS];    /* the field starts with `*` */
    bool last_day;                   /* the day is `L` */
    bool last_weekday;               /* the weekday is like `5L` */
    int nth_weekday;                 /* the 2 of `mon#2`, or 0 */
} tk_cron;

/* What a field may hold. */
typedef struct tk_cron_range {
    const char *label;
    int first, last;
    const char *const *names; /* of each value from `first`, or NULL */
    const char *expected;
} tk_cron_range;

const tk_cron_range *tk_cron_range_of(tk_cron_field field);

bool tk_cron_parse(tk_phrase expression, tk_cron *cron, tk_note *error);

/* Writes an expression that parses to the same set. */
void tk_cron_write(const tk_cron *cron, tk_note *text);

/* The first matching reading from `reading` on, both in seconds since the clock showed 1970.
 * INT64_MAX if there is none by the end of the last year that a takt_ns reaches. */
int64_t tk_cron_match_from(const tk_cron *cron, int64_t reading);

/* The number of matching readings from `from` up to but not including `to`. */
uint64_t tk_cron_count(const tk_cron *cron, int64_t from, int64_t to);

#endif
