/* A result file that is open for reading, and what each format's reader fills in. */
#pragma once

#include <stdio.h>

#include "record/fields.h"

/* Valid until the file is closed. */
typedef struct {
    /* Every field of its kind of row, marked `absent` if the file lacks it, and then the file's
     * other columns as added ones. */
    const sl_schema *schema;
    const sl_field *const
        *columns; /* in the file's order, except in JSON; NULL for an unnamed one */
    int column_count;
    bool whole;                /* it has the key and the marks of results, not just some columns */
    const char *caveat;        /* NULL, or a line for the user: columns seem to have been renamed */
    const char *const *inputs; /* of every run, each once; only SQLite records them */
    size_t input_count;
    const char *device; /* of the last run; "" unless SQLite */
} sl_results_info;

typedef struct sl_results sl_results;

void sl_results_close(sl_results *results); /* accepts NULL */
const sl_results_info *sl_results_about(const sl_results *results);

/* Sets `*found` to false after the last row. What the file does not hold is null. The result's
 * `added` lasts until the next call. */
starling_status sl_results_next(sl_results *results, sl_result *result, bool *found,
                                starling_error *err);

/* The rest is for the readers. This is the first member of each one's own state. */
struct sl_results {
    /* `result` comes blank. */
    starling_status (*next)(sl_results *self, sl_result *result, bool *found, starling_error *err);
    void (*release)(sl_results *self); /* frees what the reader's own state holds */
    const char *path;
    sl_results_info info;
    sl_schema *schema;
    const sl_field **columns;
    sl_value *added;
    sl_buffer caveat;
    sl_result blank;
};

/* Sets `*results`, for the caller to close, also when it fails. Takes over `file`. If it only
 * `peeks`, no row will be read, so the types of added columns do not matter. */
typedef starling_status sl_reader_opener(const char *path, FILE *file, bool peeks,
                                         sl_results **results, starling_error *err);

/* Zeroed state of `size` bytes, whose schema is that of alerts until the file's own is known. */
sl_results *sl_results_new(size_t size, const char *path);

/* Makes the schema of a file of columns. A column's type matters only if it is no field. `scores`
 * names the user's own; if it is NULL, they are the numbers between btsbot and rock. */
starling_status sl_results_set_columns(sl_results *results, const sl_added_column *columns,
                                       int count, const char *const *scores, size_t score_count,
                                       starling_error *err);

/* The same in steps: a schema with every field absent, and its end once they have been marked. */
starling_status sl_results_begin_schema(sl_results *results, sl_row_kind kind,
                                        const char *const *scores, size_t score_count,
                                        starling_error *err);
starling_status sl_results_end_schema(sl_results *results, starling_error *err);

/* Stores a value of the kind that the field has, or else names the field in `err`. */
starling_status sl_results_store(sl_results *results, const sl_field *field, sl_result *result,
                                 sl_value value, bool right_kind, starling_error *err);
