/* From tables of photometry to light curves. */
#pragma once

#include "table/curve_set.h"
#include "table/photometry/account.h"
#include "table/photometry/choice.h"
#include "table/table.h"

enum { SL_MAX_BAD_ROWS_TOLD = 100 }; /* for each file; the rest are only counted */

/* Reads one table after another. Start from all zeros. */
typedef struct {
    sl_column_choice choice;
    sl_listener bad_row; /* hears "NAME: line 7: cause" */

    sl_curve_set set;
    sl_account account;
    size_t points; /* measurements in any band */
    size_t bad_rows, tables;
    void *files; /* a search tree of their real paths */
} sl_table_reader;

/* `name` starts each message, and may be NULL. Rows belong to `default_id` unless the table has a
 * column of ids. STARLING_BAD_INPUT, with nothing added, if columns are missing or ambiguous. */
starling_status sl_table_reader_add(sl_table_reader *reader, const sl_table *table,
                                    const char *name, const char *default_id, starling_error *err);

/* The same for the tables of a file, whose name is the default id and starts every message. For
 * `encoding`, see sl_table_options. */
starling_status sl_table_reader_add_file(sl_table_reader *reader, const char *path,
                                         const char *encoding, starling_error *err);

/* False if the file has been named before, by any path. Ask before adding it. */
bool sl_table_reader_is_new_file(sl_table_reader *reader, const char *path);

/* Counts a bad row, also in the file's own `*bad_rows`, and tells of it. `place` is such as
 * "line 7". */
void sl_table_reader_complain(sl_table_reader *reader, size_t *bad_rows, const char *name,
                              const char *place, const char *cause);

void sl_table_reader_free(sl_table_reader *reader);
