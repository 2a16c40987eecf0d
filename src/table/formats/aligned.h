/* Text whose columns are told by where they stand, so that a cell may be empty or hold blanks. */
#pragma once

#include "codec/csv.h"

typedef struct {
    size_t start, end; /* in characters, from the start of the line */
} sl_span;

/* Owned; all zeros has no columns. */
typedef struct {
    sl_span *spans;
    size_t count, capacity;
} sl_alignment;

/* One column for each run of characters that are not among `gaps`. False if memory runs out. */
bool sl_alignment_from(sl_alignment *alignment, sl_bytes line, const char *gaps);

/* Whether a line holds nothing but dashes or the like. */
bool sl_is_ruler(sl_bytes line);

/* Gives each word of `line` to the column that it stands under. False if one stands under two. */
bool sl_alignment_cut(const sl_alignment *alignment, sl_bytes line, sl_csv_row *row);
