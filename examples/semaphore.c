/* A counting semaphore, built on takt_sync from two rules. Eight tasks share three connections, and
 * then a cancel ends a wait for more than there will ever be. */
#include <takt/sync.h>

#include <stdatomic.h>
#include <stdio.h>

/* ---- The semaphore: its state is the number of free permits --------------------------------- */

static bool take_permits(uint32_t *free_permits, void *arg) {
    const uint32_t *wanted = arg;
    if (*free_permits < *wanted)
        return false;
    *free_permits -= *wanted;
    return true;
}

static bool give_permits(uint32_t *free_permits, void *arg) {
    const uint32_t *given = arg;
    if (*free_permits > UINT32_MAX - *given)
        return false;
    *free_permits += *given;
    return true;
}

static takt_status semaphore_acquire(takt_sync *semaphore, uint32_t permits, takt_run *run,
                                     takt_ns timeout) {
    return takt_sync_acquire(semaphore, TAKT_SHARED, take_permits, &permits, run, timeout);
}

static takt_status semaphore_release(takt_sync *semaphore, uint32_t permits) {
    return takt_sync_release(semaphore, give_permits, &permits);
}

/* ---- Its use -------------------------------------------------------------------------------- */

enum {
    CONNECTIONS = 3,
    QUERIES = 8
};

static takt_sync connections;
static atomic_int in_use, answered;

static int query(takt_run *run, void *arg) {
    (void)arg;
    takt_status status = semaphore_acquire(&connections, 1, run, TAKT_MINUTE);
    if (status != TAKT_OK)
        return (int)status;
    int busy = atomic_fetch_add(&in_use, 1) + 1;
    printf("query: %d of %d connections in use\n", busy, CONNECTIONS);
    takt_sleep(run, 10 * TAKT_MS);
    atomic_fetch_add(&answered, busy <= CONNECTIONS);
    atomic_fetch_sub(&in_use, 1);
    return (int)semaphore_release(&connections, 1);
}

static int want_too_many(takt_run *run, void *result) {
    takt_status status = semaphore_acquire(&connections, CONNECTIONS + 1, run, TAKT_FOREVER);
    *(takt_status *)result = status;
    return (int)status;
}

int main(void) {
    takt_pool *pool;
    if (takt_create(&(takt_config){.threads = QUERIES}, &pool) != TAKT_OK)
        return 1;
    takt_sync_init(&connections, CONNECTIONS, TAKT_FAIR);
    for (int i = 0; i < QUERIES; i++)
        takt_submit(pool, query, NULL, NULL);
    takt_await(pool, TAKT_FOREVER);

    takt_id greedy;
    takt_status result = TAKT_OK;
    if (takt_submit(pool, want_too_many, &result, &greedy) == TAKT_OK) {
        while (takt_sync_waiters(&connections) == 0)
            takt_sleep(NULL, TAKT_MS);
        takt_cancel(pool, greedy);
    }
    takt_destroy(pool);
    printf("cancelled wait for %d connections: %s\n", CONNECTIONS + 1, takt_strerror(result));

    bool right = atomic_load(&answered) == QUERIES && result == TAKT_INTERRUPTED &&
                 takt_sync_state(&connections) == CONNECTIONS;
    return right ? 0 : 1;
}
