/* A stamp on its way to a backend that decodes it: its deflate blocks and gzip trailer lie in the
 * plane of the image that its pixels will fill. */
#pragma once

#include "codec/gzip/member.h"
#include "record/model_input.h"

enum {
    SL_MOST_PACKED_BYTES = SL_STAMP_FLOATS * sizeof(float),
    SL_MOST_PACKED_FITS_BYTES =
        7 * 2880 /* once inflated: a block of header, and a full stamp's pixels */
};

/* The bytes that it put into `plane`, which is aligned to 16 bytes. 0 for a stamp that is plainly
 * not of the usual form. */
uint16_t sl_stamp_pack(sl_bytes gzipped, float plane[SL_STAMP_FLOATS]);
