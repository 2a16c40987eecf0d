/* What the page holds of each listed object. */
#pragma once

#include "record/fields.h"
#include "report/shortlist.h"

/* Makes the `values` that the objects lack, and draws the undrawn, on up to `threads` threads.
 * False if memory runs out. */
bool sl_entries_make(sl_ranking ranking, const sl_schema *schema, int threads);
