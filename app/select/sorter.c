#include "select/sorter.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "results/packing.h"

struct sl_sorter {
    const sl_schema *schema;
    const sl_sort_key *keys;
    int key_count;
    bool latest;
    sqlite3 *db;
    sqlite3_stmt *insert, *query;
    sl_result blank;
    sl_buffer packed;
    sl_value added[];
};

static starling_status fault(const sl_sorter *self, starling_error *err)
{
    return sl_fail(err, STARLING_IO_ERROR, "cannot sort in $TMPDIR or /var/tmp: %s",
                   sqlite3_errmsg(self->db));
}

static starling_status start(sl_sorter *self, starling_error *err)
{
    sl_buffer create = {0}, insert = {0}, query = {0};
    sl_buffer_text(&create, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                            "PRAGMA cache_size = -131072; BEGIN;"
                            "CREATE TABLE rows (object_id, jd, ");
    sl_buffer_text(&insert, "INSERT INTO rows VALUES (?, ?, ");
    sl_buffer_text(&query, "SELECT packed FROM rows WHERE packed NOT NULL");
    if (self->latest)
        sl_buffer_text(&query, " AND (object_id IS NULL OR rowid IN (SELECT newest FROM (SELECT "
                               "rowid AS newest, max(jd) FROM rows GROUP BY object_id)))");
    sl_buffer_text(&query, " ORDER BY ");
    for (int i = 0; i < self->key_count; i++) {
        sl_buffer_printf(&create, "key%d, ", i);
        sl_buffer_text(&insert, "?, ");
        sl_buffer_printf(&query, "key%d%s NULLS LAST, ", i,
                         self->keys[i].descending ? " DESC" : "");
    }
    sl_buffer_text(&create, "packed)");
    sl_buffer_text(&insert, "?)");
    sl_buffer_text(&query, "rowid");
    bool failed =
        create.failed || insert.failed || query.failed ||
        sqlite3_open_v2("", &self->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_exec(self->db, sl_buffer_string(&create), NULL, NULL, NULL) ||
        sqlite3_prepare_v2(self->db, sl_buffer_string(&insert), -1, &self->insert, NULL) ||
        sqlite3_prepare_v2(self->db, sl_buffer_string(&query), -1, &self->query, NULL);
    sl_buffer_free(&create);
    sl_buffer_free(&insert);
    sl_buffer_free(&query);
    return failed ? fault(self, err) : STARLING_OK;
}

starling_status sl_sorter_new(const sl_schema *schema, const sl_sort_key *keys, int key_count,
                              bool latest, sl_sorter **sorter, starling_error *err)
{
    sl_sorter *self = calloc(1, sizeof *self + (size_t)schema->added_count * sizeof(sl_value));
    if (!self)
        return sl_out_of_memory(err);
    *self = (sl_sorter){schema, keys, key_count, latest};
    sl_result_unread(schema, &self->blank);
    starling_status status = start(self, err);
    if (status == STARLING_OK)
        *sorter = self;
    else
        sl_sorter_free(self);
    return status;
}

void sl_sorter_free(sl_sorter *sorter)
{
    if (!sorter)
        return;
    sqlite3_finalize(sorter->insert);
    sqlite3_finalize(sorter->query);
    sqlite3_close(sorter->db);
    sl_buffer_free(&sorter->packed);
    free(sorter);
}

static void bind_key(sqlite3_stmt *insert, int place, const sl_field *column, sl_value value)
{
    if (value.null)
        return;
    if (sl_field_is_integer(column))
        sqlite3_bind_int64(insert, place, value.integer);
    else if (sl_field_is_number(column))
        sqlite3_bind_double(insert, place, value.number);
    else
        sqlite3_bind_text(insert, place, value.text, -1, SQLITE_STATIC);
}

starling_status sl_sorter_add(sl_sorter *sorter, const sl_result *result, bool passes,
                              starling_error *err)
{
    if (!passes && !sorter->latest)
        return STARLING_OK;
    sqlite3_stmt *insert = sorter->insert;
    sqlite3_clear_bindings(insert);
    if (result->object_id[0])
        sqlite3_bind_text(insert, 1, result->object_id, -1, SQLITE_STATIC);
    sqlite3_bind_double(insert, 2, isfinite(result->jd) ? result->jd : -INFINITY);
    if (passes) {
        for (int i = 0; i < sorter->key_count; i++)
            bind_key(insert, 3 + i, sorter->keys[i].column,
                     sl_field_get(sorter->keys[i].column, result));
        sl_buffer_clear(&sorter->packed);
        sl_result_pack(&sorter->packed, &sorter->blank, result, sorter->schema->added_count);
        if (sorter->packed.failed)
            return sl_out_of_memory(err);
        sqlite3_bind_blob64(insert, 3 + sorter->key_count, sorter->packed.data, sorter->packed.size,
                            SQLITE_STATIC);
    }
    sqlite3_step(insert);
    return sqlite3_reset(insert) == SQLITE_OK ? STARLING_OK : fault(sorter, err);
}

starling_status sl_sorter_next(sl_sorter *sorter, sl_result *result, bool *found,
                               starling_error *err)
{
    int code = sqlite3_step(sorter->query);
    const uint8_t *packed = code == SQLITE_ROW ? sqlite3_column_blob(sorter->query, 0) : NULL;
    if (packed)
        sl_result_unpack(packed, &sorter->blank, result, sorter->added,
                         sorter->schema->added_count);
    *found = packed != NULL;
    return packed || code == SQLITE_DONE ? STARLING_OK : fault(sorter, err);
}
