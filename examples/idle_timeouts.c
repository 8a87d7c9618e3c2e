/* 200,000 idle-connection timeouts, put off on each packet and closed from any thread.
 *
 * A connection is freed in on_end, which runs once whether it timed out or was closed. Other
 * threads hold only its id, which is harmless once it has gone. */
#include <takt/takt.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CONNECTIONS 200000
#define IDLE_LIMIT  (10 * TAKT_MINUTE)

struct connection {
    int number;
};

static takt_pool *pool;
static takt_id timeouts[CONNECTIONS];
static atomic_int timed_out, closed;

static int on_idle(takt_run *run, void *arg) {
    int number = ((struct connection *)arg)->number;
    return number % 2 == 1 ? 0 : takt_fail(run, 0, "connection %d was not idle", number);
}

static void free_connection(void *arg, const takt_outcome *outcome) {
    if (outcome->state == TAKT_DONE)
        timed_out++;
    else if (outcome->state == TAKT_CANCELLED)
        closed++;
    free(arg);
}

static bool accept_connection(int number) {
    struct connection *connection = malloc(sizeof *connection);
    if (connection == NULL)
        return false;
    connection->number = number;
    takt_task task = {.name = "idle",
                      .fn = on_idle,
                      .on_end = free_connection,
                      .arg = connection,
                      .delay = IDLE_LIMIT};
    if (takt_schedule(pool, &task, &timeouts[number]) == TAKT_OK)
        return true;
    free(connection);
    return false;
}

/* Closes every even connection, while the main thread still receives packets on it. */
static void *close_even(void *arg) {
    for (int i = 0; i < CONNECTIONS; i += 2)
        takt_cancel(pool, timeouts[i]);
    return arg;
}

int main(void) {
    if (takt_create(NULL, &pool) != TAKT_OK)
        return EXIT_FAILURE;
    for (int i = 0; i < CONNECTIONS; i++)
        if (!accept_connection(i))
            return EXIT_FAILURE;

    pthread_t closer;
    if (pthread_create(&closer, NULL, close_even, NULL) != 0)
        return EXIT_FAILURE;
    /* A packet on each. The odd ones are its last, and get a short limit to spare us the wait. */
    for (int i = 0; i < CONNECTIONS; i++)
        takt_arm(pool, timeouts[i], i % 2 == 0 ? IDLE_LIMIT : 100 * TAKT_MS);
    pthread_join(closer, NULL);

    takt_await(pool, TAKT_MINUTE);
    takt_destroy(pool);
    printf("%d timed out, %d closed\n", timed_out, closed);
    return timed_out == CONNECTIONS / 2 && closed == CONNECTIONS / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
