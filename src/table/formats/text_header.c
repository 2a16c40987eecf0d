/* Finds the header of a text table among titles and comments, with the keys and units around it. */
#include "table/formats/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DELIMITERS "\t;,| "

size_t sl_count_numbers(const sl_csv_row *row, size_t enough)
{
    size_t count = 0;
    double number;
    for (size_t i = 0; i < row->filled && count < enough; i++)
        count += sl_text_number(sl_csv_cell(row, i), 0, &number) == SL_CELL_NUMBER;
    return count;
}

/* How much a row looks like the header, or -1 if memory runs out. One that is not a comment wins a
 * tie. */
static int rate_row(const sl_table_options *options, const sl_csv_row *row)
{
    if (!options->rate)
        return row->comment || !row->filled ? 0 : (row->filled > 1 ? SL_TABLE_SUFFICES : 1);
    const char **names = (const char **)calloc(row->filled + 1, sizeof *names);
    if (!names)
        return -1;
    for (size_t i = 0; i < row->filled; i++)
        names[i] = sl_csv_cell(row, i);
    int rating = options->rate(options->context, names, row->filled);
    free((void *)names);
    if (row->comment && rating < SL_TABLE_SUFFICES)
        return 0;
    return 2 * rating + (!row->comment && row->filled >= 3);
}

/* Tries each delimiter on each line, down to the rows of numbers under a sufficient header. */
static starling_status find_named_header(sl_open_table *self, sl_csv_cursor *found,
                                         starling_error *err)
{
    sl_text_table *text = self->state;
    int best = 0, enough = SL_TABLE_SUFFICES * (self->options->rate ? 2 : 1);
    size_t best_cells = 0;
    bool in_data = false;
    for (sl_csv_cursor line = self->source.cursor, next = line;
         line.at < line.end && line.line <= SL_MAX_LINES_BEFORE_HEADER && !in_data; line = next) {
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            next = line;
            starling_status status = sl_csv_read(&next, *delimiter, &text->row, err);
            if (status == STARLING_NO_MEMORY)
                return status;
            if (status != STARLING_OK && *delimiter == ' ' && best < enough)
                return sl_wrap(err, status, "line %zu", line.line);
            size_t numbers = sl_count_numbers(&text->row, 2);
            in_data |= numbers >= 2 && best >= enough && !text->row.comment;
            int rating = rate_row(self->options, &text->row);
            if (numbers >= 2 && rating > 0 && (rating < enough || !self->options->rate))
                rating = 0;
            if (rating < 0)
                return sl_out_of_memory(err);
            /* Of two equal comments the shorter is the header, and the other describes it. */
            bool terser = rating == best && best >= enough && text->row.comment &&
                          line.at != found->at && text->row.filled < best_cells;
            if (status == STARLING_OK && (rating > best || terser)) {
                best = rating;
                best_cells = text->row.filled;
                *found = line;
                text->delimiter = *delimiter;
            }
        }
    }
    if (best > 0)
        return STARLING_OK;
    const char *advice = self->options->no_header_advice;
    return sl_fail(err, STARLING_BAD_INPUT,
                   "found no header: a table needs a line that names its columns, within its first "
                   "%d%s",
                   SL_MAX_LINES_BEFORE_HEADER, advice ? advice : "");
}

/* Finds the first row of numbers, and takes a line above it that is as wide as its header. Else
 * `found->at` is NULL, and the source is left at that row. */
static starling_status find_first_row(sl_open_table *self, sl_csv_cursor *found,
                                      starling_error *err)
{
    sl_text_table *text = self->state;
    sl_csv_cursor start = self->source.cursor, line = start;
    for (; line.at < line.end && line.line <= SL_MAX_LINES_BEFORE_HEADER; sl_csv_line(&line)) {
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            sl_csv_cursor next = line;
            if (sl_csv_read(&next, *delimiter, &text->row, NULL) != STARLING_OK ||
                text->row.comment || text->row.count < self->options->least_cells ||
                sl_count_numbers(&text->row, 2) < 2)
                continue;
            text->delimiter = *delimiter;
            *found = (sl_csv_cursor){0};
            for (next = start; next.at < line.at && !found->at;) {
                sl_csv_cursor above = next;
                if (sl_csv_read(&next, *delimiter, &text->header, NULL) == STARLING_OK &&
                    text->header.filled == text->row.count && !sl_count_numbers(&text->header, 1))
                    *found = above;
            }
            if (!found->at)
                self->source.cursor = line;
            return STARLING_OK;
        }
    }
    return sl_fail(err, STARLING_BAD_INPUT, "found no row of numbers that has %zu cells or more",
                   self->options->least_cells);
}

/* Takes "# key: value", "# key = value", sncosmo's "@key value" and IPAC's "\key = value". */
static void read_keys(sl_open_table *self, sl_csv_cursor line, const char *stop)
{
    while (line.at < stop) {
        sl_bytes bytes = sl_csv_line(&line);
        char copy[256];
        snprintf(copy, sizeof copy, "%.*s", (int)SL_MIN(bytes.size, sizeof copy), bytes.data);
        char *name = copy + strspn(copy, "#@\\\" \t");
        char *end = name + strcspn(name, copy[0] == '@' ? " \t" : ":=");
        if (!*end)
            continue;
        char *value = end + 1 + strspn(end + 1, " \t'\"");
        while (end > name && end[-1] == ' ')
            end--;
        *end = '\0';
        for (end = value + strlen(value); end > value && strchr(" \t'\",;", end[-1]);)
            *--end = '\0';
        sl_table_add_key(self, name, value);
    }
}

/* SALT2's files name one column on each line, as "#Date :", down to "#end". */
static bool read_listed_names(sl_open_table *self)
{
    sl_csv_cursor line = self->source.cursor;
    if (!sl_header_has_line(&line, "#end") || !sl_header_has_line(&line, "@"))
        return false;
    for (sl_bytes bytes; !sl_line_starts_with(bytes = sl_csv_line(&line), "#end");) {
        char copy[128], name[64], colon;
        snprintf(copy, sizeof copy, "%.*s", (int)SL_MIN(bytes.size, sizeof copy), bytes.data);
        if (sscanf(copy, "# %63[^: \t] %c", name, &colon) == 2 && colon == ':')
            sl_table_add_column(self, name, NULL);
    }
    if (self->file.column_count)
        self->source.cursor = line;
    return self->file.column_count > 0;
}

static bool is_unit(const char *cell)
{
    static const char *const types[] = {"double", "float", "real", "int", "long",
                                        "char",   "str",   "date", "bool"};
    for (size_t i = 0; i < SL_COUNT(types); i++)
        if (strncasecmp(cell, types[i], strlen(types[i])) == 0)
            return false;
    double number;
    return cell[strspn(cell, "-=_:")] && sl_text_number(cell, 0, &number) == SL_CELL_OTHER;
}

/* Comments, and lines of units, types or dashes, may stand between the header and the rows. */
static starling_status pass_preamble(sl_open_table *self, sl_bytes *ruler, starling_error *err)
{
    sl_text_table *text = self->state;
    for (sl_csv_cursor *cursor = &self->source.cursor; cursor->at < cursor->end;) {
        sl_csv_cursor next = *cursor, line = *cursor;
        if (sl_csv_read(&next, text->delimiter, &text->row, err) == STARLING_NO_MEMORY)
            return STARLING_NO_MEMORY;
        bool digits = false;
        for (size_t i = 0; i < text->row.filled; i++)
            digits |= strpbrk(sl_csv_cell(&text->row, i), "0123456789") != NULL;
        if (digits && !text->row.comment)
            break;
        sl_bytes bytes = sl_csv_line(&line);
        if (sl_is_ruler(bytes) && !ruler->size)
            *ruler = bytes;
        *cursor = next;
    }
    return STARLING_OK;
}

static void read_units(sl_open_table *self, sl_csv_cursor line, char delimiter, size_t first)
{
    sl_text_table *text = self->state;
    while (line.at < self->source.cursor.at) {
        sl_csv_cursor again = line;
        if (sl_csv_read(&line, delimiter, &text->row, NULL) != STARLING_OK)
            continue;
        bool whole = text->row.count == text->header.count;
        if (!whole && !text->row.comment && delimiter == ' ' && text->alignment.count)
            whole = sl_alignment_cut(&text->alignment, sl_csv_line(&again), &text->row);
        for (size_t i = 0; whole && i < self->file.column_count; i++)
            if (!*self->file.columns[i].unit && is_unit(sl_csv_cell(&text->row, first + i)))
                sl_table_set_unit(self, i, sl_csv_cell(&text->row, first + i));
    }
}

starling_status sl_text_find_header(sl_open_table *self, starling_error *err)
{
    sl_text_table *text = self->state;
    sl_csv_cursor start = self->source.cursor, header = {0}, *cursor = &self->source.cursor;
    text->delimiter = ' ';
    if (!read_listed_names(self))
        SL_TRY(self->options->least_cells ? find_first_row(self, &header, err)
                                          : find_named_header(self, &header, err));
    read_keys(self, start, header.at ? header.at : cursor->at);
    if (!header.at) {
        sl_csv_row_start(&text->header, 0);
        for (size_t i = 0; i < text->row.count; i++) {
            char name[32];
            snprintf(name, sizeof name, "column %zu", i + 1);
            sl_table_add_column(self, name, NULL);
        }
        return STARLING_OK;
    }

    *cursor = header;
    SL_TRY(sl_csv_read(cursor, text->delimiter, &text->header, err));
    sl_csv_cursor preamble = *cursor;
    char header_delimiter = text->delimiter;
    sl_bytes ruler = {0};
    size_t first = 0;
    SL_TRY(pass_preamble(self, &ruler, err));
    SL_TRY(sl_text_settle_rows(self, sl_csv_line(&header), ruler, &first, err));
    size_t count = text->delimiter == ' ' ? text->header.filled : text->header.count;
    for (size_t i = first; i < count; i++)
        sl_table_add_column(self, sl_csv_cell(&text->header, i), NULL);
    read_units(self, preamble, header_delimiter, first);
    return STARLING_OK;
}
