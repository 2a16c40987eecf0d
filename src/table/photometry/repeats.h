/* Rows that tell of one exposure twice, and so would shrink the errors of a fit. */
#pragma once

#include "table/curve_set.h"

typedef struct {
    size_t identical;  /* to another row */
    size_t remeasured; /* an earlier table has the same exposure, as a detection or a forced flux */
    size_t measured[SL_BAND_COUNT], limits; /* those of both kinds that were new */
} sl_repeats;

/* Drops the repeats among the points from `first_new` on, and earlier limits that those replace.
 * The rest keep their order. Between files, a time that is rounded to 0.01 d or more does not show
 * that two exposures are one. False if memory runs out. */
bool sl_drop_repeats(sl_named_curve *curve, size_t first_new, bool same_file, sl_repeats *counts);
