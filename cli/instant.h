/* Wall-clock instants as ISO 8601 text. */
#ifndef TAKT_CLI_INSTANT_H
#define TAKT_CLI_INSTANT_H

#include <takt/calendar.h>

typedef struct instant_text {
    char text[64];
} instant_text;

/* As 2026-03-29T03:00:00+02:00. A fraction of a second appears only if there is one. */
instant_text instant_format(takt_ns instant, takt_ns offset);

/* Returns NULL, or what is wrong. A text with no offset is read in the zone of `calendar`. */
const char *instant_parse(const char *text, const takt_calendar *calendar, takt_ns *instant);

#endif
