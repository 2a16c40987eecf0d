/* The history file: a SQLite table with one row for each object, which holds all its points. */
#pragma once

#include "base/database.h"
#include "record/alert.h"

/* Of one object; ZTF's busiest have some thousands. A row may pass it once, and is then refused
 * whole: were the last points left out instead, the curve would be cut short in silence. */
#define SL_MAX_HISTORY_POINTS 1000000
#define SL_HISTORY_TOO_LONG "its stored points are over the limit of 1000000"

/* For one thread at a time. Any number of processes may have the file open. */
typedef struct {
    sl_database database;
    sqlite3_stmt *select, *insert, *update;
    sl_photometry merged;
    sl_buffer blob;
} sl_history_store;

/* Makes the file if there is none. `path` is borrowed. The caller closes it, also on failure. */
starling_status sl_history_store_open(sl_history_store *store, const char *path,
                                      starling_error *err);
/* The same for sl_history_store_read alone. The file must exist, and is not changed. */
starling_status sl_history_store_open_to_read(sl_history_store *store, const char *path,
                                              starling_error *err);
void sl_history_store_close(sl_history_store *store);

/* Replaces `photometry` with the object's stored points, in time order. If its row is damaged or
 * over the limit there are none, and `*fault`, which is otherwise NULL, says which. */
starling_status sl_history_store_read(sl_history_store *store, const char *object_id,
                                      sl_photometry *photometry, const char **fault,
                                      starling_error *err);

/* Tells `listener` of the alert's `history_fault`, if it has one. */
void sl_history_tell_fault(const sl_history_store *store, const sl_alert *alert,
                           const sl_listener *listener);

/* Merges `photometry` into the object's row, whose own points win. A row with a fault stays as it
 * is. Call it in a transaction. */
starling_status sl_history_store_merge(sl_history_store *store, const char *object_id,
                                       const sl_photometry *photometry, starling_error *err);

/* Appends `later`, then keeps the first point of each time and origin. */
starling_status sl_history_extend(sl_photometry *known, const sl_photometry *later,
                                  starling_error *err);

/* Whether a regular file's header says that it is a history file, of any version. */
bool sl_is_history_file(const char *path);

/* `photometry` and `fault` are as sl_history_store_read gives them. */
typedef starling_status (*sl_history_visit)(void *context, const char *object_id,
                                            const sl_photometry *photometry, const char *fault,
                                            starling_error *err);

/* Calls `visit` for each object in the order of their ids, until one call fails. */
starling_status sl_history_each(const char *path, sl_history_visit visit, void *context,
                                starling_error *err);
