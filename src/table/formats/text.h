/* Delimited and aligned text: text_header.c learns how a table is laid out, and text.c reads it. */
#pragma once

#include "table/formats/aligned.h"
#include "table/formats/format.h"

typedef struct {
    char delimiter;
    sl_csv_row header, row;
    size_t row_names;       /* 1 if each row starts with a number that has no column, as R's do */
    sl_alignment alignment; /* no columns unless the rows are cut by it */
    bool started;
} sl_text_table;

/* Makes the columns and keys, and leaves the source at the first row. */
starling_status sl_text_find_header(sl_open_table *self, starling_error *err);

/* Learns from the first rows how they are cut, where that is not as the header is. `ruler` is the
 * line of dashes under the header, if there is one. */
starling_status sl_text_settle_rows(sl_open_table *self, sl_bytes header, sl_bytes ruler,
                                    size_t *first_name, starling_error *err);

size_t sl_count_numbers(const sl_csv_row *row, size_t enough);
