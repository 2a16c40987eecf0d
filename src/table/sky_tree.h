/* Finds the nearest of many directions. It is a k-d tree of unit vectors, so the poles and 0 h are
 * places like any other. */
#pragma once

#include "base/base.h"
#include "base/sky.h"

typedef struct {
    sl_direction direction;
    uint64_t row : 62; /* the caller's own; the lowest wins a tie */
    uint64_t axis : 2; /* on which this entry parts its range */
} sl_sky_entry;

/* Reorders the entries so that they are the tree. */
void sl_sky_tree_build(sl_sky_entry *entries, size_t count);

/* The nearest entry within `*chord_squared`, which becomes that entry's; or NULL. */
const sl_sky_entry *sl_sky_tree_nearest(const sl_sky_entry *entries, size_t count,
                                        const sl_direction *place, double *chord_squared);
