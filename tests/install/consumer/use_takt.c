/* Succeeds if the library is the headers' version, and a worker runs a task. */
#ifdef AMALGAMATED
#include "takt.h"
#else
#include <takt/takt.h>
#endif

static int answer(takt_run *run, void *arg) {
    (void)run;
    *(int *)arg = 42;
    return 0;
}

int main(void) {
    takt_pool *pool;
    if (takt_version() != TAKT_VERSION || takt_create(NULL, &pool) != TAKT_OK)
        return 1;
    int value = 0;
    takt_id id;
    bool ran = takt_after(pool, TAKT_MS, answer, &value, &id) == TAKT_OK &&
               takt_wait(pool, id, TAKT_MINUTE, NULL) == TAKT_OK;
    return takt_destroy(pool) == TAKT_OK && ran && value == 42 ? 0 : 1;
}
