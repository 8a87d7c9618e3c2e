#include "instant.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DAY (24 * TAKT_HOUR)

instant_text instant_format(takt_ns instant, takt_ns offset) {
    long fraction = (long)((instant % TAKT_SECOND + TAKT_SECOND) % TAKT_SECOND);
    time_t shown = (time_t)((instant - fraction) / TAKT_SECOND + offset / TAKT_SECOND);
    struct tm parts;
    instant_text result;
    char *at = result.text;
    const char *end = at + sizeof result.text;
    at += strftime(at, sizeof result.text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&shown, &parts));
    if (fraction) {
        int digits = 9;
        for (; fraction % 1000 == 0; digits -= 3)
            fraction /= 1000;
        at += snprintf(at, (size_t)(end - at), ".%0*ld", digits, fraction);
    }
    int seconds = abs((int)(offset / TAKT_SECOND));
    at += snprintf(at, (size_t)(end - at), "%c%02d:%02d", offset < 0 ? '-' : '+', seconds / 3600,
                   seconds / 60 % 60);
    if (seconds % 60) /* local mean time, before a place had a zone */
        (void)snprintf(at, (size_t)(end - at), ":%02d", seconds % 60);
    return result;
}

static bool take_one_of(const char **text, const char *characters) {
    if (!**text || !strchr(characters, **text))
        return false;
    ++*text;
    return true;
}

static void skip_spaces(const char **text) {
    *text += strspn(*text, " \t\r\n");
}

/* Takes exactly `count` digits, after `separator` if that is there. */
static bool take_digits(const char **text, const char *separator, int count, int *value) {
    const char *at = *text;
    take_one_of(&at, separator);
    int number = 0;
    for (int i = 0; i < count; i++, at++) {
        if (!isdigit((unsigned char)*at))
            return false;
        number = number * 10 + (*at - '0');
    }
    *text = at;
    *value = number;
    return true;
}

static takt_ns take_fraction(const char **text) {
    takt_ns fraction = 0;
    if (take_one_of(text, ".,"))
        for (takt_ns unit = TAKT_SECOND / 10; isdigit((unsigned char)**text); ++*text, unit /= 10)
            fraction += (**text - '0') * unit;
    return fraction;
}

/* Takes a date, and a time if there is one, with or without their punctuation. */
static bool take_reading(const char **text, struct tm *parts, takt_ns *fraction) {
    if (!take_digits(text, "", 4, &parts->tm_year) || !take_digits(text, "-", 2, &parts->tm_mon) ||
        !take_digits(text, "-", 2, &parts->tm_mday))
        return false;
    parts->tm_year -= 1900;
    parts->tm_mon -= 1;
    if (!take_digits(text, "Tt ", 2, &parts->tm_hour))
        return true;
    if (take_digits(text, ":", 2, &parts->tm_min) && take_digits(text, ":", 2, &parts->tm_sec))
        *fraction = take_fraction(text);
    return true;
}

static bool take_offset(const char **text, takt_ns *offset) {
    if (strncmp(*text, "UTC", 3) == 0) {
        *text += 3;
        return true;
    }
    if (take_one_of(text, "Zz"))
        return true;
    bool behind = **text == '-';
    int hours = 0;
    int minutes = 0;
    int seconds = 0;
    if (!take_one_of(text, "+-") || !take_digits(text, "", 2, &hours))
        return false;
    if (take_digits(text, ":", 2, &minutes))
        take_digits(text, ":", 2, &seconds);
    *offset =
        (behind ? -1 : 1) * (hours * TAKT_HOUR + minutes * TAKT_MINUTE + seconds * TAKT_SECOND);
    return hours < 24 && minutes < 60 && seconds < 60;
}

/* Finds the offset at which the zone's clocks show `reading`. */
static const char *find_offset(const takt_calendar *calendar, takt_ns reading, takt_ns *offset) {
    takt_ns before = takt_calendar_offset(calendar, reading - DAY);
    takt_ns after = takt_calendar_offset(calendar, reading + DAY);
    bool fits_before = takt_calendar_offset(calendar, reading - before) == before;
    bool fits_after = takt_calendar_offset(calendar, reading - after) == after;
    if (!fits_before && !fits_after)
        return "the zone's clocks skip this time; add an offset, such as +01:00";
    if (fits_before && fits_after && before != after)
        return "the zone's clocks show this time twice; add an offset, such as +01:00";
    *offset = fits_before ? before : after;
    return NULL;
}

const char *instant_parse(const char *text, const takt_calendar *calendar, takt_ns *instant) {
    static const char expected[] = "expected a time in ISO 8601, such as 2026-03-29T01:00:00+01:00";
    struct tm typed = {0};
    takt_ns fraction = 0;
    takt_ns offset = 0;
    skip_spaces(&text);
    if (!take_reading(&text, &typed, &fraction))
        return expected;
    skip_spaces(&text);
    bool local = *text == '\0';
    if (!local && !take_offset(&text, &offset))
        return expected;
    skip_spaces(&text);
    if (*text)
        return expected;
    if (typed.tm_year < 1678 - 1900 || typed.tm_year > 2261 - 1900)
        return "expected a year from 1678 to 2261";

    /* timegm carries what is out of range into the next field, which gives it away. */
    struct tm carried = typed;
    time_t seconds = timegm(&carried);
    if (carried.tm_mon != typed.tm_mon || carried.tm_mday != typed.tm_mday ||
        carried.tm_hour != typed.tm_hour || carried.tm_min != typed.tm_min)
        return "there is no such date or time";
    takt_ns reading = seconds * TAKT_SECOND + fraction;
    const char *cause = local ? find_offset(calendar, reading, &offset) : NULL;
    if (!cause)
        *instant = reading - offset;
    return cause;
}
