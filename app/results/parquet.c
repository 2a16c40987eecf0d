/* Flat Parquet with plain values, one page for each column of a row group, and Snappy. DuckDB,
 * which reads Parquet for us, takes several times as long to write rows this wide. Field numbers
 * are those of the format's parquet.thrift. */
#include "results/parquet.h"

#include <snappy-c.h>
#include <stdlib.h>
#include <string.h>

#include "codec/parquet.h"
#include "results/column_notes.h"
#include "results/thrift.h"
#include "results/votable.h"

enum { GROUP_ROWS = 16384, GROUP_TEXT_BYTES = 32 << 20, USUAL_LONGEST_TEXT = 255 };
enum { BOOLEAN = 0, INT64 = 2, FLOAT = 4, DOUBLE = 5, BYTE_ARRAY = 6 };
enum { PLAIN = 0, RLE = 3, SNAPPY = 1, OPTIONAL = 1, UTF8 = 0, DATA_PAGE = 0 };

typedef struct {
    int type;
    size_t count;     /* of values that are not null */
    sl_buffer values; /* a text's own; the others have room for a group, and no `size` */
    uint64_t present; /* a bit for each of the latest 64 rows */
} column;

typedef struct {
    const sl_schema *schema;
    FILE *file;
    uint64_t offset, rows_before;
    size_t rows, text_bytes, group_count;
    column *columns;
    uint64_t (*present)[GROUP_ROWS / 64];
    sl_buffer page, packed, out, groups;
} writer;

bool sl_is_parquet(sl_bytes start)
{
    return start.size >= 4 && !memcmp(start.data, SL_PARQUET_MAGIC, 4);
}

static starling_status write_out(writer *self, starling_error *err)
{
    self->offset += self->out.size;
    return sl_write_out(&self->out, self->file, err);
}

static void add_value(writer *self, column *to, const sl_packed_row *row, int index)
{
    const sl_packed_cell *cell = &row->cells[index];
    size_t at = to->count++;
    if (to->type == FLOAT) {
        ((float *)to->values.data)[at] = (float)cell->number;
    } else if (to->type == BOOLEAN) {
        uint8_t *byte = &to->values.data[at / 8];
        *byte = (uint8_t)((at % 8 ? *byte : 0) | (cell->integer != 0) << at % 8);
    } else if (to->type == BYTE_ARRAY) {
        sl_buffer_append(&to->values, &cell->text.size, sizeof cell->text.size);
        sl_buffer_append(&to->values, row->texts + cell->text.start, cell->text.size);
        self->text_bytes += cell->text.size;
    } else {
        ((sl_packed_cell *)to->values.data)[at] = *cell;
    }
}

static void store_presence(writer *self)
{
    for (int i = 0; i < self->schema->column_count; i++) {
        self->present[i][(self->rows - 1) / 64] = self->columns[i].present;
        self->columns[i].present = 0;
    }
}

static void add_row(writer *self, const sl_packed_row *row)
{
    uint64_t bit = UINT64_C(1) << self->rows % 64;
    for (int i = 0, count = self->schema->column_count; i < count; i++)
        if (!row->nulls[i]) {
            self->columns[i].present |= bit;
            add_value(self, &self->columns[i], row, i);
        }
    if (++self->rows % 64 == 0)
        store_presence(self);
}

/* The definition levels, as one run of packed bits after their size, and then the values. */
static void fill_page(writer *self, int index)
{
    column *from = &self->columns[index];
    size_t level_bytes = (self->rows + 7) / 8;
    sl_buffer_clear(&self->page);
    sl_buffer_extend(&self->page, sizeof(uint32_t));
    sl_thrift_varint(&self->page, level_bytes << 1 | 1);
    sl_buffer_append(&self->page, self->present[index], level_bytes);
    if (!self->page.failed)
        memcpy(self->page.data, &(uint32_t){self->page.size - sizeof(uint32_t)}, sizeof(uint32_t));
    size_t bytes = from->type == BYTE_ARRAY ? from->values.size
                   : from->type == BOOLEAN  ? (from->count + 7) / 8
                                            : from->count * (from->type == FLOAT ? 4 : 8);
    sl_buffer_append(&self->page, from->values.data, bytes);
    self->page.failed |= from->values.failed;
    from->values.size = from->count = 0;
}

static void describe_chunk(writer *self, int index, size_t plain_bytes)
{
    sl_thrift chunk = {&self->groups};
    sl_thrift_count(&chunk, 2, SL_THRIFT_I64, self->offset);
    sl_thrift about = sl_thrift_struct(&chunk, 3);
    sl_thrift_count(&about, 1, SL_THRIFT_I32, (uint64_t)self->columns[index].type);
    sl_thrift_list(&about, 2, SL_THRIFT_I32, 2);
    sl_thrift_varint(about.out, 2 * (uint64_t)PLAIN);
    sl_thrift_varint(about.out, 2 * (uint64_t)RLE);
    sl_thrift_list(&about, 3, SL_THRIFT_TEXT, 1);
    sl_thrift_bare_text(about.out, self->schema->columns[index]->flat);
    sl_thrift_count(&about, 4, SL_THRIFT_I32, SNAPPY);
    sl_thrift_count(&about, 5, SL_THRIFT_I64, self->rows);
    sl_thrift_count(&about, 6, SL_THRIFT_I64, plain_bytes);
    sl_thrift_count(&about, 7, SL_THRIFT_I64, self->out.size);
    sl_thrift_count(&about, 9, SL_THRIFT_I64, self->offset);
    sl_thrift_end(&about);
    sl_thrift_end(&chunk);
}

static starling_status write_column(writer *self, int index, size_t *plain_bytes,
                                    starling_error *err)
{
    fill_page(self, index);
    size_t size = snappy_max_compressed_length(self->page.size);
    sl_buffer_clear(&self->packed);
    char *packed = (char *)sl_buffer_extend(&self->packed, size);
    if (!packed || self->page.failed ||
        snappy_compress((const char *)self->page.data, self->page.size, packed, &size) != SNAPPY_OK)
        return sl_out_of_memory(err);
    sl_thrift header = {&self->out};
    sl_thrift_count(&header, 1, SL_THRIFT_I32, DATA_PAGE);
    sl_thrift_count(&header, 2, SL_THRIFT_I32, self->page.size);
    sl_thrift_count(&header, 3, SL_THRIFT_I32, size);
    sl_thrift data = sl_thrift_struct(&header, 5);
    sl_thrift_count(&data, 1, SL_THRIFT_I32, self->rows);
    sl_thrift_count(&data, 2, SL_THRIFT_I32, PLAIN);
    sl_thrift_count(&data, 3, SL_THRIFT_I32, RLE);
    sl_thrift_count(&data, 4, SL_THRIFT_I32, RLE);
    sl_thrift_end(&data);
    sl_thrift_end(&header);
    size_t plain = self->out.size + self->page.size;
    *plain_bytes += plain;
    sl_buffer_append(&self->out, packed, size);
    describe_chunk(self, index, plain);
    return write_out(self, err);
}

static starling_status write_group(writer *self, starling_error *err)
{
    if (self->rows % 64)
        store_presence(self);
    sl_thrift group = {&self->groups};
    size_t plain_bytes = 0;
    sl_thrift_list(&group, 1, SL_THRIFT_STRUCT, (size_t)self->schema->column_count);
    for (int i = 0; i < self->schema->column_count; i++)
        SL_TRY(write_column(self, i, &plain_bytes, err));
    sl_thrift_count(&group, 2, SL_THRIFT_I64, plain_bytes);
    sl_thrift_count(&group, 3, SL_THRIFT_I64, self->rows);
    sl_thrift_end(&group);
    self->group_count++;
    self->rows_before += self->rows;
    self->rows = self->text_bytes = 0;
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

/* Units and descriptions, as astropy and TOPCAT look for them. */
static void add_notes(sl_thrift *footer, const sl_schema *schema)
{
    sl_buffer notes = {0}; /* keys and values, each with its NUL */
    size_t count = 3;
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *field = schema->columns[i];
        if (field->type < SL_FIELD_TEXT)
            continue;
        sl_buffer_printf(&notes, "table::len::%s%c%zu%c", field->flat, 0, longest_text(field), 0);
        count++;
    }
    sl_buffer_printf(&notes, "table_meta_yaml%c", 0);
    sl_astropy_yaml(&notes, schema, "");
    sl_buffer_printf(&notes, "%cIVOA.VOTable-Parquet.version%c1.0%cIVOA.VOTable-Parquet.content%c",
                     0, 0, 0, 0);
    sl_votable_without_data(&notes, schema);
    sl_thrift_list(footer, 5, SL_THRIFT_STRUCT, count);
    footer->out->failed |= notes.failed;
    for (const char *text = sl_buffer_string(&notes); !notes.failed && count-- > 0;) {
        sl_thrift note = {footer->out};
        for (int field = 1; field <= 2; field++, text += strlen(text) + 1)
            sl_thrift_text(&note, field, text);
        sl_thrift_end(&note);
    }
    sl_buffer_free(&notes);
}

static starling_status write_footer(writer *self, starling_error *err)
{
    const sl_schema *schema = self->schema;
    sl_thrift footer = {&self->out}, root = {&self->out};
    sl_thrift_count(&footer, 1, SL_THRIFT_I32, 1);
    sl_thrift_list(&footer, 2, SL_THRIFT_STRUCT, (size_t)schema->column_count + 1);
    sl_thrift_text(&root, 4, "schema");
    sl_thrift_count(&root, 5, SL_THRIFT_I32, (uint64_t)schema->column_count);
    sl_thrift_end(&root);
    for (int i = 0; i < schema->column_count; i++) {
        sl_thrift element = {&self->out};
        sl_thrift_count(&element, 1, SL_THRIFT_I32, (uint64_t)self->columns[i].type);
        sl_thrift_count(&element, 3, SL_THRIFT_I32, OPTIONAL);
        sl_thrift_text(&element, 4, schema->columns[i]->flat);
        if (self->columns[i].type == BYTE_ARRAY)
            sl_thrift_count(&element, 6, SL_THRIFT_I32, UTF8);
        sl_thrift_end(&element);
    }
    sl_thrift_count(&footer, 3, SL_THRIFT_I64, self->rows_before);
    sl_thrift_list(&footer, 4, SL_THRIFT_STRUCT, self->group_count);
    sl_buffer_append(&self->out, self->groups.data, self->groups.size);
    self->out.failed |= self->groups.failed;
    add_notes(&footer, schema);
    sl_thrift_text(&footer, 6, "starling version " STARLING_VERSION);
    sl_thrift_end(&footer);
    sl_buffer_append(&self->out, &(uint32_t){self->out.size}, sizeof(uint32_t));
    sl_buffer_text(&self->out, SL_PARQUET_MAGIC);
    return write_out(self, err);
}

static starling_status write_file(writer *self, sl_row_feed *feed, starling_error *err)
{
    static const int types[] = {BOOLEAN, INT64, INT64, FLOAT, DOUBLE, BYTE_ARRAY};
    for (int i = 0; i < self->schema->column_count; i++) {
        column *each = &self->columns[i];
        each->type = types[SL_MIN(self->schema->columns[i]->type, SL_FIELD_TEXT)];
        /* The odd size keeps the columns' ends in different sets of the cache. */
        if (!sl_buffer_extend(&each->values, GROUP_ROWS * sizeof(sl_packed_cell) + 64))
            return sl_out_of_memory(err);
        each->values.size = 0;
    }
    sl_buffer_text(&self->out, SL_PARQUET_MAGIC);
    SL_TRY(write_out(self, err));
    for (sl_packed_row row; sl_row_feed_next(feed, &row) == SL_FEED_ROW;) {
        add_row(self, &row);
        if (self->rows == GROUP_ROWS || self->text_bytes >= GROUP_TEXT_BYTES)
            SL_TRY(write_group(self, err));
    }
    if (self->rows)
        SL_TRY(write_group(self, err));
    return write_footer(self, err);
}

starling_status sl_write_parquet(const sl_whole_file *file, const sl_schema *schema,
                                 sl_row_feed *feed, starling_error *err)
{
    size_t width = (size_t)schema->column_count;
    writer self = {schema, file->stream, .columns = calloc(width, sizeof *self.columns),
                   .present = calloc(width, sizeof *self.present)};
    starling_status status =
        self.columns && self.present ? write_file(&self, feed, err) : sl_out_of_memory(err);
    for (size_t i = 0; self.columns && i < width; i++)
        sl_buffer_free(&self.columns[i].values);
    free(self.columns);
    free(self.present);
    sl_buffer_free(&self.page);
    sl_buffer_free(&self.packed);
    sl_buffer_free(&self.out);
    sl_buffer_free(&self.groups);
    return status;
}
