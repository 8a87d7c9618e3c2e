/* An upload with back-off, a timeout for each attempt, and an overall deadline. */
#include <takt/takt.h>

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

struct upload {
    const char *file;
    int refusals; /* how often the pretend server says no */
    int attempts;
};

static int attempt(takt_run *run, void *arg) {
    struct upload *upload = arg;
    takt_status status = takt_sleep(run, TAKT_MS); /* the transfer */
    if (status != TAKT_OK)
        return (int)status;
    if (++upload->attempts <= upload->refusals)
        return takt_fail(run, EAGAIN, "503 on attempt %d", upload->attempts);
    return 0;
}

static bool upload_within(takt_pool *pool, struct upload *upload, takt_ns deadline) {
    takt_task task = {.name = upload->file,
                      .fn = attempt,
                      .arg = upload,
                      .retry = {.times = UINT64_MAX, .first = 20 * TAKT_MS, .max = TAKT_SECOND},
                      .jitter = 10 * TAKT_MS,
                      .timeout = 10 * TAKT_SECOND,
                      .flags = TAKT_FUTURE};
    takt_id id;
    takt_outcome outcome = {0};
    if (takt_schedule(pool, &task, &id) != TAKT_OK)
        return false;
    if (takt_wait(pool, id, deadline, &outcome) == TAKT_TIMED_OUT) {
        takt_cancel(pool, id);
        takt_wait(pool, id, TAKT_FOREVER, &outcome); /* after this, `upload` is ours again */
    }
    takt_release(pool, id);
    printf("%s: %s after %d attempts\n", upload->file,
           outcome.state == TAKT_DONE ? "uploaded" : "given up", upload->attempts);
    return outcome.state == TAKT_DONE;
}

int main(void) {
    takt_pool *pool;
    if (takt_create(NULL, &pool) != TAKT_OK)
        return EXIT_FAILURE;
    struct upload flaky = {.file = "report.csv", .refusals = 2};
    struct upload hopeless = {.file = "backup.tar", .refusals = INT_MAX};
    bool right = upload_within(pool, &flaky, TAKT_MINUTE) && flaky.attempts == 3 &&
                 !upload_within(pool, &hopeless, 200 * TAKT_MS);
    takt_destroy(pool);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
