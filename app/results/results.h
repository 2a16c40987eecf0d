/* Reads a result file of any format back, in the order of its rows. */
#pragma once

#include "record/fields.h"

typedef struct sl_results sl_results;

/* Valid until the file is closed. */
typedef struct {
    const sl_schema *schema;   /* says whether rows are alerts or fits, and names the scores */
    bool nested;               /* it holds every field, and not only the columns */
    const char *const *inputs; /* of every run, each once; only SQLite records them */
    size_t input_count;
    const char *device; /* of the last run; "" unless SQLite */
} sl_results_info;

/* The format is told from the contents. A SQLite file that holds both alerts and fits gives its
 * alerts. `path` is borrowed until the file is closed. */
starling_status sl_results_open(const char *path, sl_results **results, starling_error *err);
void sl_results_close(sl_results *results); /* accepts NULL */
const sl_results_info *sl_results_about(const sl_results *results);

/* Sets `*found` to false after the last row. What the format does not hold is null. */
starling_status sl_results_next(sl_results *results, sl_result *result, bool *found,
                                starling_error *err);
