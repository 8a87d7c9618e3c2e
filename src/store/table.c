#include "store/table.h"

#include "store/database.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define NOW "(SELECT now FROM clock)"
#define ROW NOW ", name, spec, due, lease_until, token, attempts"

#define VALUES(...)                                                                                \
    .values = (const char *const[]){__VA_ARGS__},                                                  \
    .value_count = sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)

/* The text lasts until the end of the enclosing block. */
#define DECIMAL(number) table_decimal((char[TABLE_DECIMAL_SIZE]){0}, (int64_t)(number))

enum {
    TABLE_DECIMAL_SIZE = 24
};

static const char *table_decimal(char *text, int64_t number) {
    (void)snprintf(text, TABLE_DECIMAL_SIZE, "%" PRId64, number);
    return text;
}

/* No number in the table is negative but an error, and sums of times rely on that. */
static int64_t table_number(const char *text) {
    int64_t number = strtoll(text, NULL, 10);
    return number > 0 ? number : 0;
}

static takt_status table_run(store_db *db, store_query query) {
    char sql[1024];
    (void)snprintf(sql, sizeof sql, "WITH clock AS (SELECT %s AS now) %s", db->backend->now,
                   query.sql);
    query.sql = sql;
    /* Tables that have vanished are not made again: the tokens would start over, unnoticed. */
    takt_status status = db->handle ? TAKT_OK : tk_db_connect(db, STORE_WRITE);
    if (status == TAKT_OK)
        status = db->backend->query(db, &query);
    if (status != TAKT_OK)
        tk_db_disconnect(db);
    return status;
}

static void table_parse_row(const char *const *columns, void *context) {
    store_row *row = context;
    row->now = table_number(columns[0]);
    row->found = *columns[1] != '\0';
    (void)snprintf(row->spec, sizeof row->spec, "%s", columns[2]);
    row->due = table_number(columns[3]);
    row->lease_until = table_number(columns[4]);
    row->token = (uint64_t)table_number(columns[5]);
    row->attempts = (uint64_t)table_number(columns[6]);
}

static takt_status table_run_for_row(store_db *db, store_row *row, store_query query) {
    query.on_row = table_parse_row;
    query.context = row;
    row->found = false;
    return table_run(db, query);
}

takt_status tk_table_read(store_db *db, const char *name, store_row *row) {
    static const char sql[] = "SELECT " ROW " FROM clock LEFT JOIN takt_jobs ON name = $1";
    return table_run_for_row(db, row, (store_query){.sql = sql, VALUES(name)});
}

/* `due` is later than the read, and so than every claim up to the token that was read. Without the
 * check of that token it could name an occurrence that has been finished meanwhile. */
takt_status tk_table_register(store_db *db, const char *name, const char *spec, takt_ns due,
                              store_row *row) {
    static const char sql[] =
        "INSERT INTO takt_jobs (name, spec, due) VALUES ($1, $2, CAST($3 AS BIGINT)) "
        "ON CONFLICT (name) DO UPDATE SET spec = excluded.spec, due = excluded.due, attempts = 0 "
        "WHERE takt_jobs.spec <> excluded.spec AND takt_jobs.token = CAST($4 AS BIGINT) "
        "RETURNING " ROW;
    return table_run_for_row(
        db, row, (store_query){.sql = sql, VALUES(name, spec, DECIMAL(due), DECIMAL(row->token))});
}

typedef struct table_poller {
    void (*visit)(const char *name, const store_row *row, void *context);
    void *context;
} table_poller;

static void table_poll_row(const char *const *columns, void *context) {
    const table_poller *poller = context;
    store_row row;
    table_parse_row(columns, &row);
    poller->visit(columns[1], &row, poller->context);
}

takt_status tk_table_poll(store_db *db, takt_ns horizon,
                          void (*visit)(const char *name, const store_row *row, void *context),
                          void *context) {
    static const char sql[] =
        "SELECT " ROW " FROM takt_jobs WHERE due <= " NOW " + CAST($1 AS BIGINT)";
    table_poller poller = {visit, context};
    return table_run(db, (store_query){.sql = sql,
                                       VALUES(DECIMAL(horizon)),
                                       .on_row = table_poll_row,
                                       .context = &poller});
}

takt_status tk_table_claim(store_db *db, const char *name, const char *spec, const char *owner,
                           takt_ns lease, store_row *row) {
    static const char sql[] =
        "UPDATE takt_jobs SET token = token + 1, attempts = attempts + 1, owner = $3, "
        "lease_until = " NOW " + CAST($4 AS BIGINT) "
        "WHERE name = $1 AND spec = $2 AND due <= " NOW " AND lease_until <= " NOW " "
        "RETURNING " ROW;
    return table_run_for_row(db, row,
                             (store_query){.sql = sql, VALUES(name, spec, owner, DECIMAL(lease))});
}

takt_status tk_table_renew(store_db *db, const char *name, uint64_t token, takt_ns lease,
                           store_row *row) {
    static const char sql[] =
        "UPDATE takt_jobs SET lease_until = " NOW " + CAST($3 AS BIGINT) "
        "WHERE name = $1 AND token = CAST($2 AS BIGINT) AND owner IS NOT NULL RETURNING " ROW;
    return table_run_for_row(
        db, row, (store_query){.sql = sql, VALUES(name, DECIMAL(token), DECIMAL(lease))});
}

/* If `due` is no longer the occurrence, a new schedule has set it, or this is a repeat. */
takt_status tk_table_finish(store_db *db, const char *name, const store_ticket *ticket,
                            store_row *row) {
    static const char sql[] =
        "UPDATE takt_jobs SET owner = NULL, lease_until = 0, attempts = 0, "
        "due = CASE WHEN due = CAST($3 AS BIGINT) THEN CAST($4 AS BIGINT) ELSE due END, "
        "last_ended = " NOW ", last_duration = CAST($5 AS BIGINT), "
        "last_error = CAST($6 AS BIGINT), last_message = $7 "
        "WHERE name = $1 AND token = CAST($2 AS BIGINT) RETURNING " ROW;
    return table_run_for_row(
        db, row,
        (store_query){.sql = sql,
                      VALUES(name, DECIMAL(ticket->token), DECIMAL(ticket->due),
                             DECIMAL(ticket->next_due), DECIMAL(ticket->duration),
                             DECIMAL(ticket->error), ticket->message)});
}

takt_status tk_table_hand_back(store_db *db, const char *name, const store_ticket *ticket,
                               store_row *row) {
    static const char sql[] =
        "UPDATE takt_jobs SET owner = NULL, lease_until = 0, "
        "attempts = CASE WHEN attempts > 0 THEN attempts - CAST($3 AS BIGINT) ELSE 0 END "
        "WHERE name = $1 AND token = CAST($2 AS BIGINT) AND owner IS NOT NULL RETURNING " ROW;
    return table_run_for_row(
        db, row,
        (store_query){.sql = sql,
                      VALUES(name, DECIMAL(ticket->token), ticket->started ? "0" : "1")});
}

typedef struct table_lister {
    bool (*visit)(const takt_store_entry *entry, void *user);
    void *user;
    bool go_on;
} table_lister;

static void table_list_row(const char *const *columns, void *context) {
    table_lister *lister = context;
    store_row row;
    table_parse_row(columns, &row);
    bool held = row.lease_until > row.now;
    takt_store_entry entry = {.name = columns[1],
                              .schedule = row.spec,
                              .due = row.due,
                              .holder = held ? columns[7] : "",
                              .lease_until = held ? row.lease_until : 0,
                              .token = row.token,
                              .attempts = row.attempts,
                              .last_ended = table_number(columns[8]),
                              .last_duration = table_number(columns[9]),
                              .last_error = (int)strtol(columns[10], NULL, 10),
                              .last_message = columns[11]};
    lister->go_on = lister->go_on && lister->visit(&entry, lister->user);
}

takt_status tk_table_list(store_db *db, bool (*visit)(const takt_store_entry *entry, void *user),
                          void *user) {
    char sql[256];
    (void)snprintf(sql, sizeof sql,
                   "SELECT " ROW ", owner, last_ended, last_duration, last_error, last_message "
                   "FROM takt_jobs ORDER BY name COLLATE %s",
                   db->backend->byte_order);
    table_lister lister = {visit, user, true};
    return table_run(db, (store_query){.sql = sql, .on_row = table_list_row, .context = &lister});
}
