#include "observe/attach.h"

#include "os/memory.h"

takt_status tk_observer_find(takt_pool *pool, tk_observer_fn *on_run, void **context) {
    /* Refuses a NULL pool, and one from before a fork, whose locks may be held for ever. */
    takt_counts counts;
    takt_status status = takt_count(pool, &counts);
    *context = status == TAKT_OK ? takt_find_observer(pool, on_run) : NULL;
    return status;
}

takt_status tk_observer_attach(takt_pool *pool, tk_observer_fn *on_run,
                               void (*release)(void *context), size_t size, void **context) {
    takt_status status = tk_observer_find(pool, on_run, context);
    if (status != TAKT_OK || *context != NULL)
        return status;
    void *fresh = tk_alloc(size);
    if (fresh == NULL)
        return TAKT_NO_MEMORY;
    status = takt_add_observer(pool, on_run, release, fresh);
    if (status == TAKT_OK)
        *context = takt_find_observer(pool, on_run);
    else
        tk_free(fresh);
    return status;
}
