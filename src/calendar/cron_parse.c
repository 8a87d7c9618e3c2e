#include "calendar/cron.h"

#include <takt/calendar.h>

static const char *const cron_month_names[] = {"january",   "february", "march",    "april",
                                               "may",       "june",     "july",     "august",
                                               "september", "october",  "november", "december"};
static const char *const cron_weekday_names[] = {"sunday",   "monday", "tuesday", "wednesday",
                                                 "thursday", "friday", "saturday"};

const tk_cron_range *tk_cron_range_of(tk_cron_field field) {
    static const tk_cron_range ranges[TK_CRON_FIELDS] = {
        {"second", 0, 59, NULL, "expected a number from 0 to 59"},
        {"minute", 0, 59, NULL, "expected a number from 0 to 59"},
        {"hour", 0, 23, NULL, "expected a number from 0 to 23"},
        {"day", 1, 31, NULL, "expected a number from 1 to 31"},
        {"month", 1, 12, cron_month_names, "expected a number from 1 to 12 or a name, jan to dec"},
        {"weekday", 0, 6, cron_weekday_names,
         "expected a number from 0 to 7 or a name, sun to sat"},
    };
    return &ranges[field];
}

/* The state of reading one field. */
typedef struct cron_reader {
    tk_cron_field field;
    const tk_cron_range *range;
    tk_phrase text, rest;
    bool saw_number; /* as a value; a step does not count */
    tk_note *error;
} cron_reader;

static bool cron_refuse(const cron_reader *reader, const char *cause) {
    tk_note_add(reader->error, "%s ", reader->range->label);
    tk_note_blame(reader->error, "field", reader->text, cause);
    return false;
}

/* Names the syntax of another dialect that the field seems to use, if any. */
static const char *cron_foreign_syntax(const cron_reader *reader) {
    tk_phrase rest = reader->text;
    bool day = reader->field == TK_CRON_DAY;
    bool weekday = reader->field == TK_CRON_WEEKDAY;
    if (tk_phrase_has(rest, '~'))
        return "~ (a random value) is not supported";
    if (tk_phrase_has(rest, '?'))
        return "? can only be the whole day or weekday field";
    if (weekday && tk_phrase_has(rest, '#'))
        return "# needs one weekday and a number from 1 to 5 as the whole field, as in mon#2";
    while (rest.at < rest.end) {
        tk_phrase word = tk_phrase_take_letters(&rest);
        if (tk_phrase_is(word, "H"))
            return "H (a hashed value) is not supported";
        if (day && (tk_phrase_is(word, "W") || tk_phrase_is(word, "LW")))
            return "W (the nearest working day) is not supported";
        if (day && tk_phrase_is(word, "L"))
            return tk_phrase_take(&rest, "-") ? "L-n (days before the last) is not supported"
                                              : "L can only be the whole field";
        if (weekday && tk_phrase_is(word, "L"))
            return "L needs one weekday as the whole field, as in 5L";
        if (word.at == word.end)
            rest.at++;
    }
    return NULL;
}

static bool cron_refuse_syntax(const cron_reader *reader, const char *expected) {
    const char *foreign = cron_foreign_syntax(reader);
    return cron_refuse(reader, foreign ? foreign : expected);
}

/* Takes a number or a name, or returns -1. A weekday may be 7. */
static int cron_take_value(cron_reader *reader) {
    const tk_cron_range *range = reader->range;
    int64_t number = tk_phrase_take_number(&reader->rest);
    if (number >= 0) {
        int last = reader->field == TK_CRON_WEEKDAY ? 7 : range->last;
        reader->saw_number = true;
        return number >= range->first && number <= last ? (int)number : -1;
    }
    for (int value = range->first; range->names && value <= range->last; value++) {
        const char *name = range->names[value - range->first];
        const char abbreviation[] = {name[0], name[1], name[2], '\0'};
        if (tk_phrase_take(&reader->rest, name) || tk_phrase_take(&reader->rest, abbreviation))
            return value;
    }
    return -1;
}

/* Takes `*`, `a` or `a-b`. */
static bool cron_take_bounds(cron_reader *reader, int *from, int *to) {
    *from = reader->range->first;
    *to = reader->range->last;
    if (tk_phrase_take(&reader->rest, "*"))
        return true;

    bool weekday = reader->field == TK_CRON_WEEKDAY;
    *from = cron_take_value(reader);
    if (*from < 0)
        return cron_refuse_syntax(reader, reader->range->expected);
    tk_phrase ahead = reader->rest;
    if (tk_phrase_take(&ahead, "/")) /* dialects disagree on which day ends the week */
        return !weekday || cron_refuse(reader, "a step needs * or a range, as in mon-fri/2");

    *to = tk_phrase_take(&reader->rest, "-") ? cron_take_value(reader) : *from;
    if (*to < 0)
        return cron_refuse_syntax(reader, reader->range->expected);
    /* Sunday is at whichever end of the week keeps the range from wrapping. */
    if (weekday && *from == 7 && *to != 7)
        *from = 0;
    if (weekday && *to == 0 && *from != 0)
        *to = 7;
    return true;
}

/* Takes one item of a list. */
static bool cron_take_item(cron_reader *reader, uint64_t *values) {
    int from = 0;
    int to = 0;
    if (!cron_take_bounds(reader, &from, &to))
        return false;

    int first = reader->range->first;
    int count = reader->range->last - first + 1;
    int64_t step = 1;
    if (tk_phrase_take(&reader->rest, "/")) {
        step = tk_phrase_take_number(&reader->rest);
        if (step < 1 || step > count) {
            cron_refuse(reader, "expected a step from 1 to ");
            tk_note_add(reader->error, "%d", count);
            return false;
        }
        if (to < from)
            return cron_refuse(reader, "a range that wraps cannot have a step; list the values");
    }
    if (to < from)
        to += count;
    for (int value = from; value <= to; value += (int)step)
        *values |= UINT64_C(1) << (first + (value - first) % count);
    return true;
}

/* Reads the field if it is like `5L` or `mon#2`. */
static bool cron_read_weekday_of_month(cron_reader *reader, tk_cron *cron) {
    int weekday = cron_take_value(reader);
    tk_phrase rest = reader->rest;
    reader->rest = reader->text;
    bool last = tk_phrase_is(rest, "L");
    int64_t nth = tk_phrase_take(&rest, "#") ? tk_phrase_take_number(&rest) : 0;
    if (weekday < 0 || !(last || (nth >= 1 && nth <= 5 && rest.at == rest.end)))
        return false;
    cron->values[TK_CRON_WEEKDAY] = UINT64_C(1) << (weekday % 7);
    cron->last_weekday = last;
    cron->nth_weekday = (int)nth;
    return true;
}

static bool cron_read_field(cron_reader *reader, tk_cron *cron) {
    tk_cron_field field = reader->field;
    if (field == TK_CRON_DAY && tk_phrase_is(reader->text, "L")) {
        cron->last_day = true;
        return true;
    }
    if (field == TK_CRON_WEEKDAY && cron_read_weekday_of_month(reader, cron))
        return true;
    if ((field == TK_CRON_DAY || field == TK_CRON_WEEKDAY) && tk_phrase_is(reader->text, "?"))
        reader->rest = tk_phrase_of("*");

    cron->starred[field] = *reader->rest.at == '*';
    do {
        if (!cron_take_item(reader, &cron->values[field]))
            return false;
    } while (tk_phrase_take(&reader->rest, ","));
    return reader->rest.at == reader->rest.end ||
           cron_refuse_syntax(reader, "expected a list of values, ranges and steps, as in 1,3-9/2");
}

/* Stores the first TK_CRON_FIELDS words, and counts them all. */
static int cron_split(tk_phrase rest, tk_phrase *words) {
    int count = 0;
    for (; rest.at < rest.end; count++) {
        const char *start = rest.at;
        while (rest.at < rest.end && *rest.at != ' ' && *rest.at != '\t')
            rest.at++;
        if (count < TK_CRON_FIELDS)
            words[count] = (tk_phrase){start, rest.at};
        tk_phrase_skip_blanks(&rest);
    }
    return count;
}

static bool cron_is_year(tk_phrase word) {
    int64_t number = tk_phrase_take_number(&word);
    return number >= 1900 && number <= 9999;
}

/* Quartz and Spring, whose users write six fields, read these two forms differently. */
static bool cron_check_six_fields(const tk_cron *cron, tk_phrase day, const cron_reader *weekday) {
    if (!cron->starred[TK_CRON_DAY] && !cron->starred[TK_CRON_WEEKDAY])
        return cron_refuse(weekday, "with six fields, restricting both the day and the weekday is "
                                    "ambiguous; make one of them *");
    if (tk_phrase_is(day, "?") && weekday->saw_number)
        return cron_refuse(weekday, "beside a ? day a number is ambiguous, as 1 is Sunday to "
                                    "Quartz and Monday to Spring; use a name, sun to sat");
    return true;
}

static bool cron_read_fields(tk_phrase expression, tk_cron *cron, tk_note *error) {
    tk_phrase words[TK_CRON_FIELDS];
    int count = cron_split(expression, words);
    if (count != 5 && count != 6) {
        tk_note_blame(error, "expression", expression,
                      "expected 5 fields (minute hour day month weekday), or 6 with seconds first");
        tk_note_add(error, ", but found %d%s", count,
                    count == 7 ? "; a year field is not supported" : "");
        return false;
    }
    if (count == 6 && cron_is_year(words[5])) {
        tk_note_blame(error, "last field", words[5], "a year field is not supported");
        return false;
    }

    *cron = (tk_cron){.values[TK_CRON_SECOND] = count == 5 ? 1 : 0};
    cron_reader reader;
    for (int i = 0; i < count; i++) {
        tk_cron_field field = (tk_cron_field)(TK_CRON_FIELDS - count + i);
        reader = (cron_reader){field, tk_cron_range_of(field), words[i], words[i], false, error};
        if (!cron_read_field(&reader, cron))
            return false;
    }
    return count == 5 || cron_check_six_fields(cron, words[TK_CRON_DAY], &reader);
}

static bool cron_read_macro(tk_phrase macro, tk_cron *cron, tk_note *error) {
    static const struct {
        const char *name, *fields;
    } macros[] = {
        {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
        {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
        {"@hourly", "0 * * * *"},
    };
    for (size_t i = 0; i < sizeof macros / sizeof *macros; i++)
        if (tk_phrase_is(macro, macros[i].name))
            return cron_read_fields(tk_phrase_of(macros[i].fields), cron, error);
    tk_note_blame(error, "macro", macro,
                  tk_phrase_is(macro, "@reboot") ? "@reboot is not supported; " : "");
    tk_note_add(error,
                "expected @yearly, @annually, @monthly, @weekly, @daily, @midnight or @hourly");
    return false;
}

/* Pasted text brings characters that look like ASCII, or like nothing. */
static const char *cron_stray_character(tk_phrase expression) {
    for (const char *at = expression.at; at < expression.end; at++) {
        if (*at == '\n' || *at == '\r')
            return "expected a single line";
        if ((unsigned char)*at > 0x7f)
            return "expected ASCII; look for a no-break space, a typographic dash or quote, or a "
                   "byte order mark";
    }
    return NULL;
}

bool tk_cron_parse(tk_phrase expression, tk_cron *cron, tk_note *error) {
    if (tk_phrase_length(expression) > TAKT_CALENDAR_MAX_EXPRESSION) {
        tk_note_blame(error, "expression", expression, "expected at most ");
        tk_note_add(error, "%d bytes", TAKT_CALENDAR_MAX_EXPRESSION);
        return false;
    }
    expression = tk_phrase_trim(expression);
    tk_phrase start = expression;
    const char *cause = cron_stray_character(expression);
    if (tk_phrase_take(&start, "CRON_TZ=") || tk_phrase_take(&start, "TZ="))
        cause = "expected fields alone; give the zone separately";
    if (cause) {
        tk_note_blame(error, "expression", expression, cause);
        return false;
    }
    return tk_phrase_take(&start, "@") ? cron_read_macro(expression, cron, error)
                                       : cron_read_fields(expression, cron, error);
}
