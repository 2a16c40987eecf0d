#include "results/parquet.h"

#include <stdlib.h>
#include <string.h>

#include "codec/parquet.h"
#include "results/column_notes.h"
#include "results/votable.h"

enum { USUAL_LONGEST_TEXT = 255 };

bool sl_is_parquet(sl_bytes start) { return start.size >= 4 && !memcmp(start.data, SL_PARQUET_MAGIC, 4); }

typedef struct {
    sl_row_feed *feed;
    size_t width;
    const char *names[SL_MAX_RESULT_COLUMNS];
    sl_parquet_kind kinds[SL_MAX_RESULT_COLUMNS];
    sl_buffer notes; /* the footer's keys and values, each with its NUL */
    const char *metadata[2 * SL_MAX_RESULT_COLUMNS + 7];
} parquet_table;

static starling_status next_row(void *context, sl_parquet_cell *cells, bool *ended, starling_error *err)
{
    (void)err;
    const parquet_table *table = context;
    sl_packed_row row;
    *ended = sl_row_feed_next(table->feed, &row) != SL_FEED_ROW;
    for (size_t i = 0; !*ended && i < table->width; i++) {
        cells[i].null = row.nulls[i];
        if (table->kinds[i] == SL_PARQUET_TEXT) {
            cells[i].text = sl_packed_text(&row, (int)i);
        } else {
            cells[i].integer = row.cells[i].integer;
            cells[i].number = row.cells[i].number;
        }
    }
    return STARLING_OK;
}

/* astropy cuts each text to this many characters, and fails on a null without it. */
static size_t longest_text(const sl_field *field)
{
    if (field->type == SL_FIELD_WARNING)
        return strlen(SL_UNTRAINED_WARNING);
    if (field->type == SL_FIELD_REASONS)
        return field->size + SL_REASON_COUNT;
    return field->size ? field->size : USUAL_LONGEST_TEXT;
}

static void describe(parquet_table *table, const sl_schema *schema)
{
    static const sl_parquet_kind kinds[] = {SL_PARQUET_BOOLEAN, SL_PARQUET_INTEGER, SL_PARQUET_INTEGER,
                                            SL_PARQUET_FLOAT,   SL_PARQUET_DOUBLE,  SL_PARQUET_TEXT};
    sl_buffer *notes = &table->notes;
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *field = schema->columns[i];
        table->names[i] = field->flat;
        table->kinds[i] = kinds[SL_MIN(field->type, SL_FIELD_TEXT)];
        if (table->kinds[i] == SL_PARQUET_TEXT)
            sl_buffer_printf(notes, "table::len::%s%c%zu%c", field->flat, 0, longest_text(field), 0);
    }
    sl_buffer_printf(notes, "table_meta_yaml%c", 0);
    sl_astropy_yaml(notes, schema, "");
    sl_buffer_printf(notes, "%cIVOA.VOTable-Parquet.version%c1.0%cIVOA.VOTable-Parquet.content%c", 0, 0, 0, 0);
    sl_votable_without_data(notes, schema);
    for (size_t at = 0, count = 0; !notes->failed && at < notes->size; at += strlen(table->metadata[count++]) + 1)
        table->metadata[count] = (const char *)notes->data + at;
}

starling_status sl_write_parquet(const sl_whole_file *file, const sl_schema *schema, sl_row_feed *feed,
                                 starling_error *err)
{
    parquet_table *table = calloc(1, sizeof *table);
    if (!table)
        return sl_out_of_memory(err);
    table->feed = feed;
    table->width = (size_t)schema->column_count;
    describe(table, schema);
    sl_parquet_rows rows = {table->names, table->kinds, table->width, table->metadata, next_row, table};
    starling_status status =
        table->notes.failed ? sl_out_of_memory(err) : sl_parquet_write(fileno(file->stream), &rows, err);
    sl_buffer_free(&table->notes);
    free(table);
    return status;
}
