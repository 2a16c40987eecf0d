/* The part of the sky that the Legacy Surveys cover. */
#pragma once

#include "base/error.h"

/* All zeros covers nothing. */
typedef struct {
    int64_t *edges; /* start, end, start, end ... of ranges of nested HEALPix cells at order 29 */
    size_t count, capacity;
} sl_footprint;

/* Reads a Multi-Order Coverage map in its form of ranges. Free it also after a failure. */
starling_status sl_footprint_read(sl_footprint *footprint, const char *path, starling_error *err);
void sl_footprint_free(sl_footprint *footprint);

/* Goes by the first corner of the position's cell at order 11, as BOOM does. */
bool sl_footprint_covers(const sl_footprint *footprint, double ra, double dec);
