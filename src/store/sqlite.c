/* SQLite: a file that the processes of one host share. The database's clock is that host's. */
#include "store/backend.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static takt_status lite_check(store_db *db, int code) {
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return TAKT_OK;
    return tk_store_fail(&db->cause, code == SQLITE_NOTADB ? TAKT_INVALID : TAKT_UNAVAILABLE,
                         "%s: %s", db->location, sqlite3_errmsg(db->handle));
}

static takt_status lite_execute(store_db *db, const char *sql) {
    return lite_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

static takt_status lite_check_file(store_db *db, bool may_create) {
    struct stat file;
    if (stat(db->location, &file) != 0) {
        if (errno == ENOENT && may_create)
            return TAKT_OK;
        return tk_store_fail(&db->cause, errno == ENOENT ? TAKT_INVALID : TAKT_UNAVAILABLE,
                             "%s: %s", db->location, strerror(errno));
    }
    /* SQLite takes a file of one byte for an empty one, and would overwrite it. */
    if (!S_ISREG(file.st_mode) || file.st_size == 1)
        return tk_store_fail(&db->cause, TAKT_INVALID, "%s: file is not a database", db->location);
    return TAKT_OK;
}

static takt_status lite_open(store_db *db, bool may_create) {
    takt_status status = lite_check_file(db, may_create);
    if (status != TAKT_OK)
        return status;
    sqlite3 *handle = NULL;
    int flags = SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0);
    int code = sqlite3_open_v2(db->location, &handle, flags, NULL);
    db->handle = handle;
    if (code != SQLITE_OK)
        return tk_store_fail(&db->cause, TAKT_UNAVAILABLE, "%s: %s: %s", db->location,
                             sqlite3_errmsg(handle), strerror(sqlite3_system_errno(handle)));
    sqlite3_busy_timeout(handle, (int)(db->timeout / TAKT_MS) + 1);

    /* A daemon may change its directory before the next connection. */
    char *absolute = strdup(sqlite3_db_filename(handle, "main"));
    if (!absolute)
        return tk_store_fail(&db->cause, TAKT_NO_MEMORY, "out of memory");
    free(db->location);
    db->location = absolute;
    return TAKT_OK;
}

static takt_status lite_prepare(store_db *db) {
    /* The change to WAL upgrades a read lock, and there SQLite gives up without its busy wait. */
    takt_ns deadline = takt_now(NULL) + db->timeout;
    int code = SQLITE_OK;
    while ((code = sqlite3_exec(db->handle, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
                                NULL, NULL, NULL)) == SQLITE_BUSY &&
           takt_now(NULL) < deadline)
        sqlite3_sleep(5);
    return lite_check(db, code);
}

static takt_status lite_run_script(store_db *db, const char *script) {
    takt_status status = lite_execute(db, "BEGIN IMMEDIATE");
    if (status == TAKT_OK)
        status = lite_execute(db, script);
    return status == TAKT_OK ? lite_execute(db, "COMMIT") : status;
}

/* To SQLite "$2" is a name, and not a position. */
static int lite_bind(sqlite3_stmt *statement, const store_query *query) {
    int code = SQLITE_OK;
    for (int i = sqlite3_bind_parameter_count(statement); i > 0 && code == SQLITE_OK; i--) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        if (strcmp(name, "$now") == 0)
            code = sqlite3_bind_int64(statement, i, takt_wall_now(NULL));
        else
            code = sqlite3_bind_text(statement, i, query->values[strtol(name + 1, NULL, 10) - 1],
                                     -1, SQLITE_STATIC);
    }
    return code;
}

static int lite_step(sqlite3_stmt *statement, const store_query *query) {
    int code = SQLITE_OK;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        const char *columns[STORE_MAX_COLUMNS];
        for (int i = 0; i < STORE_MAX_COLUMNS; i++) {
            const unsigned char *text =
                i < sqlite3_column_count(statement) ? sqlite3_column_text(statement, i) : NULL;
            columns[i] = text ? (const char *)text : "";
        }
        query->on_row(columns, query->context);
    }
    return code;
}

static takt_status lite_query(store_db *db, const store_query *query) {
    /* Writes to a file that has lost its name would succeed, and no other replica see them. */
    int moved = 0;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return tk_store_fail(&db->cause, TAKT_UNAVAILABLE, "%s: the file was moved or deleted",
                             db->location);
    sqlite3_stmt *statement = NULL;
    int code = sqlite3_prepare_v2(db->handle, query->sql, -1, &statement, NULL);
    if (code == SQLITE_OK)
        code = lite_bind(statement, query);
    if (code == SQLITE_OK)
        code = lite_step(statement, query);
    takt_status status = lite_check(db, code);
    sqlite3_finalize(statement);
    return status;
}

static void lite_close(store_db *db) {
    sqlite3_close(db->handle);
}

const store_backend tk_store_sqlite = {
    .now = "$now",
    .byte_order = "BINARY",
    .find_tables = "SELECT name FROM sqlite_master WHERE name IN ('takt_format', 'takt_jobs')",
    .open = lite_open,
    .prepare = lite_prepare,
    .run_script = lite_run_script,
    .query = lite_query,
    .close = lite_close,
};
