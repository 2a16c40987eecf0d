#include "codec/stamp.h"

#include "base/simd/simd.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

const char *const sl_stamp_names[SL_STAMP_COUNT] = {"science", "template", "difference"};

struct sl_stamp_decoder {
    struct libdeflate_decompressor *inflater;
    sl_stamp stamp;
    float plane[SL_STAMP_FLOATS];
    uint8_t fits[SL_MAX_STAMP_BYTES]; /* only the pages that are written take memory */
};

sl_stamp_decoder *sl_stamp_decoder_new(void)
{
    sl_stamp_decoder *decoder = malloc(sizeof *decoder);
    if (decoder && !(decoder->inflater = libdeflate_alloc_decompressor())) {
        free(decoder);
        return NULL;
    }
    return decoder;
}

void sl_stamp_decoder_free(sl_stamp_decoder *decoder)
{
    if (decoder)
        libdeflate_free_decompressor(decoder->inflater);
    free(decoder);
}

starling_status sl_stamp_read(sl_stamp_decoder *decoder, sl_bytes gzipped, sl_stamp *stamp,
                              starling_error *err)
{
    if (gzipped.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "it is missing");
    if (gzipped.size > SL_MAX_STAMP_BYTES)
        return sl_fail(err, STARLING_BAD_INPUT, "it is larger than the limit of %d MiB",
                       SL_MAX_STAMP_BYTES >> 20);
    sl_bytes fits = {decoder->fits, 0};
    enum libdeflate_result result =
        libdeflate_gzip_decompress(decoder->inflater, gzipped.data, gzipped.size, decoder->fits,
                                   sizeof decoder->fits, &fits.size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        return sl_fail(err, STARLING_BAD_INPUT, "it inflates to more than the limit of %d MiB",
                       SL_MAX_STAMP_BYTES >> 20);
    if (result != LIBDEFLATE_SUCCESS)
        return sl_fail(err, STARLING_BAD_INPUT, "it is not gzip, or fails its checksum");
    return sl_fits_read(fits, stamp, err);
}

bool sl_stamp_to_plane(const sl_stamp *stamp, starling_edge_stamps edge,
                       float plane[SL_STAMP_FLOATS])
{
    bool centre = edge == STARLING_EDGE_CENTRE;
    size_t rows = (size_t)stamp->rows, columns = (size_t)stamp->columns;
    size_t top = centre ? (SL_STAMP_SIDE - rows + 1) / 2 : 0;
    size_t left = centre ? (SL_STAMP_SIDE - columns + 1) / 2 : 0;
    memset(plane, 0, SL_STAMP_FLOATS * sizeof *plane);
    for (size_t row = 0; row < rows; row++)
        memcpy(plane + (top + row) * SL_STAMP_STRIDE + left, stamp->pixels + row * columns,
               columns * sizeof *plane);
    return sl_simd()->normalise(plane, SL_STAMP_FLOATS);
}

bool sl_image_decode(sl_stamp_decoder *decoder, const sl_buffer stamps[SL_STAMP_COUNT],
                     starling_edge_stamps edge, float image[SL_IMAGE_FLOATS], sl_reasons *reasons)
{
    size_t good = 0;
    for (size_t i = 0; i < SL_STAMP_COUNT; i++) {
        const char *name = sl_stamp_names[i];
        starling_error err;
        if (stamps[i].size == 0)
            sl_reasons_add(reasons, SL_REASON_MISSING_STAMP, "no %s stamp", name);
        else if (sl_stamp_read(decoder, sl_buffer_bytes(&stamps[i]), &decoder->stamp, &err) !=
                 STARLING_OK)
            sl_reasons_add(reasons, SL_REASON_BAD_STAMP, "%s stamp: %s", name, err.message);
        else if (!sl_stamp_to_plane(&decoder->stamp, edge, decoder->plane))
            sl_reasons_add(reasons, SL_REASON_BLANK_STAMP, "the %s stamp is all zero or NaN", name);
        else
            sl_simd()->copy_past_cache(image + good++ * SL_STAMP_FLOATS, decoder->plane,
                                       sizeof decoder->plane);
    }
    if (good < SL_STAMP_COUNT)
        memset(image, 0, SL_IMAGE_FLOATS * sizeof *image);
    return good == SL_STAMP_COUNT;
}
