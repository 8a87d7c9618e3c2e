/* The normal form of an expression. Stores keep and compare it, so it must not change. */
#include "calendar/cron.h"

static void cron_write_value(tk_cron_field field, int value, tk_note *text) {
    if (field == TK_CRON_WEEKDAY)
        tk_note_add(text, "%.3s", tk_cron_range_of(field)->names[value]);
    else
        tk_note_add(text, "%d", value);
}

/* Writes the star with the smallest step that `values` includes, and returns the other values.
 * The largest step yields the first value alone, which every starred field has. */
static uint64_t cron_write_star(const tk_cron_range *range, uint64_t values, tk_note *text) {
    for (int step = 1;; step++) {
        uint64_t covered = 0;
        for (int value = range->first; value <= range->last; value += step)
            covered |= UINT64_C(1) << value;
        if ((values & covered) == covered) {
            tk_note_add(text, "*");
            if (step > 1)
                tk_note_add(text, "/%d", step);
            return values & ~covered;
        }
    }
}

static void cron_write_field(const tk_cron *cron, tk_cron_field field, tk_note *text) {
    uint64_t values = cron->values[field];
    const char *separator = "";
    /* A leading star means more than its values, so it has to stay. */
    if (cron->starred[field]) {
        values = cron_write_star(tk_cron_range_of(field), values, text);
        separator = ",";
    }
    while (values) {
        int from = __builtin_ctzll(values);
        int length = __builtin_ctzll(~(values >> from));
        tk_note_add(text, "%s", separator);
        cron_write_value(field, from, text);
        if (length > 1) {
            tk_note_add(text, "-");
            cron_write_value(field, from + length - 1, text);
        }
        values &= UINT64_MAX << (from + length);
        separator = ",";
    }
}

void tk_cron_write(const tk_cron *cron, tk_note *text) {
    int first = cron->values[TK_CRON_SECOND] == 1 ? TK_CRON_MINUTE : TK_CRON_SECOND;
    for (int field = first; field < TK_CRON_FIELDS; field++) {
        if (field > first)
            tk_note_add(text, " ");
        if (field == TK_CRON_DAY && cron->last_day)
            tk_note_add(text, "L");
        cron_write_field(cron, (tk_cron_field)field, text);
    }
    if (cron->last_weekday)
        tk_note_add(text, "L");
    if (cron->nth_weekday)
        tk_note_add(text, "#%d", cron->nth_weekday);
}
