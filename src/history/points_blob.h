/* An object's points as the history file stores them: 20 little-endian bytes each, in time order.
 * docs/history.md gives the layout. */
#pragma once

#include "record/alert.h"

/* Replaces `blob`, which keeps its `old_size` if the points fit and otherwise gets room to grow:
 * SQLite rewrites a row of unchanged size in place, and writes only the pages that differ.
 * False if memory runs out. */
bool sl_points_pack(const sl_photometry *photometry, size_t old_size, sl_buffer *blob);

/* Replaces `photometry` with the blob's first `count` points. */
starling_status sl_points_unpack(sl_bytes blob, size_t count, sl_photometry *photometry,
                                 starling_error *err);
