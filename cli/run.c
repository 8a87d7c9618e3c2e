/* takt run: runs a command on schedule until a signal says to stop. */
#include "instant.h"
#include "job.h"
#include "options.h"
#include "program.h"
#include "report.h"
#include "subcommands.h"
#include "supervisor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct run_options {
    const char *cron, *zone, *every, *name, *retry, *timeout;
} run_options;

static int read_schedule(const run_options *given, takt_calendar **calendar) {
    if (!given->cron == !given->every) {
        report("expected one schedule: either --cron EXPR or --every DURATION");
        return EXIT_BAD_INPUT;
    }
    if (given->cron)
        return options_cron(given->cron, given->zone, calendar);
    if (given->zone) {
        report("--zone needs --cron: --every counts from the Unix epoch, in any zone");
        return EXIT_BAD_INPUT;
    }
    takt_ns period = 0;
    if (!options_duration("--every", given->every, &period))
        return EXIT_BAD_INPUT;
    takt_status status = takt_calendar_every(period, calendar);
    if (status != TAKT_OK)
        report("--every: %s", takt_strerror(status));
    return status == TAKT_OK ? EXIT_SUCCESS : EXIT_SYSTEM;
}

static bool read_job(const run_options *given, char **command, job *work) {
    if (!command[0]) {
        report("expected a command, as in: takt run --every 1h -- backup --all");
        return false;
    }
    if (given->name && (!*given->name || strlen(given->name) > JOB_MAX_NAME)) {
        report("--name: expected 1 to %d bytes", JOB_MAX_NAME);
        return false;
    }
    const char *slash = strrchr(command[0], '/');
    *work = (job){.name = slash ? slash + 1 : command[0], .argv = command, .timeout = TAKT_FOREVER};
    if (given->name)
        work->name = given->name;
    return options_count("--retry", given->retry, 0, &work->retries) &&
           options_duration("--timeout", given->timeout, &work->timeout) &&
           program_check(command[0]);
}

static int run_firing(takt_run *run, void *work) {
    return job_run(work, run, takt_run_wall_due(run));
}

static void log_event(const takt_event *event, void *unused) {
    (void)unused;
    if (event->kind == TAKT_EVENT_MISSED)
        report("%s: firings skipped: %" PRIu64, event->name, event->count);
    /* The job has logged each run's result already. */
    else if (event->kind != TAKT_EVENT_FAILED && event->kind != TAKT_EVENT_RECOVERED)
        report("%s: %s", event->name, event->message);
}

static int serve(takt_calendar *calendar, job *work) {
    takt_ns first = takt_calendar_next(calendar, takt_wall_now(NULL));
    if (first == TAKT_FOREVER) {
        report("\"%s\" never fires", takt_calendar_text(calendar));
        return EXIT_NEVER_FIRES;
    }
    int error = supervisor_init();
    if (error) {
        report("cannot start: %s", strerror(error));
        return EXIT_SYSTEM;
    }
    report("%s: scheduled %s, first at %s", work->name, takt_calendar_text(calendar),
           instant_format(first, takt_calendar_offset(calendar, first)).text);

    takt_config config = {
        .name = "takt", .threads = 1, .stall_after = TAKT_FOREVER, .on_event = log_event};
    takt_task task = {.fn = run_firing, .arg = work, .name = work->name};
    takt_pool *pool = NULL;
    takt_status status = takt_create(&config, &pool);
    if (status == TAKT_OK)
        status = takt_schedule_calendar(pool, calendar, &task, NULL);
    if (status == TAKT_OK)
        supervisor_wait();
    else
        report("cannot start: %s", takt_strerror(status));
    takt_destroy(pool);
    return status == TAKT_OK ? EXIT_SUCCESS : EXIT_SYSTEM;
}

int run_main(int argc, char **argv) {
    run_options given = {0};
    const option_spec specs[] = {{"cron", 0, &given.cron},
                                 {"zone", 0, &given.zone},
                                 {"every", 0, &given.every},
                                 {"name", 0, &given.name},
                                 {"retry", 0, &given.retry},
                                 {"timeout", 0, &given.timeout},
                                 {0}};
    int status = EXIT_SUCCESS;
    char **command = options_read(argc, argv, specs, OPTIONS_FIRST, &status);
    if (!command)
        return status;

    takt_calendar *calendar = NULL;
    job work;
    status = read_schedule(&given, &calendar);
    if (status == EXIT_SUCCESS)
        status = read_job(&given, command, &work) ? serve(calendar, &work) : EXIT_BAD_INPUT;
    takt_calendar_release(calendar);
    return status;
}
