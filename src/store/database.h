/* From a location to a connection whose tables have the right format. */
#ifndef TAKT_STORE_DATABASE_H
#define TAKT_STORE_DATABASE_H

#include "store/backend.h"

#define STORE_DEFAULT_TIMEOUT (5 * TAKT_SECOND)

typedef enum store_access {
    STORE_READ,
    STORE_WRITE,
    STORE_CREATE /* write, and make the file and the tables if they are missing */
} store_access;

/* Chooses the back end. Call tk_db_destroy afterwards, whatever this returns. */
takt_status tk_db_init(store_db *db, const char *location, takt_ns timeout);
void tk_db_destroy(store_db *db);

/* After a failure the connection is closed. */
takt_status tk_db_connect(store_db *db, store_access access);
void tk_db_disconnect(store_db *db);

#endif
