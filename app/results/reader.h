/* What each format's reader fills in. */
#pragma once

#include <stdio.h>

#include "results/results.h"

/* The first member of each reader's own state. */
struct sl_results {
    /* `result` comes blank. */
    starling_status (*next)(sl_results *self, sl_result *result, bool *found, starling_error *err);
    void (*release)(sl_results *self); /* frees what the reader's own state holds */
    sl_results_info info;
    sl_schema *schema;
    sl_result blank;
};

/* Each sets `*results`, for the caller to close, also when it fails. `path` is borrowed. */
starling_status sl_sqlite_results_open(const char *path, sl_results **results, starling_error *err);
starling_status sl_line_results_open(const char *path, FILE *file /* taken over */,
                                     sl_results **results, starling_error *err);

/* Makes the schema. `scores` names all the file's scores, or only some. */
starling_status sl_results_set_schema(sl_results *results, bool fits_only,
                                      const char *const *scores, size_t score_count,
                                      starling_error *err);

/* Stores a value of the kind that the field has, or else names the field in `err`. */
starling_status sl_results_store(const sl_field *field, sl_result *result, sl_value value,
                                 bool right_kind, starling_error *err);
