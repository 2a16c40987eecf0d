/* Lists of columns as people type them, for --columns and --sort. */
#pragma once

#include "record/fields.h"

enum { SL_MAX_SORT_KEYS = 16 };

typedef struct {
    const sl_field *column;
    bool descending;
} sl_sort_key;

/* Reads a list such as "age,-btsbot" or "btsbot desc". The keys point into `schema`. */
starling_status sl_sort_keys_parse(const sl_schema *schema, const char *list,
                                   sl_sort_key keys[SL_MAX_SORT_KEYS], int *count,
                                   starling_error *err);

/* Keeps the columns of a list such as "object_id,fit_*", in its order. A name that no held column
 * has is a fault, unless the list is `lenient`. */
starling_status sl_schema_pick(sl_schema *schema, const char *list, bool lenient,
                               starling_error *err);
