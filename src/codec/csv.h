/* Delimited text, split into cells. */
#pragma once

#include "base/buffer.h"

enum { SL_MAX_ROW_BYTES = 1 << 20, SL_MAX_COLUMNS = 16384 };

/* A place in borrowed text. */
typedef struct {
    const char *at, *end;
    size_t line;   /* of `at`, from 1 */
    bool verbatim; /* for what a program wrote: '#' starts no comment, and quotes keep all blanks */
} sl_csv_cursor;

/* One row's cells, without their quotes and the blanks around them. Owned; all zeros is empty. */
typedef struct {
    sl_buffer text; /* each cell with its NUL */
    size_t *starts;
    size_t count, capacity;
    size_t filled; /* up to the last cell that is not empty */
    size_t line;
    bool comment; /* the row starts with '#', which is not part of its first cell */
} sl_csv_row;

/* Reads the row at `cursor`, and moves past it, also if it is over a limit (STARLING_BAD_INPUT).
 * A `delimiter` of ' ' stands for any run of blanks. Lines end in LF, CRLF or CR. */
starling_status sl_csv_read(sl_csv_cursor *cursor, char delimiter, sl_csv_row *row,
                            starling_error *err);
void sl_csv_row_free(sl_csv_row *row);

/* Moves past one line, and gives it without its ending. */
sl_bytes sl_csv_line(sl_csv_cursor *cursor);

/* For rows that are cut up in another way: empties one, and adds a cell. See `text.failed`. */
void sl_csv_row_start(sl_csv_row *row, size_t line);
void sl_csv_row_add(sl_csv_row *row, const char *at, const char *stop);

static inline const char *sl_csv_cell(const sl_csv_row *row, size_t column)
{
    return column < row->count ? (const char *)row->text.data + row->starts[column] : "";
}
