/* The statements on takt_jobs. Each commits by itself, and uses the database's clock alone.
 *
 * Each connects first if it must, and disconnects after a failure, when it may have taken effect or
 * not. So every one of them is safe to send twice, and safe to arrive late. */
#ifndef TAKT_STORE_TABLE_H
#define TAKT_STORE_TABLE_H

#include "store/backend.h"

enum {
    STORE_SPEC_SIZE = 2 * TAKT_CALENDAR_MAX_EXPRESSION
};

/* A job's row after a statement. */
typedef struct store_row {
    bool found;  /* false: there is no such row, or the statement's condition did not hold */
    takt_ns now; /* on the database's clock */
    takt_ns due, lease_until;
    uint64_t token, attempts;
    char spec[STORE_SPEC_SIZE];
} store_row;

/* What a holder needs to end its claim. */
typedef struct store_ticket {
    uint64_t token;
    takt_ns due;      /* the occurrence */
    takt_ns next_due; /* the first firing after the claim */
    bool started;
    takt_ns duration;
    int error;
    char message[sizeof((takt_outcome *)0)->message];
} store_ticket;

/* Sets `row->now` even if there is no row. */
takt_status tk_table_read(store_db *db, const char *name, store_row *row);

/* Inserts the row or replaces its schedule, unless it has changed since it was read as `*row`. */
takt_status tk_table_register(store_db *db, const char *name, const char *spec, takt_ns due,
                              store_row *row);

/* Visits the rows that are due within `horizon`. */
takt_status tk_table_poll(store_db *db, takt_ns horizon,
                          void (*visit)(const char *name, const store_row *row, void *context),
                          void *context);

/* Takes the lease if the job is due, nobody holds it, and its schedule is still `spec`. */
takt_status tk_table_claim(store_db *db, const char *name, const char *spec, const char *owner,
                           takt_ns lease, store_row *row);
takt_status tk_table_renew(store_db *db, const char *name, uint64_t token, takt_ns lease,
                           store_row *row);
takt_status tk_table_finish(store_db *db, const char *name, const store_ticket *ticket,
                            store_row *row);

/* Ends the lease and leaves the occurrence due. An attempt that never started does not count. */
takt_status tk_table_hand_back(store_db *db, const char *name, const store_ticket *ticket,
                               store_row *row);

takt_status tk_table_list(store_db *db, bool (*visit)(const takt_store_entry *entry, void *user),
                          void *user);

#endif
