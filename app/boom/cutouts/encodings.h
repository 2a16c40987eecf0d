/* The two forms that BOOM gives an alert's cutouts outside MongoDB. */
#pragma once

#include "boom/cutouts/cutouts.h"

/* An S3 object: JSON with `candid` and each stamp in base64. Replaces `cutouts`, which are empty
 * on failure. A stamp that is null or absent stays empty. */
starling_status sl_cutouts_from_json(sl_bytes body, int64_t candid, sl_cutouts *cutouts,
                                     starling_error *err);

/* A cache entry: each stamp's length, as a little-endian 64-bit number, and then its bytes.
 * Replaces `cutouts`, which are empty if it returns false. */
bool sl_cutouts_unpack(sl_bytes entry, sl_cutouts *cutouts);
void sl_cutouts_pack(const sl_cutouts *cutouts, sl_buffer *entry);
