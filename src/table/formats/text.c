/* The rows of delimited and aligned text, and of ECSV. */
#include "table/formats/text.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLED_ROWS = 1000 };

/* Reads the next row of the window that has cells. False at the end, or after enough of them. */
static bool sample_row(sl_csv_cursor *cursor, char delimiter, sl_csv_row *row, size_t *seen,
                       sl_bytes *line)
{
    while (*seen < SAMPLED_ROWS && cursor->at < cursor->end) {
        sl_csv_cursor start = *cursor;
        if (sl_csv_read(cursor, delimiter, row, NULL) != STARLING_OK || row->comment ||
            !row->filled)
            continue;
        *line = sl_csv_line(&start);
        ++*seen;
        if (!sl_is_ruler(*line))
            return true;
    }
    return false;
}

/* R and pandas number their rows in a first column that has no name. */
static bool has_row_names(sl_open_table *self, size_t width)
{
    sl_text_table *text = self->state;
    sl_csv_cursor cursor = self->source.cursor;
    size_t seen = 0, numbered = 0;
    int64_t previous = -1, number;
    for (sl_bytes line; sample_row(&cursor, text->delimiter, &text->row, &seen, &line);) {
        if (text->row.filled <= width || !sl_parse_integer(sl_csv_cell(&text->row, 0), &number))
            continue;
        numbered += number != previous && (numbered || number < SAMPLED_ROWS);
        previous = number;
    }
    return 2 * numbered > seen;
}

/* Whether blanks alone would cut some row wrongly, and nearly every row stands under the columns.
 */
static bool needs_alignment(sl_open_table *self)
{
    sl_text_table *text = self->state;
    sl_csv_cursor cursor = self->source.cursor;
    size_t seen = 0, uneven = 0, astray = 0, width = text->alignment.count;
    for (sl_bytes line; sample_row(&cursor, ' ', &text->row, &seen, &line);) {
        bool even = text->row.count == width;
        bool cut = sl_alignment_cut(&text->alignment, line, &text->row);
        astray += !cut || !sl_count_numbers(&text->row, 1);
        uneven += cut && !even;
    }
    return uneven > 0 && 10 * astray <= seen;
}

starling_status sl_text_settle_rows(sl_open_table *self, sl_bytes header, sl_bytes ruler,
                                    size_t *first_name, starling_error *err)
{
    sl_text_table *text = self->state;
    sl_csv_cursor cursor = self->source.cursor;
    size_t seen = 0, width = text->header.filled;
    sl_bytes line;
    if (!sample_row(&cursor, text->delimiter, &text->row, &seen, &line))
        return STARLING_OK;

    /* ZTF's forced photometry has commas in its header and IPAC's format bars, but the rows of both
     * are parted by blanks. */
    bool bars = text->delimiter == '|' && !*sl_csv_cell(&text->header, 0);
    if (text->delimiter != ' ' && text->row.count < width) {
        bool parted = text->row.count > 1 && !strchr(sl_csv_cell(&text->row, 0), ' ');
        cursor = self->source.cursor;
        if (!parted && sample_row(&cursor, ' ', &text->row, &seen, &line) &&
            (bars || text->row.count == width) && sl_count_numbers(&text->row, 2) == 2) {
            text->delimiter = ' ';
            *first_name = bars;
        }
    }
    width -= *first_name;
    text->row_names =
        !bars && has_row_names(self, text->delimiter == ' ' ? width : text->header.count);
    if (text->delimiter != ' ' || text->row_names)
        return STARLING_OK;

    sl_alignment *alignment = &text->alignment;
    if (!sl_alignment_from(alignment, ruler, "#+| "))
        return sl_out_of_memory(err);
    bool ruled = alignment->count > 1 && !text->header.comment && !bars &&
                 sl_alignment_cut(alignment, header, &text->row) &&
                 text->row.filled == alignment->count;
    if (ruled) /* which keeps names of several words whole */
        sl_alignment_cut(alignment, header, &text->header);
    else if (!sl_alignment_from(alignment, header, bars ? "|" : "# "))
        return sl_out_of_memory(err);
    if (!ruled && (alignment->count != width || !needs_alignment(self)))
        alignment->count = 0;
    return STARLING_OK;
}

static void learn_decimal_marks(sl_open_table *self)
{
    sl_text_table *text = self->state;
    sl_table_file *file = &self->file;
    sl_csv_cursor cursor = self->source.cursor;
    size_t seen = 0;
    for (sl_bytes line; sample_row(&cursor, text->delimiter, &text->row, &seen, &line);)
        for (size_t i = 0; i < file->column_count; i++)
            if (!file->columns[i].skipped)
                file->marks = sl_decimal_marks_with(file->marks,
                                                    sl_csv_cell(&text->row, text->row_names + i));
}

static bool repeats_header(const sl_text_table *text)
{
    const sl_csv_row *row = &text->row, *header = &text->header;
    return row->filled == header->filled && row->text.data[0] == header->text.data[0] &&
           strcmp(sl_csv_cell(row, row->filled - 1), sl_csv_cell(header, row->filled - 1)) == 0 &&
           memcmp(row->text.data, header->text.data, SL_MIN(row->text.size, header->text.size)) ==
               0;
}

/* Reads one line into `text->row`, which is left empty if the line is no row of the table. */
static starling_status read_line(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    sl_text_table *text = self->state;
    sl_csv_row *row = &text->row;
    sl_csv_cursor start = self->source.cursor, again = start;
    starling_status status = sl_csv_read(&self->source.cursor, text->delimiter, row, err);
    self->file.row_number = row->line;
    if (status == STARLING_BAD_INPUT) {
        *outcome = row->comment ? SL_ROW_READ : SL_ROW_BAD;
        row->filled = 0;
        return sl_source_finish_line(&self->source, err);
    }
    SL_TRY(status);
    if (row->comment || (row->filled && strchr("-=_+|", *start.at) &&
                         sl_is_ruler(sl_csv_line(&(sl_csv_cursor){start.at, start.end}))))
        row->filled = 0;
    if (row->filled && text->alignment.count &&
        !sl_alignment_cut(&text->alignment, sl_csv_line(&start), row))
        SL_TRY(sl_csv_read(&again, ' ', row, err));
    if (row->text.failed)
        return sl_out_of_memory(err);
    if (row->filled && repeats_header(text))
        row->filled = 0;
    return STARLING_OK;
}

static starling_status next_row(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    sl_text_table *text = self->state;
    const sl_csv_row *row = &text->row;
    if (!text->started)
        learn_decimal_marks(self);
    text->started = true;
    do {
        SL_TRY(sl_source_look_ahead(&self->source, err));
        if (self->source.cursor.at == self->source.cursor.end)
            *outcome = SL_ROW_END;
        else
            SL_TRY(read_line(self, outcome, err));
        if (*outcome != SL_ROW_READ)
            return STARLING_OK;
    } while (!row->filled);

    /* A row may leave out its last cells if they are empty, unless blanks are all that part it. */
    size_t width = self->file.column_count + text->row_names;
    bool too_short = row->count < width && (text->delimiter == ' ' || row->count < 4);
    if (row->filled > width || too_short)
        sl_table_wrong_width(row->count, width, outcome, err);
    else
        sl_table_take_cells(self, row, text->row_names);
    return STARLING_OK;
}

static void close_text(sl_open_table *self)
{
    sl_text_table *text = self->state;
    sl_csv_row_free(&text->header);
    sl_csv_row_free(&text->row);
    free(text->alignment.spans);
}

const sl_table_format sl_text_format = {.name = "text",
                                        .row_word = "line",
                                        .state_size = sizeof(sl_text_table),
                                        .open = sl_text_find_header,
                                        .next_row = next_row,
                                        .close = close_text};

static bool is_ecsv(const sl_csv_cursor *start)
{
    return sl_line_starts_with(sl_csv_line(&(sl_csv_cursor){start->at, start->end}), "# %ECSV");
}

static starling_status open_ecsv(sl_open_table *self, starling_error *err)
{
    sl_text_table *text = self->state;
    sl_csv_cursor *cursor = &self->source.cursor;
    sl_buffer yaml = {0};
    sl_csv_line(cursor);
    sl_buffer_text(&yaml, "\n"); /* so that a fault's line is that of the file */
    while (cursor->at < cursor->end && strchr("#\r\n", *cursor->at)) {
        sl_bytes line = sl_csv_line(cursor);
        if (line.size > 2 && line.data[1] != '#')
            sl_buffer_append(&yaml, line.data + 2, line.size - 2);
        sl_buffer_text(&yaml, "\n");
    }
    starling_status status =
        yaml.failed ? sl_out_of_memory(err)
                    : sl_table_read_yaml(self, sl_buffer_bytes(&yaml), true, &text->delimiter, err);
    sl_buffer_free(&yaml);
    SL_TRY(status);
    SL_TRY(sl_csv_read(cursor, text->delimiter, &text->header, err));
    bool agree = text->header.filled == self->file.column_count && !self->failed;
    for (size_t i = 0; agree && i < self->file.column_count; i++)
        agree = strcmp(sl_csv_cell(&text->header, i), self->file.columns[i].name) == 0;
    if (!agree)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "line %zu does not name the columns that the ECSV header describes",
                       text->header.line);
    return STARLING_OK;
}

const sl_table_format sl_ecsv_format = {.name = "ECSV",
                                        .row_word = "line",
                                        .state_size = sizeof(sl_text_table),
                                        .recognises = is_ecsv,
                                        .open = open_ecsv,
                                        .next_row = next_row,
                                        .close = close_text};
