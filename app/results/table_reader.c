#include "results/table_reader.h"

#include <string.h>

#include "table/cell_value.h"

static const sl_table_options first_table;

typedef struct {
    sl_results results;
    sl_table_file *file;
    bool started;
    sl_added_column header[SL_MAX_RESULT_COLUMNS];
    char scratch[SL_MAX_RESULT_COLUMNS][SL_CELL_SCRATCH]; /* for numbers where text is wanted */
} table_reader;

static void release(sl_results *results) { sl_table_file_close(((table_reader *)results)->file); }

static starling_status read_cells(table_reader *self, sl_result *result, starling_error *err)
{
    for (int i = 0; i < self->results.info.column_count; i++) {
        const sl_field *field = self->results.columns[i];
        sl_file_cell cell = self->file->columns[i].cell;
        if (!field || cell.kind == SL_HOLDS_NULL)
            continue;
        if (field->type >= SL_FIELD_TEXT)
            cell =
                (sl_file_cell){SL_HOLDS_TEXT, .text = sl_file_cell_text(&cell, self->scratch[i])};
        sl_value value;
        bool right_kind = sl_cell_value(&cell, field->type, self->file->marks, &value);
        value.null &= right_kind;
        SL_TRY(sl_results_store(&self->results, field, result, value, right_kind, err));
    }
    return STARLING_OK;
}

static starling_status next(sl_results *results, sl_result *result, bool *found,
                            starling_error *err)
{
    table_reader *self = (table_reader *)results;
    for (int i = 0; !self->started && i < results->info.column_count; i++)
        self->file->columns[i].skipped = !results->columns[i];
    self->started = true;
    sl_row_outcome outcome;
    starling_status status = sl_table_file_next_row(self->file, &outcome, err);
    if (status != STARLING_OK)
        return sl_wrap(err, status, "%s", results->path);
    if (outcome == SL_ROW_BAD ||
        (outcome == SL_ROW_READ && read_cells(self, result, err) != STARLING_OK))
        return sl_wrap(err, STARLING_BAD_INPUT, "%s: %s %zu", results->path, self->file->row_word,
                       self->file->row_number);
    *found = outcome == SL_ROW_READ;
    return STARLING_OK;
}

static sl_field_type type_with(sl_field_type type, const sl_table_file *file,
                               const sl_file_cell *cell)
{
    if (cell->kind != SL_HOLDS_TEXT)
        return sl_type_with_cell(type, cell, file->marks);
    if (strcmp(file->row_word, "line") != 0) /* a format with types calls it text */
        return SL_FIELD_TEXT;
    bool flag = strcmp(cell->text, "True") == 0 || strcmp(cell->text, "False") == 0;
    return flag ? type : sl_type_with_cell(type, cell, file->marks);
}

/* Reads the columns that are no field once before, up to the end or to a fault, which is named when
 * its turn comes. */
static starling_status learn_types(table_reader *self, starling_error *err)
{
    sl_table_file *file;
    SL_TRY(sl_table_file_open(self->results.path, &first_table, &file, err));
    size_t count = SL_MIN(file->column_count, self->file->column_count);
    for (size_t i = 0; i < count; i++)
        file->columns[i].skipped = sl_schema_column(self->results.schema, self->header[i].name);
    for (sl_row_outcome outcome;
         sl_table_file_next_row(file, &outcome, NULL) == STARLING_OK && outcome == SL_ROW_READ;)
        for (size_t i = 0; i < count; i++)
            if (!file->columns[i].skipped)
                self->header[i].type =
                    type_with(self->header[i].type, file, &file->columns[i].cell);
    sl_table_file_close(file);
    return STARLING_OK;
}

static starling_status start(table_reader *self, bool peeks, starling_error *err)
{
    SL_TRY(sl_table_file_open(self->results.path, &first_table, &self->file, err));
    size_t count = self->file->column_count;
    bool any_foreign = false;
    for (size_t i = 0; i < SL_MIN(count, SL_MAX_RESULT_COLUMNS); i++) {
        const sl_file_column *column = &self->file->columns[i];
        self->header[i] = (sl_added_column){column->name, SL_FIELD_INT64, column->unit};
        any_foreign |= !sl_schema_column(self->results.schema, column->name);
    }
    if (any_foreign && !peeks && count <= SL_MAX_RESULT_COLUMNS)
        SL_TRY(learn_types(self, err));
    return sl_results_set_columns(&self->results, self->header, (int)count, NULL, 0, err);
}

starling_status sl_table_results_open(const char *path, FILE *file, bool peeks,
                                      sl_results **results, starling_error *err)
{
    fclose(file);
    table_reader *self = (table_reader *)sl_results_new(sizeof *self, path);
    if (!self)
        return sl_out_of_memory(err);
    *results = &self->results;
    self->results.next = next;
    self->results.release = release;
    starling_status status = start(self, peeks, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}
