#include "base/database.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_PATIENCE_MS = 5000 };

starling_status sl_database_fault(const sl_database *database, starling_error *err)
{
    const char *path = database->path;
    int cause = sqlite3_system_errno(database->db);
    switch (sqlite3_errcode(database->db) & 0xff) {
    case SQLITE_NOMEM:
        return sl_out_of_memory(err);
    case SQLITE_BUSY:
        return sl_fail(err, STARLING_IO_ERROR, "%s: the database is locked by another program",
                       path);
    case SQLITE_NOTADB:
        return sl_fail(err, STARLING_BAD_INPUT, "%s is not a starling %s file", path,
                       database->kind->noun);
    case SQLITE_READONLY:
        return sl_fail(err, STARLING_IO_ERROR, "%s: the file or its folder is read-only", path);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        if (cause)
            return sl_fail(err, STARLING_IO_ERROR, "%s: %s", path, strerror(cause));
        break;
    default:
        break;
    }
    return sl_fail(err, STARLING_IO_ERROR, "%s: %s", path, sqlite3_errmsg(database->db));
}

starling_status sl_database_run(const sl_database *database, const char *sql, starling_error *err)
{
    if (sqlite3_exec(database->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        return sl_database_fault(database, err);
    return STARLING_OK;
}

starling_status sl_database_prepare(const sl_database *database, const char *sql,
                                    sqlite3_stmt **statement, starling_error *err)
{
    if (sqlite3_prepare_v2(database->db, sql, -1, statement, NULL) != SQLITE_OK)
        return sl_database_fault(database, err);
    return STARLING_OK;
}

starling_status sl_database_integer(const sl_database *database, const char *sql, int64_t *value,
                                    starling_error *err)
{
    sqlite3_stmt *query;
    SL_TRY(sl_database_prepare(database, sql, &query, err));
    starling_status status =
        sqlite3_step(query) == SQLITE_ROW ? STARLING_OK : sl_database_fault(database, err);
    *value = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return status;
}

starling_status sl_database_each_row(const sl_database *database, const char *sql,
                                     bool (*take)(void *context, sqlite3_stmt *row), void *context,
                                     starling_error *err)
{
    sqlite3_stmt *query;
    SL_TRY(sl_database_prepare(database, sql, &query, err));
    int code = sqlite3_step(query);
    while (code == SQLITE_ROW && take(context, query))
        code = sqlite3_step(query);
    starling_status status = STARLING_OK;
    if (code != SQLITE_DONE)
        status = code == SQLITE_ROW ? sl_out_of_memory(err) : sl_database_fault(database, err);
    sqlite3_finalize(query);
    return status;
}

starling_status sl_database_has_table(const sl_database *database, const char *table, bool *found,
                                      starling_error *err)
{
    char sql[128];
    int64_t count = 0;
    sqlite3_snprintf(sizeof sql, sql,
                     "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name = %Q",
                     table);
    starling_status status = sl_database_integer(database, sql, &count, err);
    *found = count > 0;
    return status;
}

static starling_status check_identity(const sl_database *database, starling_error *err)
{
    int64_t pages, application, version;
    SL_TRY(sl_database_integer(database, "PRAGMA page_count", &pages, err));
    SL_TRY(sl_database_integer(database, "PRAGMA application_id", &application, err));
    SL_TRY(sl_database_integer(database, "PRAGMA user_version", &version, err));
    struct stat file; /* SQLite takes a file of one byte for an empty one */
    bool empty = pages == 0 && (stat(database->path, &file) != 0 || file.st_size != 1);
    if (!empty && application != database->kind->application_id)
        return sl_fail(err, STARLING_BAD_INPUT, "%s is not a starling %s file", database->path,
                       database->kind->noun);
    if (version > database->kind->version)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "%s has %s format version %" PRId64 ", from a newer starling; this one "
                       "knows version %d",
                       database->path, database->kind->noun, version, database->kind->version);
    return STARLING_OK;
}

starling_status sl_database_open(sl_database *database, const char *path, bool writable,
                                 starling_error *err)
{
    static const sl_database_kind results = {"result", SL_RESULTS_APPLICATION_ID,
                                             SL_RESULTS_FORMAT_VERSION};
    return sl_database_open_as(database, &results, path, writable, err);
}

static starling_status connect_to(sl_database *database, int flags, const char *parameters,
                                  starling_error *err)
{
    /* With its "./", a name such as ":memory:" is a file's like any other. */
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, database->path[0] == '/' ? "file://" : "file:./");
    for (const char *at = database->path; *at; at++)
        sqlite3_str_appendf(uri, strchr("%?#", *at) ? "%%%02X" : "%c", *at);
    sqlite3_str_appendall(uri, parameters);
    char *text = sqlite3_str_finish(uri);
    if (!text)
        return sl_out_of_memory(err);
    int code =
        sqlite3_open_v2(text, &database->db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(text);
    if (code != SQLITE_OK)
        return sl_database_fault(database, err);
    sqlite3_busy_timeout(database->db, LOCK_PATIENCE_MS);
    return check_identity(database, err);
}

/* A file in WAL mode needs its log beside it, even to be read. With none there, it is complete. */
static bool lacks_only_a_log(const sl_database *database)
{
    int code = sqlite3_errcode(database->db);
    const char *name = sqlite3_db_filename(database->db, "main");
    return (code == SQLITE_CANTOPEN || code == SQLITE_READONLY) && name &&
           access(sqlite3_filename_wal(name), F_OK) != 0 &&
           access(sqlite3_filename_journal(name), F_OK) != 0;
}

starling_status sl_database_open_as(sl_database *database, const sl_database_kind *kind,
                                    const char *path, bool writable, starling_error *err)
{
    *database = (sl_database){.kind = kind, .path = path};
    /* A reader that may write can also tidy away the log of a run that was killed. */
    starling_status status =
        connect_to(database, SQLITE_OPEN_READWRITE | (writable ? SQLITE_OPEN_CREATE : 0), "", err);
    struct stat file;
    if (status != STARLING_IO_ERROR || writable || stat(path, &file) != 0 ||
        !lacks_only_a_log(database))
        return status;
    sqlite3_close(database->db);
    *database =
        (sl_database){.kind = kind, .path = path, .unlocked = true, .modified = file.st_mtim};
    return connect_to(database, SQLITE_OPEN_READONLY, "?immutable=1", err);
}

starling_status sl_database_check_unchanged(const sl_database *database, starling_error *err)
{
    struct stat file;
    if (database->unlocked && stat(database->path, &file) == 0 &&
        (file.st_mtim.tv_sec != database->modified.tv_sec ||
         file.st_mtim.tv_nsec != database->modified.tv_nsec))
        return sl_fail(err, STARLING_IO_ERROR, "%s was changed while it was read: try again",
                       database->path);
    return STARLING_OK;
}
