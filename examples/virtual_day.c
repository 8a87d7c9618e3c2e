/* A unit test of a day's schedule. Time is virtual, so nothing sleeps and every count is exact. */
#include <takt/takt.h>

#include <stdio.h>
#include <stdlib.h>

/* ---- The code under test, which runs on whatever pool it is given --------------------------- */

struct service {
    int heartbeats, backup_attempts;
    takt_ns backed_up_at;
};

static int heartbeat(takt_run *run, void *arg) {
    (void)run;
    ((struct service *)arg)->heartbeats++;
    return 0;
}

static int backup(takt_run *run, void *arg) {
    struct service *service = arg;
    if (++service->backup_attempts < 3)
        return takt_fail(run, 0, "the disk is busy");
    service->backed_up_at = takt_now(takt_run_pool(run));
    return 0;
}

static takt_status start_service(takt_pool *pool, struct service *service) {
    takt_task nightly = {.name = "backup",
                         .fn = backup,
                         .arg = service,
                         .delay = 3 * TAKT_HOUR,
                         .period = 24 * TAKT_HOUR,
                         .retry = {.times = 5, .first = 10 * TAKT_MINUTE, .max = TAKT_HOUR}};
    takt_status status = takt_schedule(pool, &nightly, NULL);
    return status == TAKT_OK ? takt_every(pool, TAKT_MINUTE, heartbeat, service, NULL) : status;
}

/* ---- The test ------------------------------------------------------------------------------- */

#define EXPECT(condition) expect(condition, #condition)

static void expect(bool holds, const char *condition) {
    printf("%s: %s\n", holds ? "ok" : "FAILED", condition);
    if (!holds)
        exit(EXIT_FAILURE);
}

static void count_failures(const takt_event *event, void *user) {
    *(int *)user += event->kind == TAKT_EVENT_FAILED;
}

int main(void) {
    int failures = 0;
    struct service service = {0};
    takt_config config = {.driver = TAKT_VIRTUAL, .on_event = count_failures, .user = &failures};
    takt_pool *pool;
    EXPECT(takt_create(&config, &pool) == TAKT_OK);
    EXPECT(start_service(pool, &service) == TAKT_OK);

    takt_advance(pool, 3 * TAKT_HOUR - 1);
    EXPECT(service.backup_attempts == 0);

    takt_advance(pool, 21 * TAKT_HOUR + 1);
    EXPECT(service.heartbeats == 24 * 60);
    EXPECT(failures == 2);
    EXPECT(service.backed_up_at == 3 * TAKT_HOUR + (10 + 20) * TAKT_MINUTE);

    /* After a stall of an hour comes one heartbeat, not sixty. */
    takt_jump(pool, TAKT_HOUR);
    takt_advance(pool, 0);
    EXPECT(service.heartbeats == 24 * 60 + 1);

    takt_destroy(pool);
    return EXIT_SUCCESS;
}
