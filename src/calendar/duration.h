#ifndef TAKT_CALENDAR_DURATION_H
#define TAKT_CALENDAR_DURATION_H

#include "calendar/phrase.h"

#include <takt/takt.h>

/* Writes a positive duration as takt_duration_parse reads it: "1h30m". */
void tk_duration_write(takt_ns duration, tk_note *text);

#endif
