/* The header gives the number of rows and the width of each text, so the rows wait in a scratch
 * file until all have come. There a text is its size and then its bytes. */
#include "results/fits_table.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "results/column_notes.h"

enum { CARD = 80, RECORD = 2880, MOST_COLUMNS = 999, LONGEST_VALUE = 68, COMMENT_WIDTH = 70 };

static const struct {
    char form;
    uint32_t size;
} forms[] = {{'L', 1}, {'J', 4}, {'K', 8}, {'E', 4}, {'D', 8}};

typedef struct {
    const sl_schema *schema;
    FILE *file, *scratch;
    uint32_t widths[MOST_COLUMNS];
    size_t rows, row_size;
    sl_buffer bytes, stored;
} fits_table;

bool sl_is_fits_table(sl_bytes start)
{
    return start.size >= 9 && !memcmp(start.data, "SIMPLE  =", 9);
}

/* FITS has only printable ASCII, so any other character becomes "?". */
static void add_ascii(sl_buffer *bytes, sl_bytes text)
{
    uint8_t *start = sl_buffer_extend(bytes, text.size), *to = start;
    if (!start)
        return;
    for (const uint8_t *at = text.data; at < text.data + text.size; at++)
        if ((*at & 0xc0) != 0x80)
            *to++ = *at >= ' ' && *at <= '~' ? *at : '?';
    bytes->size -= text.size - (size_t)(to - start);
}

static void pad(sl_buffer *bytes, size_t count, uint8_t filler)
{
    uint8_t *to = sl_buffer_extend(bytes, count);
    if (to)
        memset(to, filler, count);
}

static void end_card(sl_buffer *header) { pad(header, (CARD - header->size % CARD) % CARD, ' '); }

static void add_plain(sl_buffer *header, const char *key, int column, const char *value)
{
    char name[16];
    snprintf(name, sizeof name, "%s%.0d", key, column);
    sl_buffer_printf(header, value[0] == '\'' ? "%-8s= %s" : "%-8s= %20s", name, value);
    end_card(header);
}

static void add_integer(sl_buffer *header, const char *key, int column, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", (long long)value);
    add_plain(header, key, column, digits);
}

/* Cut to fit one card; left out if it is empty. */
static void add_text(sl_buffer *header, const char *key, int column, const char *value)
{
    char quoted[CARD] = "'";
    size_t length = 1;
    for (const char *at = value; *at && length + (*at == '\'') <= LONGEST_VALUE; at++) {
        quoted[length++] = (char)(*at >= ' ' && *at <= '~' ? *at : '?');
        if (*at == '\'')
            quoted[length++] = '\'';
    }
    while (length <= 8)
        quoted[length++] = ' ';
    quoted[length] = '\'';
    if (*value)
        add_plain(header, key, column, quoted);
}

/* astropy takes descriptions only from this block, in which a backslash continues a line. */
static void add_astropy_notes(sl_buffer *header, const sl_schema *schema)
{
    sl_buffer yaml = {0};
    sl_buffer_text(&yaml, "--BEGIN-ASTROPY-SERIALIZED-COLUMNS--\n");
    sl_astropy_yaml(&yaml, schema, "");
    sl_buffer_text(&yaml, "--END-ASTROPY-SERIALIZED-COLUMNS--\n");
    header->failed |= yaml.failed;
    for (const char *at = sl_buffer_string(&yaml); *at && !yaml.failed; at += *at == '\n') {
        size_t length = SL_MIN(strcspn(at, "\n"), COMMENT_WIDTH);
        sl_buffer_text(header, "COMMENT ");
        add_ascii(header, (sl_bytes){(const uint8_t *)at, length});
        at += length;
        sl_buffer_text(header, *at == '\n' ? "" : "\\");
        end_card(header);
    }
    sl_buffer_free(&yaml);
}

static void end_header(sl_buffer *header)
{
    sl_buffer_text(header, "END");
    pad(header, RECORD - header->size % RECORD, ' ');
}

static void describe_column(sl_buffer *header, const sl_field *field, int number, uint32_t width)
{
    char form[16];
    if (field->type >= SL_FIELD_TEXT)
        snprintf(form, sizeof form, "%uA", width);
    else
        snprintf(form, sizeof form, "%c", forms[field->type].form);
    add_text(header, "TTYPE", number, field->flat);
    add_text(header, "TFORM", number, form);
    add_text(header, "TUNIT", number, sl_standard_unit(field));
    add_text(header, "TUCD", number, sl_content_descriptor(field));
    add_text(header, "TCOMM", number, field->description);
    if (field->type == SL_FIELD_INT32 || field->type == SL_FIELD_INT64)
        add_integer(header, "TNULL", number, field->type == SL_FIELD_INT32 ? INT32_MIN : INT64_MIN);
}

static void add_headers(sl_buffer *header, const fits_table *table)
{
    const sl_schema *schema = table->schema;
    add_plain(header, "SIMPLE", 0, "T");
    add_integer(header, "BITPIX", 0, 8);
    add_integer(header, "NAXIS", 0, 0);
    add_plain(header, "EXTEND", 0, "T");
    end_header(header);

    add_text(header, "XTENSION", 0, "BINTABLE");
    add_integer(header, "BITPIX", 0, 8);
    add_integer(header, "NAXIS", 0, 2);
    add_integer(header, "NAXIS", 1, (int64_t)table->row_size);
    add_integer(header, "NAXIS", 2, (int64_t)table->rows);
    add_integer(header, "PCOUNT", 0, 0);
    add_integer(header, "GCOUNT", 0, 1);
    add_integer(header, "TFIELDS", 0, schema->column_count);
    for (int i = 0; i < schema->column_count; i++)
        describe_column(header, schema->columns[i], i + 1, table->widths[i]);
    add_text(header, "EXTNAME", 0, sl_row_kinds[schema->kind].table);
    add_text(header, "CREATOR", 0, SL_CREATOR);
    add_astropy_notes(header, schema);
    end_header(header);
}

static void add_number(sl_buffer *bytes, sl_field_type type, sl_packed_cell cell, bool null)
{
    union {
        float single;
        uint32_t bits;
    } narrow = {.single = null ? NAN : (float)cell.number};
    if (type == SL_FIELD_BOOL)
        cell.integer = null ? 0 : cell.integer ? 'T' : 'F';
    else if (type == SL_FIELD_FLOAT)
        cell.integer = narrow.bits;
    else if (null && type == SL_FIELD_DOUBLE)
        cell.number = NAN;
    else if (null)
        cell.integer = type == SL_FIELD_INT32 ? INT32_MIN : INT64_MIN;
    uint64_t big = htobe64((uint64_t)cell.integer);
    sl_buffer_append(bytes, (const uint8_t *)&big + sizeof big - forms[type].size,
                     forms[type].size);
}

/* A stored row, like each text in it, follows its size. */
static void put_size(sl_buffer *bytes, size_t at, uint32_t *widest)
{
    uint32_t size = (uint32_t)(bytes->size - at - sizeof size);
    if (!bytes->failed)
        memcpy(bytes->data + at, &size, sizeof size);
    *widest = SL_MAX(*widest, size);
}

static starling_status store_row(fits_table *table, const sl_packed_row *row, starling_error *err)
{
    sl_buffer *bytes = &table->bytes;
    pad(bytes, sizeof(uint32_t), 0);
    for (int i = 0; i < table->schema->column_count; i++) {
        sl_field_type type = table->schema->columns[i]->type;
        size_t at = bytes->size;
        if (type < SL_FIELD_TEXT) {
            add_number(bytes, type, row->cells[i], row->nulls[i]);
            continue;
        }
        pad(bytes, sizeof(uint32_t), 0);
        add_ascii(bytes, sl_packed_text(row, i));
        put_size(bytes, at, &table->widths[i]);
    }
    put_size(bytes, 0, &(uint32_t){0});
    table->rows++;
    return sl_write_out(bytes, table->scratch, err);
}

static starling_status copy_row(fits_table *table, starling_error *err)
{
    uint32_t size;
    uint8_t *at = NULL;
    sl_buffer_clear(&table->stored);
    if (fread(&size, sizeof size, 1, table->scratch) != 1 ||
        !(at = sl_buffer_extend(&table->stored, size)) || fread(at, size, 1, table->scratch) != 1)
        return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
    for (int i = 0; i < table->schema->column_count; i++) {
        size = table->widths[i];
        if (table->schema->columns[i]->type >= SL_FIELD_TEXT) {
            memcpy(&size, at, sizeof size);
            at += sizeof size;
        }
        sl_buffer_append(&table->bytes, at, size);
        if (size < table->widths[i])
            pad(&table->bytes, table->widths[i] - size, 0);
        at += size;
    }
    return sl_write_out(&table->bytes, table->file, err);
}

static starling_status write_table(fits_table *table, sl_row_feed *feed, starling_error *err)
{
    const sl_schema *schema = table->schema;
    for (int i = 0; i < schema->column_count; i++)
        table->widths[i] =
            schema->columns[i]->type < SL_FIELD_TEXT ? forms[schema->columns[i]->type].size : 1;
    for (sl_packed_row row; sl_row_feed_next(feed, &row) == SL_FEED_ROW;)
        SL_TRY(store_row(table, &row, err));
    if (fflush(table->scratch) != 0 || fseek(table->scratch, 0, SEEK_SET) != 0)
        return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
    for (int i = 0; i < schema->column_count; i++)
        table->row_size += table->widths[i];
    add_headers(&table->bytes, table);
    for (size_t row = 0; row < table->rows; row++)
        SL_TRY(copy_row(table, err));
    pad(&table->bytes, (RECORD - table->rows * table->row_size % RECORD) % RECORD, 0);
    return sl_write_out(&table->bytes, table->file, err);
}

/* On the same disk, and with no name. */
static FILE *open_scratch(const sl_whole_file *file)
{
    char name[PATH_MAX + 8];
    snprintf(name, sizeof name, "%s.rows", file->draft);
    FILE *scratch = fopen(name, "w+xe");
    if (scratch)
        unlink(name);
    return scratch;
}

starling_status sl_write_fits_table(const sl_whole_file *file, const sl_schema *schema,
                                    sl_row_feed *feed, starling_error *err)
{
    if (schema->column_count > MOST_COLUMNS)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "FITS has a limit of %d columns", MOST_COLUMNS);
    fits_table table = {schema, file->stream, open_scratch(file)};
    if (!table.scratch)
        return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
    starling_status status = write_table(&table, feed, err);
    fclose(table.scratch);
    sl_buffer_free(&table.bytes);
    sl_buffer_free(&table.stored);
    return status;
}
