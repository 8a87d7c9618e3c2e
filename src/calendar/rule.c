#include "calendar/rule.h"

#include "calendar/civil.h"

static bool rule_take_number(tk_phrase *text, int least, int most, int *number) {
    int64_t value = tk_phrase_take_number(text);
    if (value < least || value > most)
        return false;
    *number = (int)value;
    return true;
}

/* Skips an abbreviation: "CET" or "<+0545>". */
static bool rule_take_name(tk_phrase *text) {
    if (!tk_phrase_take(text, "<"))
        return tk_phrase_length(tk_phrase_take_letters(text)) >= 3;
    const char *start = text->at;
    while (tk_phrase_length(tk_phrase_take_letters(text)) > 0 || tk_phrase_take_number(text) >= 0 ||
           tk_phrase_take(text, "+") || tk_phrase_take(text, "-"))
        continue;
    return text->at - start >= 3 && tk_phrase_take(text, ">");
}

/* Takes [+-]h[:m[:s]]. */
static bool rule_take_time(tk_phrase *text, int most_hours, int32_t *time) {
    int sign = !tk_phrase_take(text, "+") && tk_phrase_take(text, "-") ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    int seconds = 0;
    if (!rule_take_number(text, 0, most_hours, &hours) ||
        (tk_phrase_take(text, ":") && !rule_take_number(text, 0, 59, &minutes)) ||
        (tk_phrase_take(text, ":") && !rule_take_number(text, 0, 59, &seconds)))
        return false;
    *time = sign * (hours * 3600 + minutes * 60 + seconds);
    return true;
}

static bool rule_take_offset(tk_phrase *text, int32_t *offset) {
    int32_t west = 0; /* POSIX counts the other way */
    if (!rule_take_time(text, 24, &west))
        return false;
    *offset = -west;
    return true;
}

static bool rule_take_date(tk_phrase *text, tk_rule_change *change) {
    if (tk_phrase_take(text, "M")) {
        change->form = TK_RULE_WEEKDAY;
        return rule_take_number(text, 1, 12, &change->month) && tk_phrase_take(text, ".") &&
               rule_take_number(text, 1, 5, &change->week) && tk_phrase_take(text, ".") &&
               rule_take_number(text, 0, 6, &change->day);
    }
    bool common = tk_phrase_take(text, "J");
    change->form = common ? TK_RULE_COMMON_DAY : TK_RULE_ELAPSED_DAYS;
    return rule_take_number(text, common ? 1 : 0, 365, &change->day);
}

static bool rule_take_change(tk_phrase *text, tk_rule_change *change) {
    change->time = 2 * 3600;
    return tk_phrase_take(text, ",") && rule_take_date(text, change) &&
           (!tk_phrase_take(text, "/") || rule_take_time(text, 167, &change->time));
}

bool tk_rule_parse(tk_phrase text, tk_rule *rule) {
    *rule = (tk_rule){0};
    if (!rule_take_name(&text) || !rule_take_offset(&text, &rule->standard))
        return false;
    rule->summer = rule->standard;
    if (text.at == text.end)
        return true;

    rule->summer += 3600;
    if (!rule_take_name(&text) ||
        (text.at < text.end && *text.at != ',' && !rule_take_offset(&text, &rule->summer)))
        return false;
    if (text.at == text.end) /* no dates: glibc and the tz code assume those of the USA */
        text = tk_phrase_of(",M3.2.0,M11.1.0");
    return rule_take_change(&text, &rule->start) && rule_take_change(&text, &rule->end) &&
           text.at == text.end;
}

static int rule_day(const tk_rule_change *change, int year) {
    if (change->form == TK_RULE_ELAPSED_DAYS)
        return tk_civil_days(year, 1, 1) + change->day;
    if (change->form == TK_RULE_COMMON_DAY)
        return tk_civil_days(year, 1, change->day) + (change->day >= 60 && tk_civil_is_leap(year));
    int first = tk_civil_days(year, change->month, 1);
    int elapsed = tk_civil_until_weekday(first, change->day) + 7 * (change->week - 1);
    /* Week 5 means the last. */
    return first + (elapsed < tk_civil_month_length(year, change->month) ? elapsed : elapsed - 7);
}

/* Narrows a stretch around `instant` by one change of the clocks. Of two changes at one instant
 * the later call wins, so summer time that ends as next year's starts lasts all year. */
static void rule_narrow(tk_stretch *stretch, int64_t instant, int64_t change, int32_t offset) {
    if (change > instant && change < stretch->end)
        stretch->end = change;
    if (change <= instant && change >= stretch->begin)
        *stretch = (tk_stretch){change, stretch->end, offset};
}

tk_stretch tk_rule_stretch(const tk_rule *rule, int64_t instant) {
    tk_stretch stretch = {INT64_MIN, INT64_MAX, rule->standard};
    if (rule->summer == rule->standard)
        return stretch;
    /* A year's changes may spill into its neighbours. These five years surround the instant. */
    int middle = tk_civil_year((int)tk_civil_floor(instant, TK_CIVIL_DAY));
    for (int year = middle - 2; year <= middle + 2; year++) {
        int64_t start = rule_day(&rule->start, year) * TK_CIVIL_DAY + rule->start.time;
        int64_t end = rule_day(&rule->end, year) * TK_CIVIL_DAY + rule->end.time;
        rule_narrow(&stretch, instant, start - rule->standard, rule->summer);
        rule_narrow(&stretch, instant, end - rule->summer, rule->standard);
    }
    return stretch;
}
