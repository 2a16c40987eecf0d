/* Opening a SQLite file of starling's, and putting its faults into words. */
#pragma once

#include <sqlite3.h>
#include <time.h>

#include "base/error.h"

enum {
    SL_RESULTS_APPLICATION_ID = 0x53544c47, /* "STLG" */
    SL_RESULTS_FORMAT_VERSION = 1
};

#define SL_SQLITE_MAGIC "SQLite format 3" /* with its NUL, how each such file starts */

/* One of starling's kinds of SQLite file. */
typedef struct {
    const char *noun; /* "result" */
    int application_id, version;
} sl_database_kind;

typedef struct {
    sqlite3 *db;
    const sl_database_kind *kind;
    const char *path;         /* borrowed */
    bool unlocked;            /* read without locks, as its folder cannot be written */
    struct timespec modified; /* if so, the file's time when it was opened */
} sl_database;

/* Refuses, without changing it, a file that is not starling's or is of a newer format. An empty
 * file passes. The caller closes `database->db`, also after a failure. */
starling_status sl_database_open(sl_database *database, const char *path, bool writable,
                                 starling_error *err);

/* The same for a file that holds something other than results. */
starling_status sl_database_open_as(sl_database *database, const sl_database_kind *kind,
                                    const char *path, bool writable, starling_error *err);

/* Fails if what has been read may be torn, since an unlocked file has changed. */
starling_status sl_database_check_unchanged(const sl_database *database, starling_error *err);

/* Describes the connection's last fault. */
starling_status sl_database_fault(const sl_database *database, starling_error *err);

starling_status sl_database_run(const sl_database *database, const char *sql, starling_error *err);
starling_status sl_database_prepare(const sl_database *database, const char *sql,
                                    sqlite3_stmt **statement, starling_error *err);

/* The first column of the first row of a query. */
starling_status sl_database_integer(const sl_database *database, const char *sql, int64_t *value,
                                    starling_error *err);

/* Calls `take` on each row of a query; it returns false if memory runs out. */
starling_status sl_database_each_row(const sl_database *database, const char *sql,
                                     bool (*take)(void *context, sqlite3_stmt *row), void *context,
                                     starling_error *err);

starling_status sl_database_has_table(const sl_database *database, const char *table, bool *found,
                                      starling_error *err);
