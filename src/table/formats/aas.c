/* The machine-readable tables of the AAS journals and of CDS: a description, then fixed bytes. */
#include "table/formats/aligned.h"
#include "table/formats/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DESCRIPTION "Byte-by-byte Description"

typedef struct {
    sl_span bytes;
    char null[24]; /* what stands for no value, as "?=99.99" declares */
} aas_column;

typedef struct {
    aas_column *columns;
    size_t capacity;
    sl_csv_row row;
} aas_table;

static bool is_aas(const sl_csv_cursor *start) { return sl_header_has_line(start, DESCRIPTION); }

/* Takes " 11- 16 F6.3 mag Vmag ?=99.99 Magnitude", and passes over any other line. */
static void read_column(sl_open_table *self, sl_bytes line)
{
    aas_table *aas = self->state;
    char copy[256], format[16], unit[64], label[64], *rest;
    snprintf(copy, sizeof copy, "%.*s", (int)SL_MIN(line.size, sizeof copy), line.data);
    long first = strtol(copy, &rest, 10), last = first;
    rest += strspn(rest, " ");
    if (*rest == '-')
        last = strtol(rest + 1, &rest, 10);
    size_t count = self->file.column_count;
    if (first < 1 || last < first || strspn(copy, " ") > 12 ||
        sscanf(rest, "%15s %63s %63s", format, unit, label) != 3 ||
        !strchr("AIFED", format[strspn(format, "0123456789")]) || !strpbrk(format, "0123456789"))
        return;
    if (!sl_reserve((void *)&aas->columns, &aas->capacity, count + 1, sizeof *aas->columns)) {
        self->failed = true;
        return;
    }
    aas->columns[count] = (aas_column){.bytes = {(size_t)first - 1, (size_t)last}};
    const char *null = strstr(rest, "?=");
    if (null)
        snprintf(aas->columns[count].null, sizeof aas->columns[count].null, "%.*s",
                 (int)strcspn(null + 2, " "), null + 2);
    sl_table_add_column(self, label, strcmp(unit, "---") == 0 ? NULL : unit);
}

/* Three rulers frame the description. Notes may follow it, and the rows follow the last ruler. */
static starling_status open_aas(sl_open_table *self, starling_error *err)
{
    enum { RULER_LENGTH = 40 };
    sl_csv_cursor line = self->source.cursor;
    while (!sl_line_starts_with(sl_csv_line(&line), DESCRIPTION))
        continue;
    size_t rulers = 0;
    for (size_t stop = line.line + SL_MAX_LINES_BEFORE_HEADER;
         line.at < line.end && line.line < stop;) {
        sl_bytes bytes = sl_csv_line(&line);
        if (sl_line_starts_with(bytes, DESCRIPTION) || sl_line_starts_with(bytes, "(End)"))
            return sl_fail(err, STARLING_BAD_INPUT,
                           "is a ReadMe of CDS, which describes other files: download the table "
                           "as FITS or as tab-separated values");
        if (bytes.size >= RULER_LENGTH && sl_is_ruler(bytes) &&
            !memchr(bytes.data, ' ', RULER_LENGTH) && (rulers++ < 3 || line.at < line.end))
            self->source.cursor = line;
        else if (rulers < 3)
            read_column(self, bytes);
    }
    if (rulers < 3 || self->file.column_count == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "its byte-by-byte description is not whole");
    return STARLING_OK;
}

static starling_status next_row(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    aas_table *aas = self->state;
    sl_csv_cursor *cursor = &self->source.cursor;
    for (aas->row.filled = 0; !aas->row.filled;) {
        SL_TRY(sl_source_look_ahead(&self->source, err));
        if (cursor->at == cursor->end) {
            *outcome = SL_ROW_END;
            return STARLING_OK;
        }
        self->file.row_number = cursor->line;
        sl_bytes line = sl_csv_line(cursor);
        const char *text = (const char *)line.data;
        if (line.size > SL_MAX_ROW_BYTES)
            return sl_fail(err, STARLING_BAD_INPUT, "line %zu is over the limit of %d bytes",
                           self->file.row_number, SL_MAX_ROW_BYTES);
        sl_csv_row_start(&aas->row, self->file.row_number);
        for (size_t i = 0; i < self->file.column_count && !sl_is_ruler(line); i++)
            sl_csv_row_add(&aas->row, text + SL_MIN(aas->columns[i].bytes.start, line.size),
                           text + SL_MIN(aas->columns[i].bytes.end, line.size));
        if (aas->row.text.failed)
            return sl_out_of_memory(err);
    }
    sl_table_take_cells(self, &aas->row, 0);
    for (size_t i = 0; i < self->file.column_count; i++) {
        sl_file_cell *cell = &self->file.columns[i].cell;
        double value, null;
        if (*aas->columns[i].null && sl_file_cell_number(cell, 0, &value) == SL_CELL_NUMBER &&
            sl_text_number(aas->columns[i].null, 0, &null) == SL_CELL_NUMBER && value == null)
            cell->kind = SL_HOLDS_NULL;
    }
    return STARLING_OK;
}

static void close_aas(sl_open_table *self)
{
    aas_table *aas = self->state;
    free(aas->columns);
    sl_csv_row_free(&aas->row);
}

const sl_table_format sl_aas_format = {.name = "an AAS machine-readable table",
                                       .row_word = "line",
                                       .state_size = sizeof(aas_table),
                                       .recognises = is_aas,
                                       .open = open_aas,
                                       .next_row = next_row,
                                       .close = close_aas};
