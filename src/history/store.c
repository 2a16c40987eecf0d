#include "history/store.h"

#include "base/clock.h"
#include "history/points_blob.h"
#include "record/photometry.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_PATIENCE_MS = 60000 }; /* other runs hold the lock only while they commit */

static const sl_database_kind history_kind = {
    .noun = "history", .application_id = 0x53544c48 /* "STLH" */, .version = 1};

/* Rows are appended and found through the index on object_id. An alert then
 * dirties about one random page, however many objects there are. */
static starling_status create_table(const sl_database *database, starling_error *err)
{
    char sql[512];
    sqlite3_snprintf(sizeof sql, sql,
                     "BEGIN IMMEDIATE; PRAGMA application_id = %d; PRAGMA user_version = %d;"
                     "CREATE TABLE IF NOT EXISTS objects (id INTEGER PRIMARY KEY,"
                     " object_id TEXT NOT NULL UNIQUE, n_points INTEGER NOT NULL,"
                     " points BLOB NOT NULL); COMMIT",
                     history_kind.application_id, history_kind.version);
    return sl_database_run(database, sql, err);
}

/* The file keeps its write-ahead log for good, since any reader holds up a change of mode. SQLite
 * does not wait for the lock that the change needs, which two new runs can want at once. */
static starling_status use_log(const sl_database *database, starling_error *err)
{
    int64_t deadline = sl_now_ns() + LOCK_PATIENCE_MS * SL_MS;
    starling_status status;
    while ((status = sl_database_run(database, "PRAGMA journal_mode = WAL", err)) != STARLING_OK &&
           sqlite3_errcode(database->db) == SQLITE_BUSY && sl_now_ns() < deadline)
        sl_sleep_ns(10 * SL_MS);
    return status;
}

static starling_status prepare_select(sl_history_store *store, starling_error *err)
{
    return sl_database_prepare(&store->database,
                               "SELECT id, points, n_points FROM objects WHERE object_id = ?",
                               &store->select, err);
}

starling_status sl_history_store_open_to_read(sl_history_store *store, const char *path,
                                              starling_error *err)
{
    *store = (sl_history_store){0};
    SL_TRY(sl_database_open_as(&store->database, &history_kind, path, false, err));
    return prepare_select(store, err);
}

starling_status sl_history_store_open(sl_history_store *store, const char *path,
                                      starling_error *err)
{
    *store = (sl_history_store){0};
    sl_database *database = &store->database;
    SL_TRY(sl_database_open_as(database, &history_kind, path, true, err));
    sqlite3_busy_timeout(database->db, LOCK_PATIENCE_MS);
    bool made;
    SL_TRY(sl_database_has_table(database, "objects", &made, err));
    if (!made)
        SL_TRY(create_table(database, err));
    SL_TRY(use_log(database, err));
    /* Pages are seldom used twice, and a larger cache costs more to search than it saves. */
    SL_TRY(sl_database_run(database,
                           "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192;"
                           "PRAGMA wal_autocheckpoint = 16384",
                           err));
    SL_TRY(prepare_select(store, err));
    SL_TRY(sl_database_prepare(database,
                               "INSERT INTO objects (points, n_points, object_id) VALUES (?, ?, ?)",
                               &store->insert, err));
    return sl_database_prepare(database, "UPDATE objects SET points = ?, n_points = ? WHERE id = ?",
                               &store->update, err);
}

void sl_history_store_close(sl_history_store *store)
{
    sqlite3_finalize(store->select);
    sqlite3_finalize(store->insert);
    sqlite3_finalize(store->update);
    sqlite3_close(store->database.db);
    sl_photometry_free(&store->merged);
    sl_buffer_free(&store->blob);
}

/* The row's second and third columns are `points` and `n_points`. */
static starling_status unpack_row(const sl_database *database, sqlite3_stmt *row,
                                  sl_photometry *photometry, const char **fault,
                                  starling_error *err)
{
    sl_bytes blob = {.data = sqlite3_column_blob(row, 1)};
    blob.size = (size_t)sqlite3_column_bytes(row, 1);
    bool counted = sqlite3_column_type(row, 2) == SQLITE_INTEGER;
    starling_status status =
        sl_points_unpack(blob, (size_t)sqlite3_column_int64(row, 2), photometry, err);
    if (status == STARLING_NO_MEMORY)
        return status;
    if (status != STARLING_OK || !counted)
        *fault = "its stored points are damaged";
    else
        *fault = photometry->count > SL_MAX_HISTORY_POINTS ? SL_HISTORY_TOO_LONG : NULL;
    if (*fault)
        photometry->count = 0;
    return sl_database_check_unchanged(database, err);
}

/* All zeros for a new object. */
typedef struct {
    int64_t id;
    size_t blob_size;
    const char *fault;
} stored_row;

static starling_status find_row(sl_history_store *store, const char *object_id, stored_row *row,
                                sl_photometry *photometry, starling_error *err)
{
    *row = (stored_row){0};
    photometry->count = 0;
    sqlite3_bind_text(store->select, 1, object_id, -1, SQLITE_STATIC);
    int code = sqlite3_step(store->select);
    starling_status status = STARLING_OK;
    if (code == SQLITE_ROW) {
        *row = (stored_row){sqlite3_column_int64(store->select, 0),
                            (size_t)sqlite3_column_bytes(store->select, 1)};
        status = unpack_row(&store->database, store->select, photometry, &row->fault, err);
    } else if (code != SQLITE_DONE) {
        status = sl_database_fault(&store->database, err);
    }
    sqlite3_reset(store->select);
    return status;
}

starling_status sl_history_store_read(sl_history_store *store, const char *object_id,
                                      sl_photometry *photometry, const char **fault,
                                      starling_error *err)
{
    stored_row row;
    starling_status status = find_row(store, object_id, &row, photometry, err);
    *fault = row.fault;
    return status;
}

void sl_history_tell_fault(const sl_history_store *store, const sl_alert *alert,
                           const sl_listener *listener)
{
    if (alert->history_fault)
        sl_tell(listener, "%s: %s: %s, so candid %" PRId64 " has only its packet's",
                store->database.path, alert->object_id, alert->history_fault, alert->candid);
}

starling_status sl_history_extend(sl_photometry *known, const sl_photometry *later,
                                  starling_error *err)
{
    for (size_t i = 0; i < later->count; i++)
        if (!sl_photometry_add(known, later->points[i]))
            return sl_out_of_memory(err);
    return sl_photometry_merge(known) ? STARLING_OK : sl_out_of_memory(err);
}

starling_status sl_history_store_merge(sl_history_store *store, const char *object_id,
                                       const sl_photometry *photometry, starling_error *err)
{
    stored_row row;
    SL_TRY(find_row(store, object_id, &row, &store->merged, err));
    size_t stored = store->merged.count;
    SL_TRY(sl_history_extend(&store->merged, photometry, err));
    if (row.fault || store->merged.count == stored)
        return STARLING_OK;
    if (!sl_points_pack(&store->merged, row.blob_size, &store->blob))
        return sl_out_of_memory(err);
    sqlite3_stmt *write = row.id ? store->update : store->insert;
    sqlite3_bind_blob64(write, 1, store->blob.data, store->blob.size, SQLITE_STATIC);
    sqlite3_bind_int64(write, 2, (int64_t)store->merged.count);
    if (row.id)
        sqlite3_bind_int64(write, 3, row.id);
    else
        sqlite3_bind_text(write, 3, object_id, -1, SQLITE_STATIC);
    starling_status status =
        sqlite3_step(write) == SQLITE_DONE ? STARLING_OK : sl_database_fault(&store->database, err);
    sqlite3_reset(write);
    return status;
}

bool sl_is_history_file(const char *path)
{
    enum { APPLICATION_ID_AT = 68 }; /* in SQLite's header, big-endian */
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return false;
    char header[APPLICATION_ID_AT + 4] = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool whole = read(file, header, sizeof header) == (ssize_t)sizeof header;
    close(file);
    uint32_t id;
    memcpy(&id, header + APPLICATION_ID_AT, sizeof id);
    return whole && memcmp(header, SL_SQLITE_MAGIC, sizeof SL_SQLITE_MAGIC) == 0 &&
           __builtin_bswap32(id) == (uint32_t)history_kind.application_id;
}

static starling_status visit_rows(const sl_database *database, sqlite3_stmt *rows,
                                  sl_photometry *photometry, sl_history_visit visit, void *context,
                                  starling_error *err)
{
    int code;
    while ((code = sqlite3_step(rows)) == SQLITE_ROW) {
        const char *object_id = (const char *)sqlite3_column_text(rows, 0);
        if (!object_id)
            return sl_fail(err, STARLING_BAD_INPUT, "%s: an object has no id", database->path);
        const char *fault;
        SL_TRY(unpack_row(database, rows, photometry, &fault, err));
        SL_TRY(visit(context, object_id, photometry, fault, err));
    }
    return code == SQLITE_DONE ? STARLING_OK : sl_database_fault(database, err);
}

starling_status sl_history_each(const char *path, sl_history_visit visit, void *context,
                                starling_error *err)
{
    sl_database database;
    sqlite3_stmt *rows = NULL;
    sl_photometry photometry = {0};
    starling_status status = sl_database_open_as(&database, &history_kind, path, false, err);
    if (status == STARLING_OK)
        status = sl_database_prepare(
            &database, "SELECT object_id, points, n_points FROM objects ORDER BY object_id", &rows,
            err);
    if (status == STARLING_OK)
        status = visit_rows(&database, rows, &photometry, visit, context, err);
    sl_photometry_free(&photometry);
    sqlite3_finalize(rows);
    sqlite3_close(database.db);
    return status;
}
