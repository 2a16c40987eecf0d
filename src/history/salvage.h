/* Saving what can be read of a damaged history. */
#pragma once

#include "base/error.h"

typedef struct {
    size_t saved;
    bool met_damage; /* some objects, or perhaps only room for them, could not be read */
} sl_salvage_tally;

/* Merges every sound row of the history at `from` into the one at `to`, which is made if there is
 * none. It needs no index, and leaves `from` as it is. */
starling_status sl_history_salvage(const char *from, const char *to, sl_salvage_tally *tally,
                                   starling_error *err);
