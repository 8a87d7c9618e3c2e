#include "store/database.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DB_SPACE " \t\r\n"
#define DB_WORD  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

/* Format 1. Any change to these columns or to their meaning needs a new TAKT_STORE_FORMAT. */
static const char db_schema[] =
    "CREATE TABLE IF NOT EXISTS takt_format (version INTEGER NOT NULL);\n"
    "CREATE TABLE IF NOT EXISTS takt_jobs (\n"
    "  name TEXT NOT NULL PRIMARY KEY,\n"
    "  spec TEXT NOT NULL,\n"
    "  due BIGINT NOT NULL,\n"
    "  lease_until BIGINT NOT NULL DEFAULT 0,\n"
    "  owner TEXT,\n"
    "  token BIGINT NOT NULL DEFAULT 0,\n"
    "  attempts BIGINT NOT NULL DEFAULT 0,\n"
    "  last_ended BIGINT,\n"
    "  last_duration BIGINT,\n"
    "  last_error INTEGER,\n"
    "  last_message TEXT);\n"
    "INSERT INTO takt_format SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM takt_format);";

/* libpq knows its schemes in lower case only. */
static bool db_take_scheme(char *location, const char *scheme) {
    size_t length = strlen(scheme);
    if (strncasecmp(location, scheme, length) != 0)
        return false;
    for (size_t i = 0; i < length; i++)
        location[i] = scheme[i];
    return true;
}

/* "mysql://...", "host=... password=..." and ":memory:" must not become the names of files. */
static bool db_is_path(const char *location) {
    char after_word = location[strspn(location, DB_WORD)];
    return *location && after_word != ':' && after_word != '=' && !strstr(location, "://");
}

static takt_status db_choose_backend(store_db *db) {
    bool is_url = db_take_scheme(db->location, "postgres://") ||
                  db_take_scheme(db->location, "postgresql://");
    if (!is_url && !db_is_path(db->location))
        return tk_store_fail(&db->cause, TAKT_INVALID,
                             "expected the path of an SQLite file, or a URL that starts with "
                             "postgres:// or postgresql://");
#ifdef TAKT_STORE_POSTGRES
    if (is_url)
        db->backend = &tk_store_postgres;
#endif
#ifdef TAKT_STORE_SQLITE
    if (!is_url)
        db->backend = &tk_store_sqlite;
#endif
    return db->backend ? TAKT_OK
                       : tk_store_fail(&db->cause, TAKT_INVALID, "takt was built without %s",
                                       is_url ? "PostgreSQL" : "SQLite");
}

takt_status tk_db_init(store_db *db, const char *location, takt_ns timeout) {
    const char *start = location ? location + strspn(location, DB_SPACE) : "";
    size_t length = strlen(start);
    while (length > 0 && strchr(DB_SPACE, start[length - 1]))
        length--;
    *db = (store_db){.location = strndup(start, length), .timeout = timeout};
    return db->location ? db_choose_backend(db) : TAKT_NO_MEMORY;
}

void tk_db_disconnect(store_db *db) {
    if (db->handle)
        db->backend->close(db);
    db->handle = NULL;
}

void tk_db_destroy(store_db *db) {
    tk_db_disconnect(db);
    free(db->location);
}

typedef struct db_tables {
    bool format, jobs;
} db_tables;

static void db_note_table(const char *const *columns, void *context) {
    db_tables *found = context;
    *(strcmp(columns[0], "takt_jobs") == 0 ? &found->jobs : &found->format) = true;
}

static void db_note_version(const char *const *columns, void *version) {
    *(long *)version = strtol(columns[0], NULL, 10);
}

static takt_status db_check_version(store_db *db) {
    long version = 0;
    store_query query = {.sql = "SELECT max(version) FROM takt_format",
                         .on_row = db_note_version,
                         .context = &version};
    takt_status status = db->backend->query(db, &query);
    if (status != TAKT_OK || version == TAKT_STORE_FORMAT)
        return status;
    return tk_store_fail(&db->cause, TAKT_INVALID,
                         "the store has format %ld, and this version of takt knows only format %d",
                         version, TAKT_STORE_FORMAT);
}

/* Only reads. `*empty` tells whether both tables are missing. */
static takt_status db_inspect(store_db *db, bool *empty) {
    db_tables found = {0};
    store_query query = {
        .sql = db->backend->find_tables, .on_row = db_note_table, .context = &found};
    takt_status status = db->backend->query(db, &query);
    if (status == TAKT_OK && found.format)
        status = db_check_version(db);
    if (status == TAKT_OK && found.format != found.jobs)
        status = tk_store_fail(&db->cause, TAKT_INVALID,
                               "the database has only one of the tables takt_format and takt_jobs");
    *empty = !found.format;
    return status;
}

static takt_status db_set_up(store_db *db, store_access access) {
    bool empty = false;
    takt_status status = db_inspect(db, &empty);
    if (status != TAKT_OK)
        return status;
    if (empty && access != STORE_CREATE)
        return tk_store_fail(&db->cause, TAKT_INVALID, "the database has no table takt_jobs");
    if (access != STORE_READ && db->backend->prepare)
        status = db->backend->prepare(db);
    if (status == TAKT_OK && empty)
        status = db->backend->run_script(db, db_schema);
    /* Another version of takt may have won the race to create them. */
    return status == TAKT_OK && empty ? db_check_version(db) : status;
}

takt_status tk_db_connect(store_db *db, store_access access) {
    takt_status status = db->backend->open(db, access == STORE_CREATE);
    if (status == TAKT_OK)
        status = db_set_up(db, access);
    if (status != TAKT_OK)
        tk_db_disconnect(db);
    return status;
}
