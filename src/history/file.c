#include "history/file.h"

#include "base/clock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_PATIENCE_MS = 60000 }; /* other runs hold the lock only while they commit */

/* What leads from each format to the next, from an empty file on. None of it reads a row, so an
 * upgrade takes no longer for a large file. */
static const char *const steps[] = {
    /* Rows are appended and found through the index on object_id. An alert then dirties about one
     * random page, however many objects there are. */
    "CREATE TABLE IF NOT EXISTS objects (id INTEGER PRIMARY KEY, object_id TEXT NOT NULL UNIQUE,"
    " n_points INTEGER NOT NULL, points BLOB NOT NULL)",

    "ALTER TABLE objects ADD ra REAL; ALTER TABLE objects ADD dec REAL;"
    "CREATE TABLE places (survey INTEGER, zone INTEGER, ra REAL, dec REAL, object_id TEXT,"
    " PRIMARY KEY (survey, zone, ra, dec, object_id)) WITHOUT ROWID",
};

enum { FORMAT = SL_COUNT(steps), FIRST_FORMAT_WITH_PLACES = 2 };

static const sl_database_kind history_kind = {
    .noun = "history", .application_id = 0x53544c48 /* "STLH" */, .version = FORMAT};

bool sl_history_file_is_damaged(const sl_database *database)
{
    return sqlite3_errcode(database->db) == SQLITE_CORRUPT;
}

starling_status sl_history_file_fault(const sl_database *database, starling_error *err)
{
    if (!sl_history_file_is_damaged(database))
        return sl_database_fault(database, err);
    return sl_fail(err, STARLING_IO_ERROR, "%s is damaged: " SL_HISTORY_REMEDY, database->path);
}

static starling_status read_format(const sl_database *database, int64_t *format,
                                   starling_error *err)
{
    return sl_database_integer(database, "PRAGMA user_version", format, err);
}

/* One transaction, so a kill leaves the old format or the new. */
static starling_status upgrade(const sl_database *database, starling_error *err)
{
    int64_t format;
    SL_TRY(sl_database_run(database, "BEGIN IMMEDIATE", err));
    SL_TRY(read_format(database, &format, err)); /* another run may have been first */
    for (int64_t step = SL_MAX(format, 0); step < FORMAT; step++)
        SL_TRY(sl_database_run(database, steps[step], err));
    char sql[128];
    sqlite3_snprintf(sizeof sql, sql,
                     "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                     history_kind.application_id, FORMAT);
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

static starling_status open_file(sl_database *database, const char *path, bool writable,
                                 bool *has_places, starling_error *err)
{
    int64_t format;
    SL_TRY(sl_database_open_as(database, &history_kind, path, writable, err));
    SL_TRY(read_format(database, &format, err));
    *has_places = writable || format >= FIRST_FORMAT_WITH_PLACES;
    if (!writable)
        return STARLING_OK;
    sqlite3_busy_timeout(database->db, LOCK_PATIENCE_MS);
    /* Pages are seldom used twice, and a larger cache costs more to search than it saves. */
    SL_TRY(sl_database_run(database,
                           "PRAGMA synchronous = FULL; PRAGMA cache_size = -8192;"
                           "PRAGMA wal_autocheckpoint = 16384",
                           err));
    if (format < FORMAT)
        SL_TRY(upgrade(database, err));
    return use_log(database, err);
}

starling_status sl_history_file_open(sl_database *database, const char *path, bool writable,
                                     bool *has_places, starling_error *err)
{
    starling_status status = open_file(database, path, writable, has_places, err);
    return status != STARLING_OK && sl_history_file_is_damaged(database)
               ? sl_history_file_fault(database, err)
               : status;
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
