#include "results/sqlite_reader.h"

#include <stdlib.h>
#include <string.h>

#include "base/database.h"

typedef struct {
    char **items;
    size_t count, capacity;
} text_list;

typedef struct {
    sl_results results;
    sl_database database;
    sqlite3_stmt *rows;
    size_t row;
    text_list scores, inputs, device;
} sqlite_reader;

static void free_texts(text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free((void *)list->items);
}

static void release(sl_results *results)
{
    sqlite_reader *self = (sqlite_reader *)results;
    sqlite3_finalize(self->rows);
    sqlite3_close(self->database.db);
    free_texts(&self->scores);
    free_texts(&self->inputs);
    free_texts(&self->device);
}

static bool take_text(void *context, sqlite3_stmt *row)
{
    text_list *list = context;
    const char *text = (const char *)sqlite3_column_text(row, 0);
    if (!sl_reserve((void *)&list->items, &list->capacity, list->count + 1, sizeof(char *)))
        return false;
    list->items[list->count] = strdup(text ? text : "");
    return list->items[list->count++] != NULL;
}

static starling_status read_cell(sqlite_reader *self, int column, const sl_field *field,
                                 sl_result *result, starling_error *err)
{
    sqlite3_stmt *row = self->rows;
    int type = sqlite3_column_type(row, column);
    sl_value value = {.null = type == SQLITE_NULL};
    bool right_kind;
    if (sl_field_is_integer(field)) {
        value.integer = sqlite3_column_int64(row, column);
        right_kind = type == SQLITE_INTEGER;
    } else if (sl_field_is_number(field)) {
        value.number = sqlite3_column_double(row, column);
        right_kind = type == SQLITE_FLOAT || type == SQLITE_INTEGER;
    } else {
        value.text = (const char *)sqlite3_column_text(row, column);
        right_kind = value.text != NULL;
    }
    return sl_results_store(&self->results, field, result, value, right_kind, err);
}

static starling_status next(sl_results *results, sl_result *result, bool *found,
                            starling_error *err)
{
    sqlite_reader *self = (sqlite_reader *)results;
    int code = sqlite3_step(self->rows);
    if (code != SQLITE_ROW)
        return code == SQLITE_DONE ? sl_database_check_unchanged(&self->database, err)
                                   : sl_database_fault(&self->database, err);
    self->row++;
    for (int i = 0; i < results->info.column_count; i++)
        if (results->columns[i] &&
            read_cell(self, i, results->columns[i], result, err) != STARLING_OK)
            return sl_wrap(err, STARLING_BAD_INPUT, "%s: row %zu", self->database.path, self->row);
    *found = true;
    return STARLING_OK;
}

static starling_status read_provenance(sqlite_reader *self, starling_error *err)
{
    const sl_database *database = &self->database;
    /* A score's column is spelt as its first run spelt it. */
    SL_TRY(sl_database_each_row(
        database, "SELECT name, min(rowid) FROM models GROUP BY lower(name) ORDER BY 2", take_text,
        &self->scores, err));
    SL_TRY(sl_database_each_row(database,
                                "SELECT path FROM inputs GROUP BY path ORDER BY min(rowid)",
                                take_text, &self->inputs, err));
    SL_TRY(sl_database_each_row(database, "SELECT device FROM runs ORDER BY run DESC LIMIT 1",
                                take_text, &self->device, err));
    self->results.info.inputs = (const char *const *)self->inputs.items;
    self->results.info.input_count = self->inputs.count;
    self->results.info.device = self->device.count ? self->device.items[0] : "";
    return STARLING_OK;
}

bool sl_is_sqlite(sl_bytes start)
{
    return start.size >= sizeof SL_SQLITE_MAGIC &&
           memcmp(start.data, SL_SQLITE_MAGIC, sizeof SL_SQLITE_MAGIC) == 0;
}

/* A cell may have any type, whatever its column declares. */
static starling_status learn_type(const sqlite_reader *self, const char *table,
                                  sl_added_column *column, starling_error *err)
{
    char *sql = sqlite3_mprintf(
        "SELECT ifnull(max(CASE typeof(\"%w\") WHEN 'integer' THEN %d WHEN 'real' THEN %d WHEN "
        "'null' THEN NULL ELSE %d END), %d) FROM %s",
        column->name, SL_FIELD_INT64, SL_FIELD_DOUBLE, SL_FIELD_TEXT, column->type, table);
    int64_t type = 0;
    starling_status status =
        sql ? sl_database_integer(&self->database, sql, &type, err) : sl_out_of_memory(err);
    sqlite3_free(sql);
    column->type = (sl_field_type)type;
    return status;
}

static starling_status read_columns(sqlite_reader *self, const char *table, bool peeks,
                                    sl_added_column *columns, starling_error *err)
{
    int count = sqlite3_column_count(self->rows);
    for (int i = 0; i < count; i++) {
        const char *declared = sqlite3_column_decltype(self->rows, i);
        columns[i].type = !declared || strcmp(declared, "TEXT") == 0 ? SL_FIELD_TEXT
                          : strcmp(declared, "REAL") == 0            ? SL_FIELD_DOUBLE
                                                                     : SL_FIELD_INT64;
        if (!(columns[i].name = sqlite3_column_name(self->rows, i)))
            return sl_out_of_memory(err);
        if (!peeks && strcmp(columns[i].name, "run") != 0 &&
            !sl_schema_column(self->results.schema, columns[i].name))
            SL_TRY(learn_type(self, table, &columns[i], err));
    }
    if (sl_results_set_columns(&self->results, columns, count,
                               (const char *const *)self->scores.items, self->scores.count,
                               err) != STARLING_OK)
        return sl_wrap(err, STARLING_BAD_INPUT, "%s", self->results.path);
    return STARLING_OK;
}

starling_status sl_sqlite_results_open(const char *path, FILE *file, bool peeks,
                                       sl_results **results, starling_error *err)
{
    fclose(file);
    sqlite_reader *self = (sqlite_reader *)sl_results_new(sizeof *self, path);
    if (!self)
        return sl_out_of_memory(err);
    *results = &self->results;
    self->results.next = next;
    self->results.release = release;
    bool alerts;
    SL_TRY(sl_database_open(&self->database, path, false, err));
    SL_TRY(sl_database_run(&self->database, "BEGIN", err)); /* one view, while a run writes */
    SL_TRY(
        sl_database_has_table(&self->database, sl_row_kinds[SL_ROWS_ALERTS].table, &alerts, err));
    SL_TRY(read_provenance(self, err));
    const char *table = sl_row_kinds[alerts ? SL_ROWS_ALERTS : SL_ROWS_FITS].table;
    char sql[64];
    snprintf(sql, sizeof sql, "SELECT * FROM %s", table);
    SL_TRY(sl_database_prepare(&self->database, sql, &self->rows, err));
    sl_added_column *columns = calloc((size_t)sqlite3_column_count(self->rows), sizeof *columns);
    starling_status status =
        columns ? read_columns(self, table, peeks, columns, err) : sl_out_of_memory(err);
    free(columns);
    return status;
}
