/* Two producers take turns to schedule, put off and cancel, for sharing.py to trace. Each turn is
 * marked by a store to `marker`, whose address is printed. An argument sets max_tasks. */
#include "workloads/measure.h"

#include <takt/takt.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#define PENDING 500

static takt_pool *pool;
static pthread_barrier_t turn;
static _Alignas(CACHE_LINE) volatile char marker[CACHE_LINE];

static int never(takt_run *run, void *arg) {
    (void)run, (void)arg;
    fail("a timer fired");
}

static void schedule(takt_id *id, int i) {
    require(takt_after(pool, TAKT_HOUR + i * TAKT_SECOND, never, NULL, id) == TAKT_OK, "schedule");
}

static void *produce(void *own_turn) {
    takt_id ids[PENDING];
    for (int i = 0; i < PENDING; i++)
        schedule(&ids[i], i);
    for (intptr_t each = 0; each < 2; each++) {
        pthread_barrier_wait(&turn);
        if (each != (intptr_t)own_turn)
            continue;
        /* The workers settle, so that the trace of a turn is the producer's alone. */
        takt_sleep(NULL, TAKT_SECOND);
        marker[0] = 1;
        for (int i = 0; i < PENDING; i++) {
            require(takt_cancel(pool, ids[i]) == TAKT_OK, "cancel");
            schedule(&ids[i], i);
            require(takt_arm(pool, ids[i], 2 * TAKT_HOUR) == TAKT_OK, "arm");
        }
        marker[0] = 0;
    }
    pthread_barrier_wait(&turn);
    return NULL;
}

int main(int argc, char **argv) {
    (void)argv;
    takt_config config = {.threads = 2, .max_tasks = argc > 1 ? 2 * PENDING : 0};
    require(takt_create(&config, &pool) == TAKT_OK, "create");
    pthread_barrier_init(&turn, NULL, 2);
    pthread_t other;
    require(pthread_create(&other, NULL, produce, (void *)1) == 0, "cannot start a thread");
    produce(NULL);
    pthread_join(other, NULL);
    printf("%" PRIxPTR "\n", (uintptr_t)marker);
    return takt_destroy(pool) != TAKT_OK;
}
