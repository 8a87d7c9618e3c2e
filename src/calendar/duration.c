#include "calendar/duration.h"

#include <takt/calendar.h>

#include <inttypes.h>

static const struct duration_unit {
    takt_ns length;
    const char *names[3]; /* the symbol, then words that may also end in s */
} duration_units[] = {
    {24 * TAKT_HOUR, {"d", "day", "day"}},    {TAKT_HOUR, {"h", "hr", "hour"}},
    {TAKT_MINUTE, {"m", "min", "minute"}},    {TAKT_SECOND, {"s", "sec", "second"}},
    {TAKT_MS, {"ms", "msec", "millisecond"}}, {TAKT_US, {"us", "usec", "microsecond"}},
    {1, {"ns", "nsec", "nanosecond"}},
};

#define DURATION_UNITS (sizeof duration_units / sizeof *duration_units)

/* The length of the unit called `word`, or 0. */
static takt_ns duration_unit_named(tk_phrase word) {
    for (size_t unit = 0; unit < DURATION_UNITS; unit++)
        for (size_t name = 0; name < 3; name++) {
            tk_phrase rest = word;
            if (tk_phrase_take(&rest, duration_units[unit].names[name]) &&
                (rest.at == rest.end || (name > 0 && tk_phrase_is(rest, "s"))))
                return duration_units[unit].length;
        }
    return 0;
}

/* What the digits after a decimal point come to, rounded down. */
static takt_ns duration_fraction(tk_phrase digits, takt_ns unit) {
    takt_ns part = 0;
    while (digits.end > digits.at)
        part = (part + (*--digits.end - '0') * unit) / 10;
    return part;
}

/* Adds one number with its unit to `total`, or says what is wrong. `unit` is the last one seen. */
static const char *duration_take_term(tk_phrase *text, takt_ns *unit, takt_ns *total) {
    int64_t whole = tk_phrase_take_number(text);
    tk_phrase decimals = {text->at, text->at};
    if (tk_phrase_take(text, ".")) {
        decimals.at = text->at;
        whole = tk_phrase_take_number(text) < 0 ? -1 : whole < 0 ? 0 : whole;
        decimals.end = text->at;
    }
    tk_phrase_skip_blanks(text);
    tk_phrase word = tk_phrase_take_letters(text);
    tk_phrase_skip_blanks(text);

    takt_ns previous = *unit;
    *unit = duration_unit_named(word);
    if (whole < 0 || *unit == 0)
        return "expected numbers with a unit (d, h, m, s, ms, us or ns), as in 90s or 1h30m";
    if (tk_phrase_length(word) == 1 && *word.at == 'M' && previous != TAKT_HOUR)
        return "M could mean months; write m for minutes";
    if (*unit >= previous)
        return "expected each unit once, from the largest to the smallest";
    takt_ns fraction = duration_fraction(decimals, *unit);
    takt_ns room = TAKT_FOREVER - 1 - *total - fraction;
    if (room < 0 || whole > room / *unit)
        return "expected at most 292 years";
    *total += whole * *unit + fraction;
    return NULL;
}

takt_status takt_duration_parse(const char *text, takt_ns *duration, char *error,
                                size_t error_size) {
    tk_note note = tk_note_on(error, error_size);
    if (!text || !duration) {
        tk_note_add(&note, "the text or the place for the duration is NULL");
        return TAKT_INVALID;
    }
    tk_phrase rest = tk_phrase_trim(tk_phrase_of(text));
    takt_ns unit = TAKT_FOREVER;
    takt_ns total = 0;
    do {
        const char *cause = duration_take_term(&rest, &unit, &total);
        if (cause) {
            tk_note_blame(&note, "duration", tk_phrase_of(text), cause);
            return TAKT_INVALID;
        }
    } while (rest.at < rest.end);
    *duration = total;
    return TAKT_OK;
}

void tk_duration_write(takt_ns duration, tk_note *text) {
    for (size_t i = 0; i < DURATION_UNITS; i++) {
        const struct duration_unit *unit = &duration_units[i];
        if (duration >= unit->length)
            tk_note_add(text, "%" PRId64 "%s", duration / unit->length, unit->names[0]);
        duration %= unit->length;
    }
}
