/* Succeeds if the store can make its tables in an SQLite file. */
#include <takt/store.h>

#include <stdio.h>

int main(void) {
    takt_pool *pool;
    if (takt_create(NULL, &pool) != TAKT_OK)
        return 1;
    takt_store *store;
    char error[256] = "";
    takt_status status = takt_store_open(pool, "jobs.db", NULL, &store, error, sizeof error);
    if (status != TAKT_OK)
        fprintf(stderr, "%s: %s\n", takt_strerror(status), error);
    takt_store_release(store);
    return takt_destroy(pool) == TAKT_OK && status == TAKT_OK ? 0 : 1;
}
