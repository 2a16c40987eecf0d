/* A file of tables in any format, as named columns that are read row by row: delimited or aligned
 * text, ECSV, AAS machine-readable tables, SNANA's text, JSON, VOTable, FITS and Parquet, each
 * perhaps gzipped or from a pipe. The format is told by the content. Messages do not name the file.
 */
#pragma once

#include "base/error.h"
#include "table/table.h"

enum { SL_TABLE_SUFFICES = 1000 };

/* All zeros takes the first table, and in text the first row that holds no numbers as its header.
 */
typedef struct {
    const char *encoding; /* of text with no byte-order mark, as iconv names it; NULL for UTF-8 */

    /* How well these column names suit the caller: 0 for not at all, and SL_TABLE_SUFFICES or more
     * if they are all that it needs. It finds the header under titles, and the tables of a file
     * that has several. If none suffices, the best is given, for the caller to say what it lacks.
     */
    int (*rate)(const void *context, const char *const *names, size_t count);
    const void *context;
    const char *no_header_advice; /* ends the message for text in which no row rates above 0 */

    /* Above 0, text needs no header: its rows start with the first that has numbers and this many
     * cells. Columns that have no name are then called "column 1" and so on. */
    size_t least_cells;
} sl_table_options;

typedef struct {
    enum { SL_HOLDS_NULL, SL_HOLDS_TEXT, SL_HOLDS_INTEGER, SL_HOLDS_NUMBER } kind;
    const char *text; /* every cell of a text file that is not empty; it may not be UTF-8 */
    int64_t integer;  /* a boolean is 0 or 1 */
    double number;    /* never NaN, which is null */
} sl_file_cell;

typedef struct {
    char *name, *unit; /* the unit is "" if the file gives none */
    bool skipped;      /* set it before the first row, and the column costs less and is null */
    sl_file_cell cell; /* of the current row, and borrowed until the next */
} sl_file_column;

typedef struct {
    const char *format; /* such as "FITS" */
    bool several;       /* the file holds more than one table that suffices */
    char place[128];    /* of this table among them, such as "ZTF21abc/candidates"; or "" */
    sl_file_column *columns;
    size_t column_count;
    sl_table_key *keys; /* from its header */
    size_t key_count;
    unsigned marks;       /* the decimal marks of the first rows, for sl_file_cell_number */
    const char *row_word; /* "line" or "row" */
    size_t row_number;    /* of the current row, from 1 */
} sl_table_file;

/* Opens the file at its first table. `options` is borrowed until the file is closed. */
starling_status sl_table_file_open(const char *path, const sl_table_options *options,
                                   sl_table_file **file, starling_error *err);
void sl_table_file_close(sl_table_file *file); /* accepts NULL */

typedef enum {
    SL_ROW_READ,
    SL_ROW_BAD, /* `err` has the cause, without the row's number; the next row can be read */
    SL_ROW_END
} sl_row_outcome;

starling_status sl_table_file_next_row(sl_table_file *file, sl_row_outcome *outcome,
                                       starling_error *err);

/* After SL_ROW_END, moves to the next table that suffices, if there is one. */
starling_status sl_table_file_next_table(sl_table_file *file, bool *found, starling_error *err);

/* The value of a key of the header, in any letter case; or NULL. */
const char *sl_table_file_key(const sl_table_file *file, const char *name);

sl_cell_kind sl_file_cell_number(const sl_file_cell *cell, unsigned marks, double *number);

/* Never NULL. A number is printed into `scratch`, in digits that read back as the same. */
const char *sl_file_cell_text(const sl_file_cell *cell, char scratch[SL_CELL_SCRATCH]);
