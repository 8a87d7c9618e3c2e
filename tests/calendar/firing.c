/* The next firing: worked cases, and a search that tries every minute with libc's clock. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void unescape(char *text) {
    char *to = text;
    for (; *text; text++) {
        const char *escape = *text == '\\' && text[1] ? strchr("t\tr\rn\n", *++text) : NULL;
        *to++ = *(escape ? escape + 1 : text);
    }
    *to = '\0';
}

/* `expected` is ERROR, NEVER or a list of firings. */
static void check_case(const char *expression, const char *zone, const char *after,
                       char *expected) {
    if (strcmp(expected, "ERROR") == 0) {
        expect_refusal(expression, zone, "");
        return;
    }
    takt_calendar *calendar = parse(expression, zone);
    takt_ns at = instant(after);
    while (expected) {
        const char *firing = strsep(&expected, ",");
        at = takt_calendar_next(calendar, at);
        ck_assert_msg(at == (strcmp(firing, "NEVER") == 0 ? TAKT_FOREVER : instant(firing)),
                      "%s in %s: expected %s", expression, zone, firing);
    }
    takt_calendar_release(calendar);
}

START_TEST(every_worked_case_holds) {
    FILE *file = fopen(CRON_CASES, "r");
    ck_assert_ptr_nonnull(file);
    char line[512];
    int rows = 0;
    ck_assert_ptr_nonnull(fgets(line, sizeof line, file)); /* the heading */
    for (; fgets(line, sizeof line, file); rows++) {
        char *rest = line;
        char *columns[4];
        for (int i = 0; i < COUNT(columns); i++)
            columns[i] = strsep(&rest, "\t");
        ck_assert_ptr_nonnull(rest);
        unescape(columns[0]);
        check_case(columns[0], columns[1], columns[2], columns[3]);
    }
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_int_ge(rows, 50);
}
END_TEST

START_TEST(firing_is_strictly_later_to_the_nanosecond) {
    takt_calendar *calendar = parse("* * * * * *", "UTC");
    ck_assert_int_eq(takt_calendar_next(calendar, TAKT_SECOND - 1), TAKT_SECOND);
    ck_assert_int_eq(takt_calendar_next(calendar, TAKT_SECOND), 2 * TAKT_SECOND);
    ck_assert_int_eq(takt_calendar_next(calendar, -1), 0);
    ck_assert_int_eq(takt_calendar_next(calendar, -TAKT_SECOND - 1), -TAKT_SECOND);
    ck_assert_int_eq(takt_calendar_next(calendar, INT64_MIN),
                     INT64_MIN / TAKT_SECOND * TAKT_SECOND);
    ck_assert_int_eq(takt_calendar_next(calendar, TAKT_FOREVER - 1), TAKT_FOREVER);
    ck_assert_int_eq(takt_calendar_next(calendar, TAKT_FOREVER), TAKT_FOREVER);
    takt_calendar_release(calendar);
}
END_TEST

START_TEST(period_is_aligned_to_the_epoch) {
    takt_calendar *calendar = NULL;
    ck_assert_int_eq(takt_calendar_every(0, &calendar), TAKT_INVALID);
    ck_assert_int_eq(takt_calendar_every(-1, &calendar), TAKT_INVALID);
    ck_assert_int_eq(takt_calendar_every(7, &calendar), TAKT_OK);
    ck_assert_int_eq(takt_calendar_next(calendar, 13), 14);
    ck_assert_int_eq(takt_calendar_next(calendar, 14), 21);
    ck_assert_int_eq(takt_calendar_next(calendar, -8), -7);
    ck_assert_int_eq(takt_calendar_next(calendar, TAKT_FOREVER - 1), TAKT_FOREVER);
    ck_assert_int_eq(takt_calendar_offset(calendar, 0), 0);
    takt_calendar_release(calendar);
}
END_TEST

START_TEST(count_equals_the_steps_of_next) {
    static const char *const expressions[] = {"*/20 30 2 * * *", "5,50 */25 1-3 * * sun",
                                              "0 0,30 2,3 * 3,10 *", "59 59 23 L * *"};
    for (int i = 0; i < COUNT(expressions); i++) {
        takt_calendar *calendar = parse(expressions[i], "Europe/Berlin");
        takt_ns start = instant("2026-03-01T02:30:20+01:00");
        uint64_t steps = 0;
        for (takt_ns at = start; at < instant("2026-11-01T00:00:00+00:00"); steps++) {
            at = takt_calendar_next(calendar, at);
            ck_assert_uint_eq(takt_calendar_count(calendar, start, at - 1), steps);
            ck_assert_uint_eq(takt_calendar_count(calendar, start, at), steps + 1);
        }
        ck_assert_uint_eq(takt_calendar_count(calendar, start, 0), 0);
        takt_calendar_release(calendar);
    }
}
END_TEST

START_TEST(count_is_exact_over_the_whole_range) {
    takt_calendar *calendar = parse("* * * * * *", "America/New_York");
    ck_assert_uint_eq(takt_calendar_count(calendar, INT64_MIN, TAKT_FOREVER),
                      2 * (TAKT_FOREVER / TAKT_SECOND) + 1);
    takt_calendar_release(calendar);
    ck_assert_int_eq(takt_calendar_every(1, &calendar), TAKT_OK);
    ck_assert_uint_eq(takt_calendar_count(calendar, INT64_MIN, TAKT_FOREVER), UINT64_MAX - 1);
    takt_calendar_release(calendar);
}
END_TEST

/* ---- Against brute force -------------------------------------------------------------------- */

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELDS
};
enum {
    WINDOW = 4 * 24 * 60, /* minutes, with a clock change in the middle */
    CHANGES_PER_ZONE = 6,
    SCHEDULES_PER_CHANGE = 40
};

/* An expression, and its meaning as the generator knows it without parsing. */
typedef struct schedule {
    char text[256];
    bool allows[FIELDS][60];
    bool starred[FIELDS];
} schedule;

/* What libc's clock shows at each minute of the window. */
typedef struct window {
    time_t start;
    time_t shown[WINDOW];
    struct tm parts[WINDOW];
} window;

static uint64_t random_state;

static int random_below(int limit) {
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((random_state >> 33) % (uint64_t)limit);
}

static void parts_by_field(const struct tm *parts, int values[FIELDS]) {
    values[MINUTE] = parts->tm_min;
    values[HOUR] = parts->tm_hour;
    values[DAY] = parts->tm_mday;
    values[MONTH] = parts->tm_mon + 1;
    values[WEEKDAY] = parts->tm_wday;
}

/* Adds a star with a step, or a few ranges about `near`, which may wrap. */
static void invent_field(schedule *made, int field, int near, FILE *text) {
    static const int firsts[FIELDS] = {0, 0, 1, 1, 0};
    static const int counts[FIELDS] = {60, 24, 31, 12, 7};
    int first = firsts[field];
    int count = counts[field];
    made->starred[field] = random_below(4) < (field <= HOUR ? 1 : 3);
    if (made->starred[field]) {
        int step = random_below(3) ? 1 : 1 + random_below(count);
        (void)fprintf(text, " */%d", step);
        for (int i = 0; i < count; i += step)
            made->allows[field][first + i] = true;
        return;
    }
    for (int item = 0, items = 1 + random_below(3); item < items; item++) {
        int from = item ? random_below(count) : near - first + count - 1 + random_below(3);
        int to = from + random_below(3);
        (void)fprintf(text, "%s%d-%d", item ? "," : " ", first + from % count, first + to % count);
        for (int i = from; i <= to; i++)
            made->allows[field][first + i % count] = true;
    }
}

static void invent_schedule(schedule *made, const struct tm *near) {
    int values[FIELDS];
    parts_by_field(near, values);
    *made = (schedule){0};
    FILE *text = fmemopen(made->text, sizeof made->text, "w");
    for (int field = 0; field < FIELDS; field++)
        invent_field(made, field, values[field], text);
    (void)fclose(text);
}

static bool matches(const schedule *tried, const struct tm *parts) {
    int values[FIELDS];
    parts_by_field(parts, values);
    bool day = tried->allows[DAY][values[DAY]];
    bool weekday = tried->allows[WEEKDAY][values[WEEKDAY]];
    return tried->allows[MINUTE][values[MINUTE]] && tried->allows[HOUR][values[HOUR]] &&
           tried->allows[MONTH][values[MONTH]] &&
           (tried->starred[DAY] || tried->starred[WEEKDAY] ? day && weekday : day || weekday);
}

/* How often a rule for clock changes decided the outcome. */
static int fired_for_gap, held_in_fold;

static bool fires(const schedule *tried, const window *clock, int minute) {
    bool matched = matches(tried, &clock->parts[minute]);
    if (tried->starred[MINUTE] || tried->starred[HOUR])
        return matched;
    for (time_t skipped = clock->shown[minute - 1] + 60; skipped < clock->shown[minute];
         skipped += 60) {
        struct tm parts;
        if (matches(tried, gmtime_r(&skipped, &parts))) {
            fired_for_gap++;
            return true;
        }
    }
    for (int earlier = 0; matched && earlier < minute && earlier < WINDOW / 2; earlier++)
        if (clock->shown[earlier] == clock->shown[minute]) {
            held_in_fold++;
            return false;
        }
    return matched;
}

static long libc_offset(time_t at) {
    struct tm parts;
    return localtime_r(&at, &parts)->tm_gmtoff;
}

/* Centres the window on the first change from `at` on, or on a later one from 1980 if none. */
static void observe_change(window *clock, time_t at) {
    const time_t week = (time_t)7 * 86400;
    while (libc_offset(at) == libc_offset(at + week))
        at = at < INT32_MAX - 4 * week ? at + week : 520 * week;
    while (libc_offset(at) == libc_offset(at + 60))
        at += libc_offset(at) == libc_offset(at + 3600) ? 3600 : 60;
    clock->start = at + 60 - (time_t)WINDOW / 2 * 60;
    for (int minute = 0; minute < WINDOW; minute++) {
        time_t now = clock->start + (time_t)minute * 60;
        clock->shown[minute] = now + localtime_r(&now, &clock->parts[minute])->tm_gmtoff;
    }
}

static void compare(const schedule *tried, const char *zone, const window *clock) {
    takt_calendar *calendar = parse(tried->text, zone);
    takt_ns end = (clock->start + (takt_ns)WINDOW * 60) * TAKT_SECOND;
    takt_ns expected = end;
    uint64_t count = 0;
    for (int minute = WINDOW - 1; minute > 0; minute--) {
        takt_ns at = (clock->start + (takt_ns)minute * 60) * TAKT_SECOND;
        bool firing = fires(tried, clock, minute);
        if (firing)
            expected = at;
        count += firing;
        /* Ask from all over the hours around the change, and now and then elsewhere. */
        if (random_below(abs(minute - WINDOW / 2) < 130 ? 4 : firing ? 20 : 200) > 0)
            continue;
        takt_ns after = at - (random_below(2) ? 1 : TAKT_MINUTE);
        takt_ns next = takt_calendar_next(calendar, after);
        if ((next < end ? next : end) != expected)
            ck_abort_msg("%s in %s after %lld ns: expected %lld, got %lld", tried->text, zone,
                         (long long)after, (long long)expected, (long long)next);
        if (takt_calendar_count(calendar, after, end - 1) != count)
            ck_abort_msg("%s in %s after %lld ns: wrong count", tried->text, zone,
                         (long long)after);
    }
    takt_calendar_release(calendar);
}

START_TEST(firings_around_clock_changes_equal_a_brute_force_search) {
    /* Changes of 30 minutes, 2 hours and a day; at midnight; and with summer as the standard. */
    static const char *const zones[] = {
        "Europe/Berlin",    "America/New_York", "Australia/Lord_Howe", "Antarctica/Troll",
        "America/Santiago", "America/Havana",   "Europe/Dublin",       "Africa/Casablanca",
        "America/Nuuk",     "Pacific/Chatham",  "Pacific/Kwajalein",   "Pacific/Fakaofo"};
    static window clock;
    const char *seed = getenv("TAKT_TEST_SEED");
    random_state = seed ? strtoull(seed, NULL, 10) : 1;
    for (int zone = 0; zone < COUNT(zones); zone++) {
        setenv("TZ", zones[zone], 1);
        tzset();
        for (int change = 0; change < CHANGES_PER_ZONE; change++) {
            observe_change(&clock, (time_t)(3650 + random_below(20000)) * 86400);
            for (int i = 0; i < SCHEDULES_PER_CHANGE; i++) {
                schedule tried;
                invent_schedule(&tried, &clock.parts[WINDOW / 2 - 1]);
                compare(&tried, zones[zone], &clock);
            }
        }
    }
    ck_assert_int_gt(fired_for_gap, 100);
    ck_assert_int_gt(held_in_fold, 100);
}
END_TEST

TCase *firing_tests(void) {
    TCase *tests = tcase_create("firing");
    tcase_add_test(tests, every_worked_case_holds);
    tcase_add_test(tests, firing_is_strictly_later_to_the_nanosecond);
    tcase_add_test(tests, period_is_aligned_to_the_epoch);
    tcase_add_test(tests, count_equals_the_steps_of_next);
    tcase_add_test(tests, count_is_exact_over_the_whole_range);
    tcase_add_test(tests, firings_around_clock_changes_equal_a_brute_force_search);
    return tests;
}
