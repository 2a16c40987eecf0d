/* Named columns of numbers or text, whether from a file or from a caller's arrays. */
#pragma once

#include "base/base.h"
#include "starling.h"

/* Borrowed. */
typedef starling_table_column sl_column;

/* A named value that holds for a whole table. */
typedef struct {
    char *name, *value;
} sl_table_key;

typedef struct {
    const sl_column *columns;
    size_t column_count, row_count;
    const char *const *units; /* of each column; may be NULL */
    const sl_table_key *keys;
    size_t key_count;
    const char *format;   /* of its file; NULL for a caller's arrays */
    const char *row_word; /* with `lines`: "line" or "row" */
    const size_t *lines;  /* each row's number in its file; if NULL, messages count rows from 0 */
} sl_table;

/* The value of a key, named in any letter case; or NULL. */
const char *sl_key_value(const sl_table_key *keys, size_t count, const char *name);

enum { SL_CELL_SCRATCH = 32 };

/* Prints a number with a decimal point, whatever the locale, and gives `scratch`. */
const char *sl_number_text(double number, char scratch[SL_CELL_SCRATCH]);

/* Never NULL. A number is printed into `scratch`. */
const char *sl_cell_text(const sl_column *column, size_t row, char scratch[SL_CELL_SCRATCH]);

typedef enum {
    SL_CELL_NUMBER,
    SL_CELL_EMPTY, /* or a word for that, such as "null" */
    SL_CELL_NAN,   /* the text "nan" */
    SL_CELL_AMBIGUOUS,
    SL_CELL_OTHER
} sl_cell_kind;

/* A set of the marks that a table's numbers are known to use. */
enum { SL_DECIMAL_POINT = 1, SL_DECIMAL_COMMA = 2 };

/* Adds the mark that `text` can only be read with, if there is one. */
unsigned sl_decimal_marks_with(unsigned marks, const char *text);

/* The marks that some cell of this column can only be read with. */
unsigned sl_column_decimal_marks(const sl_column *column, size_t row_count);

/* Reads a finite number, which may have its thousands grouped. `marks` settles "1,234". */
sl_cell_kind sl_cell_number(const sl_column *column, size_t row, unsigned marks, double *number);
sl_cell_kind sl_text_number(const char *text, unsigned marks, double *number);
