#include "codec/packed_stamp.h"

#include "base/simd/simd.h"
#include "codec/gzip/huffman.h"

uint16_t sl_stamp_pack(sl_bytes gzipped, float plane[SL_STAMP_FLOATS])
{
    size_t header = sl_gzip_header_bytes(gzipped), size = gzipped.size - header;
    if (!header || size <= SL_GZIP_TRAILER_BYTES || size > SL_MOST_PACKED_BYTES)
        return 0;
    const uint8_t *blocks = gzipped.data + header;
    uint64_t inflated = sl_bits_at(blocks + size - SL_GZIP_TRAILER_BYTES, 0) >> 32;
    if ((blocks[0] >> 1 & 3) != SL_DEFLATE_DYNAMIC || inflated > SL_MOST_PACKED_FITS_BYTES)
        return 0;
    sl_simd()->copy_past_cache(plane, blocks, size);
    return (uint16_t)size;
}
