/* Holds rows until all have come, for --latest and --sort. What outgrows memory goes to a temporary
 * file. */
#pragma once

#include "select/names.h"

typedef struct sl_sorter sl_sorter;

/* Borrows `schema` and `keys`. With `latest`, only the row with each object's greatest jd counts.
 */
starling_status sl_sorter_new(const sl_schema *schema, const sl_sort_key *keys, int key_count,
                              bool latest, sl_sorter **sorter, starling_error *err);
void sl_sorter_free(sl_sorter *sorter); /* accepts NULL */

/* A row that does not pass is never given back, but may still be its object's latest. */
starling_status sl_sorter_add(sl_sorter *sorter, const sl_result *result, bool passes,
                              starling_error *err);

/* Gives the rows in order: nulls last, and equals as they came. Each lasts until the next call. */
starling_status sl_sorter_next(sl_sorter *sorter, sl_result *result, bool *found,
                               starling_error *err);
