/* A POSIX TZ rule such as "CET-1CEST,M3.5.0,M10.5.0/3", with the extensions of RFC 8536. It ends
 * each zone file, and may be the value of TZ. Instants are seconds since the Unix epoch. */
#ifndef TAKT_CALENDAR_RULE_H
#define TAKT_CALENDAR_RULE_H

#include "calendar/phrase.h"

/* Instants from `begin` up to but not including `end`, at which local time is `offset` seconds
 * ahead of UTC. The next stretch may have the same offset. */
typedef struct tk_stretch {
    int64_t begin, end;
    int32_t offset;
} tk_stretch;

/* When in each year the clocks change. */
typedef struct tk_rule_change {
    enum {
        TK_RULE_WEEKDAY,     /* Mm.w.d */
        TK_RULE_COMMON_DAY,  /* Jn: from 1, and 29 February is not counted */
        TK_RULE_ELAPSED_DAYS /* n: from 0 */
    } form;
    int month, week, day;
    int32_t time; /* local seconds from that day's start, up to a week either way */
} tk_rule_change;

typedef struct tk_rule {
    int32_t standard, summer; /* offsets. If they are equal, nothing ever changes */
    tk_rule_change start, end;
} tk_rule;

bool tk_rule_parse(tk_phrase text, tk_rule *rule);
tk_stretch tk_rule_stretch(const tk_rule *rule, int64_t instant);

#endif
