/* The rows of a history file: one for each object, which holds all its points. */
#pragma once

#include "history/places.h"

/* Of one object; ZTF's busiest have some thousands. A row may pass it once, and is then refused
 * whole: were the last points left out instead, the curve would be cut short in silence. */
#define SL_MAX_HISTORY_POINTS 1000000
#define SL_HISTORY_TOO_LONG "its stored points are over the limit of 1000000"

/* What is known of one object. All zeros is a new one. */
typedef struct {
    sl_photometry photometry; /* owned; in time order */
    sl_place place;
    const char *fault; /* NULL, or static text: why its row cannot be used, and it has no points */
} sl_history_record;

/* For one thread at a time. Any number of processes may have the file open. */
typedef struct {
    sl_database database;
    sl_places places;
    sqlite3_stmt *select, *select_next, *insert, *update;
    bool met_damaged_page;
    sl_history_record merged;
    sl_buffer blob;
} sl_history_store;

/* See sl_history_file_open. The store must not move. The caller closes it, also on failure. */
starling_status sl_history_store_open(sl_history_store *store, const char *path, bool writable,
                                      starling_error *err);
void sl_history_store_close(sl_history_store *store);

/* Replaces `record` with the object's row. */
starling_status sl_history_store_read(sl_history_store *store, const char *object_id,
                                      sl_history_record *record, starling_error *err);

/* The same for the first row numbered `*id` or higher, which sets `*id` and `object_id`. The name
 * is empty if there is no such row, or it is on a damaged page. */
starling_status sl_history_store_read_next(sl_history_store *store, int64_t *id,
                                           char object_id[SL_NAME_SIZE], sl_history_record *record,
                                           starling_error *err);

/* Merges `news` into the object's row. A row with a fault stays as it is. Call it in a
 * transaction. */
starling_status sl_history_store_merge(sl_history_store *store, const char *object_id,
                                       const sl_history_record *news, starling_error *err);

/* Adds what `known` lacks; its own points and place win. `*learnt` says whether there was any, and
 * may be NULL. */
starling_status sl_history_extend(sl_history_record *known, const sl_history_record *later,
                                  bool *learnt, starling_error *err);

/* Calls `visit` for each object in the order of their ids, until one call fails. */
starling_status sl_history_store_each(sl_history_store *store,
                                      starling_status (*visit)(void *context, const char *object_id,
                                                               starling_error *err),
                                      void *context, starling_error *err);
