/* Races 100 threads at a lazy singleton with no guard, and at takt_once_get. The constructor takes
 * 20 ms, so nearly every thread finds the unguarded one missing and builds its own. */
#include <takt/load.h>
#include <takt/sync.h>

#include <stdatomic.h>
#include <stdio.h>

enum {
    THREADS = 100
};

struct service {
    bool ready;
};

struct factory {
    atomic_uint built;
    struct service instances[THREADS];
};

static void *build_service(void *arg) {
    struct factory *factory = arg;
    struct service *service = &factory->instances[atomic_fetch_add(&factory->built, 1)];
    takt_sleep(NULL, 20 * TAKT_MS);
    service->ready = true;
    return service;
}

/* Wrong: others pass the test while the first is still building. With a plain pointer it would be
 * undefined behaviour as well. */
static int use_unguarded(void *factory) {
    static struct service *_Atomic instance;
    if (!atomic_load(&instance))
        atomic_store(&instance, build_service(factory));
    const struct service *service = atomic_load(&instance);
    return !service->ready;
}

static int use_once(void *factory) {
    static takt_once instance;
    const struct service *service = takt_once_get(&instance, build_service, factory);
    return !service->ready;
}

/* The number of instances that were built, or 0 if the race went wrong. */
static unsigned race(const char *name, int (*use)(void *factory), struct factory *factory) {
    takt_load_report report;
    takt_status status = takt_load(THREADS, 1, use, factory, &report);
    if (status != TAKT_OK) {
        fprintf(stderr, "%s: %s\n", name, takt_strerror(status));
        return 0;
    }
    unsigned built = atomic_load(&factory->built);
    printf("%s: %d threads built %u\n", name, THREADS, built);
    takt_load_print(&report, stdout);
    return report.failures ? 0 : built;
}

int main(void) {
    static struct factory first, second;
    unsigned unguarded = race("unguarded", use_unguarded, &first);
    unsigned guarded = race("takt_once_get", use_once, &second);
    return unguarded >= 1 && guarded == 1 ? 0 : 1;
}
