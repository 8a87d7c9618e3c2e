/* What differs between the databases. The statements themselves are shared, in table.c. */
#ifndef TAKT_STORE_BACKEND_H
#define TAKT_STORE_BACKEND_H

#include "store/text.h"

enum {
    STORE_MAX_COLUMNS = 12
};

/* Values go both ways as text, and NULL comes back as "". */
typedef struct store_query {
    const char *sql;
    const char *const *values; /* for $1, $2, ... */
    int value_count;
    /* May come before the commit: a row counts only once the query has given TAKT_OK. */
    void (*on_row)(const char *const *columns, void *context);
    void *context;
} store_query;

/* A connection. One thread uses it at a time. */
typedef struct store_db {
    const struct store_backend *backend;
    char *location;
    takt_ns timeout;
    void *handle;      /* the back end's; NULL while it is closed */
    store_cause cause; /* of the last failure */
} store_db;

/* The functions fail with TAKT_INVALID where waiting cannot help. */
typedef struct store_backend {
    const char *now;         /* an expression: the time in ns, the same throughout a statement */
    const char *byte_order;  /* the collation that compares bytes */
    const char *find_tables; /* a query: a row with the name of each of our tables that exists */
    /* Changes nothing, except that `may_create` allows an empty file. Close it after a failure. */
    takt_status (*open)(store_db *db, bool may_create);
    /* Settings that may write, and so must wait until the format is known. May be NULL. */
    takt_status (*prepare)(store_db *db);
    /* Runs several statements as one transaction, and one such script at a time. */
    takt_status (*run_script)(store_db *db, const char *script);
    /* Runs one statement and commits it. After a failure it may have taken effect or not. */
    takt_status (*query)(store_db *db, const store_query *query);
    void (*close)(store_db *db);
} store_backend;

extern const store_backend tk_store_sqlite;
extern const store_backend tk_store_postgres;

#endif
