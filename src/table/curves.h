/* From tables of photometry to light curves. */
#pragma once

#include "table/curve_set.h"
#include "table/encoding.h"
#include "table/roles.h"
#include "table/table.h"

enum { SL_MAX_BAD_ROWS_TOLD = 100 }; /* for each table; the rest are only counted */

/* Reads one table after another. Start from all zeros, and free `set` at the end. */
typedef struct {
    sl_column_choice choice; /* see sl_column_choice_parse */
    sl_listener bad_row;     /* hears "NAME: line 7: cause" */

    sl_curve_set set;
    size_t points, bad_rows;
    size_t unmeasured; /* upper limits and rows with no brightness */
    size_t other_bands;
    char other_band_names[64]; /* the first few, such as "i, uvw1" */
} sl_table_reader;

/* `name` starts each message about a row, and may be NULL. Rows belong to `default_id` unless the
 * table has an id column. STARLING_BAD_INPUT, with nothing added, if columns are missing or
 * ambiguous. */
starling_status sl_table_reader_add(sl_table_reader *reader, const sl_table *table,
                                    const char *name, const char *default_id, starling_error *err);

/* The same for the text of a table. */
starling_status sl_table_reader_add_text(sl_table_reader *reader, sl_bytes text, const char *name,
                                         const char *default_id, starling_error *err);

/* The same for a text file, whose name is the default id and starts every message. For
 * `encoding`, see sl_read_text_file. */
starling_status sl_table_reader_add_file(sl_table_reader *reader, const char *path,
                                         const char *encoding, starling_error *err);

/* Counts a bad row, also in the table's own `*bad_rows`, and tells of it. `place` is such as
 * "line 7". */
void sl_table_reader_complain(sl_table_reader *reader, size_t *bad_rows, const char *name,
                              const char *place, const char *cause);
