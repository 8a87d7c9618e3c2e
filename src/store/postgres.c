/* PostgreSQL. Nothing outlives a transaction, so a pooler may put each on another server process.
 *
 * A statement travels with its BEGIN, its time limit and its COMMIT in one write, so a replica that
 * stalls holds no lock. The server keeps that limit too: it does not notice a client that hangs up
 * while it waits for a lock, and each attempt would leave one more process behind. */
#include "store/backend.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

/* "takt" in ASCII. Concurrent CREATE TABLE IF NOT EXISTS can fail without such a lock. */
#define PG_CREATION_LOCK "1952541556"

/* The server's own limit gets this long to be reported, since its message says more. */
#define PG_GRACE (100 * TAKT_MS)

static takt_status pg_fail(store_db *db, const char *cause) {
    return tk_store_fail(&db->cause, TAKT_UNAVAILABLE, "PostgreSQL: %s", cause);
}

static takt_status pg_bad_url(store_db *db, const char *cause) {
    return tk_store_fail(&db->cause, TAKT_INVALID, "bad PostgreSQL URL: %s", cause);
}

/* A password with a raw '@' or '/' is read as a host, a port or a database, and those are shown. */
static bool pg_has_stray_at(const char *url) {
    const char *rest = strstr(url, "//") + 2;
    rest += strcspn(rest, "@/");
    return *rest && strchr(rest + 1, '@');
}

static bool pg_has_bad_port(const PQconninfoOption *option) {
    for (; option->keyword; option++)
        if (option->val && strcmp(option->keyword, "port") == 0)
            return option->val[strspn(option->val, "0123456789,")] != '\0';
    return false;
}

static takt_status pg_check_url(store_db *db) {
    if (pg_has_stray_at(db->location))
        return pg_bad_url(db, "write '@' as %40, and '/' in a password as %2F");
    char *message = NULL;
    PQconninfoOption *options = PQconninfoParse(db->location, &message);
    takt_status status = TAKT_OK;
    if (message) {
        message[strcspn(message, ":\"")] = '\0'; /* what follows quotes the URL */
        status = pg_bad_url(db, message);
    } else if (options && pg_has_bad_port(options)) {
        status = pg_bad_url(db, "the port is not a number");
    }
    PQfreemem(message);
    PQconninfoFree(options);
    return status;
}

static void pg_ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

static takt_status pg_open(store_db *db, bool may_create) {
    (void)may_create;
    takt_status status = pg_check_url(db);
    if (status != TAKT_OK)
        return status;
    char seconds[24];
    (void)snprintf(seconds, sizeof seconds, "%" PRId64,
                   (db->timeout + TAKT_SECOND - 1) / TAKT_SECOND);
    /* The URL overrides what stands before it. SQL_ASCII turns conversion off, which could fail. */
    const char *const keys[] = {"connect_timeout", "fallback_application_name", "dbname",
                                "client_encoding", NULL};
    const char *const values[] = {seconds, "takt", db->location, "SQL_ASCII", NULL};
    PGconn *connection = PQconnectdbParams(keys, values, 1);
    db->handle = connection;
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) != 0 ||
        !PQenterPipelineMode(connection))
        return pg_fail(db, PQerrorMessage(connection));
    PQsetNoticeProcessor(connection, pg_ignore_notice, NULL);
    return TAKT_OK;
}

static bool pg_send_plain(PGconn *connection, const char *sql) {
    return PQsendQueryParams(connection, sql, 0, NULL, NULL, NULL, NULL, 0);
}

static bool pg_send(store_db *db, const store_query *query) {
    char limit[64];
    (void)snprintf(limit, sizeof limit, "SET LOCAL statement_timeout = %" PRId64,
                   db->timeout / TAKT_MS + 1);
    return pg_send_plain(db->handle, "BEGIN ISOLATION LEVEL READ COMMITTED") &&
           pg_send_plain(db->handle, limit) &&
           PQsendQueryParams(db->handle, query->sql, query->value_count, NULL, query->values, NULL,
                             NULL, 0) &&
           pg_send_plain(db->handle, "COMMIT") && PQpipelineSync(db->handle);
}

/* Waits until PQgetResult would not block. */
static takt_status pg_await(store_db *db, takt_ns deadline) {
    while (PQisBusy(db->handle)) {
        int unsent = PQflush(db->handle);
        struct pollfd socket = {.fd = PQsocket(db->handle),
                                .events = unsent > 0 ? POLLIN | POLLOUT : POLLIN};
        takt_ns left = deadline - takt_now(NULL);
        if (poll(&socket, 1, left > 0 ? (int)(left / TAKT_MS) + 1 : 0) == 0)
            return pg_fail(db, "the server did not answer in time");
        if (unsent < 0 || !PQconsumeInput(db->handle))
            return pg_fail(db, PQerrorMessage(db->handle));
    }
    return TAKT_OK;
}

static void pg_deliver(const PGresult *result, const store_query *query) {
    for (int row = 0; row < PQntuples(result); row++) {
        const char *columns[STORE_MAX_COLUMNS];
        for (int i = 0; i < STORE_MAX_COLUMNS; i++)
            columns[i] = i < PQnfields(result) ? PQgetvalue(result, row, i) : "";
        query->on_row(columns, query->context);
    }
}

static takt_status pg_take_result(store_db *db, const store_query *query, bool *done) {
    PGresult *result = PQgetResult(db->handle);
    takt_status status = TAKT_OK;
    if (!result) /* the end of one statement's results */
        return PQstatus(db->handle) == CONNECTION_OK ? TAKT_OK
                                                     : pg_fail(db, PQerrorMessage(db->handle));
    if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
        const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
        status = pg_fail(db, primary ? primary : PQresultErrorMessage(result));
    }
    pg_deliver(result, query);
    *done = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
    PQclear(result);
    return status;
}

static takt_status pg_query(store_db *db, const store_query *query) {
    takt_ns deadline = takt_now(NULL) + db->timeout + PG_GRACE;
    takt_status status = pg_send(db, query) ? TAKT_OK : pg_fail(db, PQerrorMessage(db->handle));
    for (bool done = false; status == TAKT_OK && !done;) {
        status = pg_await(db, deadline);
        if (status == TAKT_OK)
            status = pg_take_result(db, query, &done);
    }
    return status;
}

static takt_status pg_run_script(store_db *db, const char *script) {
    char sql[2048];
    (void)snprintf(sql, sizeof sql,
                   "DO $$ BEGIN PERFORM pg_advisory_xact_lock(" PG_CREATION_LOCK "); %s END $$",
                   script);
    return pg_query(db, &(store_query){.sql = sql});
}

static void pg_close(store_db *db) {
    PQfinish(db->handle);
}

const store_backend tk_store_postgres = {
    .now = "CAST(extract(epoch FROM statement_timestamp()) * 1000000 AS BIGINT) * 1000",
    .byte_order = "\"C\"",
    .find_tables = "SELECT relname FROM pg_class WHERE relname IN ('takt_format', 'takt_jobs') "
                   "AND pg_table_is_visible(oid)",
    .open = pg_open,
    .run_script = pg_run_script,
    .query = pg_query,
    .close = pg_close,
};
