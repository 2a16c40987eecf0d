#include "history/store.h"

#include "history/points_blob.h"
#include "record/photometry.h"

#include <string.h>

enum { ID, POINTS, N_POINTS, RA, DEC, OBJECT_ID }; /* the columns that are selected */

static starling_status prepare_select(const sl_database *database, bool has_places,
                                      const char *which, sqlite3_stmt **select, starling_error *err)
{
    char sql[160];
    sqlite3_snprintf(sizeof sql, sql,
                     "SELECT id, points, n_points, %s, object_id FROM objects WHERE %s",
                     has_places ? "ra, dec" : "NULL, NULL", which);
    return sl_database_prepare(database, sql, select, err);
}

starling_status sl_history_store_open(sl_history_store *store, const char *path, bool writable,
                                      starling_error *err)
{
    *store = (sl_history_store){0};
    sl_database *database = &store->database;
    bool has_places;
    SL_TRY(sl_history_file_open(database, path, writable, &has_places, err));
    SL_TRY(prepare_select(database, has_places, "object_id = ?", &store->select, err));
    SL_TRY(prepare_select(database, has_places, "id >= ? ORDER BY id", &store->select_next, err));
    if (has_places)
        SL_TRY(sl_places_open(&store->places, database, err));
    if (!writable)
        return STARLING_OK;
    SL_TRY(sl_database_prepare(
        database,
        "INSERT INTO objects (points, n_points, ra, dec, object_id) VALUES (?, ?, ?, ?, ?)",
        &store->insert, err));
    return sl_database_prepare(
        database, "UPDATE objects SET points = ?, n_points = ?, ra = ?, dec = ? WHERE id = ?",
        &store->update, err);
}

void sl_history_store_close(sl_history_store *store)
{
    sl_places_close(&store->places);
    sqlite3_finalize(store->select);
    sqlite3_finalize(store->select_next);
    sqlite3_finalize(store->insert);
    sqlite3_finalize(store->update);
    sqlite3_close(store->database.db);
    sl_photometry_free(&store->merged.photometry);
    sl_buffer_free(&store->blob);
}

static starling_status unpack_row(sqlite3_stmt *row, sl_history_record *record, starling_error *err)
{
    sl_photometry *photometry = &record->photometry;
    sl_bytes blob = {.data = sqlite3_column_blob(row, POINTS)};
    blob.size = (size_t)sqlite3_column_bytes(row, POINTS);
    bool counted = sqlite3_column_type(row, N_POINTS) == SQLITE_INTEGER;
    starling_status status =
        sl_points_unpack(blob, (size_t)sqlite3_column_int64(row, N_POINTS), photometry, err);
    if (status == STARLING_NO_MEMORY)
        return status;
    if (status != STARLING_OK || !counted)
        record->fault = "its stored points are damaged";
    else if (photometry->count > SL_MAX_HISTORY_POINTS)
        record->fault = SL_HISTORY_TOO_LONG;
    if (record->fault)
        photometry->count = 0;
    if (photometry->count > 0 && sqlite3_column_type(row, RA) != SQLITE_NULL)
        record->place = sl_place_at(photometry->points[0].survey, sqlite3_column_double(row, RA),
                                    sqlite3_column_double(row, DEC));
    return STARLING_OK;
}

/* All zeros for a new object. */
typedef struct {
    int64_t id;
    size_t blob_size;
    char object_id[SL_NAME_SIZE];
} stored_row;

static starling_status select_row(sl_history_store *store, sqlite3_stmt *select, stored_row *row,
                                  sl_history_record *record, starling_error *err)
{
    *row = (stored_row){0};
    *record = (sl_history_record){.photometry = record->photometry};
    record->photometry.count = 0;
    int code = sqlite3_step(select);
    starling_status status = STARLING_OK;
    if (code == SQLITE_ROW) {
        *row = (stored_row){sqlite3_column_int64(select, ID),
                            (size_t)sqlite3_column_bytes(select, POINTS)};
        sqlite3_snprintf(SL_NAME_SIZE, row->object_id, "%s",
                         sqlite3_column_text(select, OBJECT_ID));
        status = unpack_row(select, record, err);
    } else if (code == SQLITE_CORRUPT && sqlite3_get_autocommit(store->database.db)) {
        /* Within a transaction, SQLite would refuse all further writes. */
        record->fault = "its stored points are on a damaged page";
        store->met_damaged_page = true;
    } else if (code != SQLITE_DONE) {
        status = sl_history_file_fault(&store->database, err);
    }
    sqlite3_reset(select);
    return status == STARLING_OK ? sl_database_check_unchanged(&store->database, err) : status;
}

static starling_status find_row(sl_history_store *store, const char *object_id, stored_row *row,
                                sl_history_record *record, starling_error *err)
{
    sqlite3_bind_text(store->select, 1, object_id, -1, SQLITE_STATIC);
    return select_row(store, store->select, row, record, err);
}

starling_status sl_history_store_read_next(sl_history_store *store, int64_t *id,
                                           char object_id[SL_NAME_SIZE], sl_history_record *record,
                                           starling_error *err)
{
    stored_row row;
    sqlite3_bind_int64(store->select_next, 1, *id);
    SL_TRY(select_row(store, store->select_next, &row, record, err));
    *id = SL_MAX(*id, row.id);
    memcpy(object_id, row.object_id, SL_NAME_SIZE);
    return STARLING_OK;
}

starling_status sl_history_store_read(sl_history_store *store, const char *object_id,
                                      sl_history_record *record, starling_error *err)
{
    stored_row row;
    return find_row(store, object_id, &row, record, err);
}

/* Grows with each point, each flux that fills a gap left by format 1, and the place. */
static size_t knowledge(const sl_history_record *record)
{
    size_t amount = record->photometry.count + record->place.known;
    for (size_t i = 0; i < record->photometry.count; i++)
        amount += !isnan(record->photometry.points[i].flux);
    return amount;
}

starling_status sl_history_extend(sl_history_record *known, const sl_history_record *later,
                                  bool *learnt, starling_error *err)
{
    size_t before = learnt ? knowledge(known) : 0;
    if (!known->place.known)
        known->place = later->place;
    for (size_t i = 0; i < later->photometry.count; i++)
        if (!sl_photometry_add(&known->photometry, later->photometry.points[i]))
            return sl_out_of_memory(err);
    if (!sl_photometry_merge(&known->photometry))
        return sl_out_of_memory(err);
    if (learnt)
        *learnt = knowledge(known) > before;
    return STARLING_OK;
}

static starling_status write_merged(sl_history_store *store, const char *object_id,
                                    const stored_row *row, starling_error *err)
{
    const sl_history_record *merged = &store->merged;
    if (!sl_points_pack(&merged->photometry, row->blob_size, &store->blob))
        return sl_out_of_memory(err);
    sqlite3_stmt *write = row->id ? store->update : store->insert;
    sqlite3_bind_blob64(write, 1, store->blob.data, store->blob.size, SQLITE_STATIC);
    sqlite3_bind_int64(write, 2, (int64_t)merged->photometry.count);
    sqlite3_bind_double(write, 3, merged->place.known ? merged->place.ra : NAN); /* NaN is NULL */
    sqlite3_bind_double(write, 4, merged->place.known ? merged->place.dec : NAN);
    if (row->id)
        sqlite3_bind_int64(write, 5, row->id);
    else
        sqlite3_bind_text(write, 5, object_id, -1, SQLITE_STATIC);
    starling_status status = sqlite3_step(write) == SQLITE_DONE
                                 ? STARLING_OK
                                 : sl_history_file_fault(&store->database, err);
    sqlite3_reset(write);
    return status;
}

starling_status sl_history_store_merge(sl_history_store *store, const char *object_id,
                                       const sl_history_record *news, starling_error *err)
{
    stored_row row;
    sl_history_record *merged = &store->merged;
    SL_TRY(find_row(store, object_id, &row, merged, err));
    bool was_placed = merged->place.known, learnt;
    SL_TRY(sl_history_extend(merged, news, &learnt, err));
    if (merged->fault || !learnt)
        return STARLING_OK;
    if (merged->place.known && !was_placed)
        SL_TRY(sl_places_add(&store->places, object_id, &merged->place, err));
    return write_merged(store, object_id, &row, err);
}

starling_status sl_history_store_each(sl_history_store *store,
                                      starling_status (*visit)(void *context, const char *object_id,
                                                               starling_error *err),
                                      void *context, starling_error *err)
{
    const sl_database *database = &store->database;
    sqlite3_stmt *ids; /* from the index alone, so that a damaged row does not end the walk */
    SL_TRY(sl_database_prepare(database, "SELECT object_id FROM objects ORDER BY 1", &ids, err));
    starling_status status = STARLING_OK;
    for (int code; status == STARLING_OK && (code = sqlite3_step(ids)) != SQLITE_DONE;) {
        const char *object_id =
            code == SQLITE_ROW ? (const char *)sqlite3_column_text(ids, 0) : NULL;
        if (code != SQLITE_ROW)
            status = sl_history_file_fault(database, err);
        else if (!object_id)
            status = sl_fail(err, STARLING_BAD_INPUT, "%s: an object has no id", database->path);
        else
            status = visit(context, object_id, err);
    }
    sqlite3_finalize(ids);
    return status;
}
