/* Finding zones in the system's tzdata. Both functions give TAKT_INVALID or TAKT_NO_MEMORY with a
 * message; otherwise the caller passes `*zone` to tk_free. */
#ifndef TAKT_CALENDAR_TZDATA_H
#define TAKT_CALENDAR_TZDATA_H

#include "calendar/zone.h"

/* The zone with an IANA name, in any letter case. It never looks outside the zone directory. */
takt_status tk_tzdata_named(tk_phrase name, tk_zone **zone, tk_note *error);

/* The zone that libc would use, except that a TZ which means nothing is an error, not UTC. */
takt_status tk_tzdata_default(tk_zone **zone, tk_note *error);

#endif
