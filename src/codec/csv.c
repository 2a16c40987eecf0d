#include "codec/csv.h"

#include <stdlib.h>
#include <string.h>

static bool ends_line(const char *at, const char *end)
{
    return at == end || *at == '\n' || *at == '\r';
}

/* The length of the blank at `at`, or 0. Byte-order marks count: joined files have several. */
static inline size_t blank_at(const char *at, const char *end, char delimiter)
{
    if (at == end || (unsigned char)*at - 0x21u < 0x5f)
        return 0;
    if (*at == ' ' || *at == '\x1a' || (*at == '\t' && delimiter != '\t'))
        return 1;
    static const char *const wide[] = {"\u00a0", "\ufeff", "\u200b"};
    for (size_t i = 0; i < SL_COUNT(wide); i++) {
        size_t length = strlen(wide[i]);
        if ((size_t)(end - at) >= length && memcmp(at, wide[i], length) == 0)
            return length;
    }
    return 0;
}

static inline const char *skip_blanks(const char *at, const char *end, char delimiter)
{
    for (size_t length; (length = blank_at(at, end, delimiter)) > 0;)
        at += length;
    return at;
}

static bool ends_cell(const char *at, const char *end, char delimiter)
{
    return ends_line(at, end) || *at == delimiter || (delimiter == ' ' && *at == '\t');
}

/* The quote that closes the one at `at`; NULL if that is only a character in its cell. */
static const char *closing_quote(const char *at, const char *end, char delimiter)
{
    const char *limit = at + SL_MIN(end - at, SL_MAX_ROW_BYTES);
    for (at++; at < limit && (at = memchr(at, '"', (size_t)(limit - at))); at += 2) {
        if (at + 1 == end || at[1] != '"') {
            const char *next = delimiter == ' ' ? at + 1 : skip_blanks(at + 1, end, delimiter);
            return ends_cell(next, end, delimiter) ? at : NULL;
        }
    }
    return NULL;
}

/* Appends the text from `at` to `stop` as a cell. */
static void add_cell(sl_csv_row *row, const char *at, const char *stop, bool quoted, bool tidy)
{
    if (row->count == row->capacity &&
        !sl_reserve((void *)&row->starts, &row->capacity, row->count + 1, sizeof *row->starts))
        row->text.failed = true;
    size_t start = row->text.size, used = 0, kept = 0;
    char *out = (char *)sl_buffer_extend(&row->text, (size_t)(stop - at) + 1);
    if (!out)
        return;
    for (at = tidy ? skip_blanks(at, stop, 0) : at; at < stop;) {
        size_t blank = tidy ? blank_at(at, stop, 0) : 0;
        if (blank == strlen("\u00a0")) { /* or an id pasted from a page would be a second object */
            out[used++] = ' ';
            at += blank;
        } else if (blank) {
            memcpy(out + used, at, blank);
            used += blank;
            at += blank;
        } else {
            out[used++] = *at;
            at += quoted && *at == '"' ? 2 : 1;
            kept = used;
        }
    }
    out[kept] = '\0';
    row->text.size = start + kept + 1;
    row->starts[row->count++] = start;
    if (kept)
        row->filled = row->count;
}

void sl_csv_row_start(sl_csv_row *row, size_t line)
{
    sl_buffer_clear(&row->text);
    row->count = row->filled = 0;
    row->line = line;
    row->comment = false;
}

void sl_csv_row_add(sl_csv_row *row, const char *at, const char *stop)
{
    add_cell(row, at, stop, false, true);
}

sl_bytes sl_csv_line(sl_csv_cursor *cursor)
{
    const char *start = cursor->at, *at = start, *end = cursor->end;
    while (!ends_line(at, end))
        at++;
    cursor->at = at + (at < end) + (at + 1 < end && *at == '\r' && at[1] == '\n');
    cursor->line++;
    return (sl_bytes){(const uint8_t *)start, (size_t)(at - start)};
}

/* A spreadsheet's error in the first cell is a bad value, and must not hide its row. */
static bool starts_comment(const char *at, const char *end)
{
    static const char *const errors[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!"};
    if (at == end || *at != '#')
        return false;
    for (size_t i = 0; i < SL_COUNT(errors); i++)
        if ((size_t)(end - at) >= strlen(errors[i]) &&
            memcmp(at, errors[i], strlen(errors[i])) == 0)
            return false;
    return true;
}

static size_t count_lines(const char *at, const char *stop)
{
    size_t lines = 0;
    for (; at < stop; at++)
        lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return lines;
}

starling_status sl_csv_read(sl_csv_cursor *cursor, char delimiter, sl_csv_row *row,
                            starling_error *err)
{
    const char *start = cursor->at, *end = cursor->end, *at = skip_blanks(start, end, delimiter);
    sl_csv_row_start(row, cursor->line);
    row->comment = !cursor->verbatim && starts_comment(at, end);
    while (row->comment && at < end && *at == '#')
        at++;

    bool within_limits = true;
    for (;; at++) {
        at = skip_blanks(at, end, delimiter);
        if (delimiter == ' ' && ends_line(at, end))
            break;
        const char *cell = at;
        const char *quote =
            at < end && *at == '"' && !row->comment ? closing_quote(at, end, delimiter) : NULL;
        if (quote) {
            cursor->line += count_lines(at, quote);
            at = quote;
        }
        while (!ends_cell(at, end, delimiter))
            at++;
        within_limits =
            within_limits && at - start <= SL_MAX_ROW_BYTES && row->count < SL_MAX_COLUMNS;
        if (within_limits)
            add_cell(row, quote ? cell + 1 : cell, quote ? quote : at, quote != NULL,
                     !quote || !cursor->verbatim);
        if (ends_line(at, end))
            break;
    }
    cursor->at = at;
    sl_csv_line(cursor);

    if (row->text.failed)
        return sl_out_of_memory(err);
    if (!within_limits)
        return sl_fail(err, STARLING_BAD_INPUT, "the row is over the limit of %d bytes or %d cells",
                       SL_MAX_ROW_BYTES, SL_MAX_COLUMNS);
    return STARLING_OK;
}

void sl_csv_row_free(sl_csv_row *row)
{
    sl_buffer_free(&row->text);
    free(row->starts);
    *row = (sl_csv_row){0};
}
