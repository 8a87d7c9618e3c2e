/* Times takt_calendar_next against its two targets. */
#include <takt/calendar.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define YEAR_2026 (INT64_C(1767225600) * TAKT_SECOND)
#define YEAR      (8766 * TAKT_HOUR)

enum {
    ROUNDS = 7
};

typedef struct workload {
    const char *title;
    const char *expressions[7];
    int calls;
    double target_ns;
} workload;

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_doubles(const void *a, const void *b) {
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

/* The median cost of a call, from instants spread over a year. */
static double time_expression(const char *expression, takt_ns from, int calls) {
    char error[TAKT_CALENDAR_ERROR_SIZE];
    takt_calendar *calendar = NULL;
    if (takt_calendar_parse(expression, "Europe/Berlin", &calendar, error, sizeof error)) {
        (void)fprintf(stderr, "%s\n", error);
        exit(EXIT_FAILURE);
    }
    double costs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_ns();
        for (int call = 0; call < calls; call++) {
            takt_ns after = from + YEAR / calls * call;
            if (takt_calendar_next(calendar, after) <= after)
                abort();
        }
        costs[round] = (cpu_ns() - start) / calls;
    }
    takt_calendar_release(calendar);
    qsort(costs, ROUNDS, sizeof *costs, compare_doubles);
    return costs[ROUNDS / 2];
}

/* The slowest expression counts. 2040 is past any zone file's table, where its rule takes over. */
static void measure(const workload *work) {
    double worst = 0;
    const char *slowest = "";
    for (const char *const *expression = work->expressions; *expression; expression++)
        for (int years = 0; years <= 14; years += 14) {
            double cost = time_expression(*expression, YEAR_2026 + years * YEAR, work->calls);
            if (cost > worst) {
                worst = cost;
                slowest = *expression;
            }
        }
    bool met = worst < work->target_ns;
    printf("%-20s %9.3f us  target under %5.0f us  %-6s  slowest: %s\n", work->title, worst / 1e3,
           work->target_ns / 1e3, met ? "met" : "MISSED", slowest);
}

int main(void) {
    static const workload typical = {
        "typical next firing",
        {"30 2 * * *", "*/5 * * * *", "0 9 * * mon-fri", "@hourly", "@monthly", "0 18 * * 5L"},
        20000,
        1e3};
    static const workload impossible = {
        "impossible date", {"0 0 30 2 *", "* * 31 2,4,6,9,11 *", "* 2 * 3 0L"}, 10, 1e7};
    measure(&typical);
    measure(&impossible);
    return EXIT_SUCCESS;
}
