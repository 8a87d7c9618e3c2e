/* A debounced config reload: 200 ms after the last change, but no later than 1 s after the first.
 *
 * The pool is virtual so that the times are exact. Without `.driver` the same code runs for real.
 */
#include <takt/takt.h>

#include <stdio.h>
#include <stdlib.h>

#define QUIET   (200 * TAKT_MS)
#define LONGEST TAKT_SECOND

struct config {
    takt_pool *pool;
    takt_id reload;
    int reloads;
    takt_ns reloaded_at;
};

/* A change that comes during this run gets a reload of its own. */
static int reload(takt_run *run, void *arg) {
    struct config *config = arg;
    config->reloads++;
    config->reloaded_at = takt_now(config->pool);
    printf("%s at %lld ms\n", takt_run_name(run), (long long)(config->reloaded_at / TAKT_MS));
    return 0;
}

/* May be called from any thread. */
static void on_change(struct config *config) {
    takt_debounce(config->pool, config->reload, QUIET, LONGEST);
}

static void change_every_100_ms(struct config *config, int changes) {
    for (int i = 0; i < changes; i++) {
        on_change(config);
        takt_advance(config->pool, 100 * TAKT_MS);
    }
}

int main(void) {
    struct config config = {0};
    takt_task task = {.name = "reload",
                      .fn = reload,
                      .arg = &config,
                      .delay = TAKT_FOREVER,
                      .flags = TAKT_REUSABLE};
    if (takt_create(&(takt_config){.driver = TAKT_VIRTUAL}, &config.pool) != TAKT_OK ||
        takt_schedule(config.pool, &task, &config.reload) != TAKT_OK)
        return EXIT_FAILURE;

    /* A burst, at 0, 100 and 200 ms, is one reload. */
    change_every_100_ms(&config, 3);
    takt_advance(config.pool, 1700 * TAKT_MS);
    bool right = config.reloads == 1 && config.reloaded_at == 400 * TAKT_MS;

    /* Changes that keep coming, from 2 s on, cannot put it off for ever. */
    change_every_100_ms(&config, 15);
    right = right && config.reloads == 2 && config.reloaded_at == 3 * TAKT_SECOND;

    takt_destroy(config.pool);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
