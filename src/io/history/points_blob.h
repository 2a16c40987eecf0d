/* An object's points as the history file stores them: 20 little-endian bytes each, in time order.
 * docs/history.md gives the layout. */
#pragma once

#include "record/alert.h"

/* Each replaces what its second argument held. Packing fails only if memory runs out. */
bool sl_points_pack(const sl_photometry *photometry, sl_buffer *blob);
starling_status sl_points_unpack(sl_bytes blob, sl_photometry *photometry, starling_error *err);
