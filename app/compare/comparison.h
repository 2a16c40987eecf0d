/* How two sets of results for the same alerts differ, field by field. */
#pragma once

#include "record/fields.h"

typedef struct sl_comparison sl_comparison;

typedef struct {
    const sl_schema *a, *b; /* borrowed; fields are paired by their names */
    double threshold;       /* for scores */
} sl_comparison_options;

sl_comparison *sl_comparison_new(const sl_comparison_options *options); /* NULL: out of memory */
void sl_comparison_free(sl_comparison *comparison);

/* Keeps 4 bytes for each number that differs, and 8 for each pair of scores. False if memory
 * runs out. */
bool sl_comparison_add(sl_comparison *comparison, const sl_result *a, const sl_result *b);

/* Appends the comparison so far: as tables for a person, which name up to `listed` alerts for
 * each score that crosses the threshold, or as one line of JSON, which names them all. */
void sl_comparison_text(sl_comparison *comparison, size_t listed, sl_buffer *text);
void sl_comparison_json(sl_comparison *comparison, sl_buffer *text);
