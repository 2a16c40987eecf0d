/* Several result files as one table, with every column that any of them has. */
#pragma once

#include "record/fields.h"

typedef struct sl_inputs sl_inputs;

/* `paths` is borrowed. The listener hears of columns that seem to have been renamed. */
starling_status sl_inputs_open(const char *const *paths, size_t count, sl_listener listener,
                               sl_inputs **inputs, starling_error *err);
void sl_inputs_close(sl_inputs *inputs); /* accepts NULL */

/* The caller may add columns to it. A field that no file holds is `absent`. */
sl_schema *sl_inputs_schema(sl_inputs *inputs);

/* As sl_results_next. */
starling_status sl_inputs_next(sl_inputs *inputs, sl_result *result, bool *found,
                               starling_error *err);
