/* Gzipped FITS stamps to the classifiers' image. */
#pragma once

#include "codec/fits.h"
#include "record/reasons.h"

enum { SL_MAX_STAMP_BYTES = 1 << 20 }; /* gzipped or inflated; ZTF's have 20,160 */

extern const char *const sl_stamp_names[SL_STAMP_COUNT]; /* "science", "template", "difference" */

/* Working memory, for one thread at a time. */
typedef struct sl_stamp_decoder sl_stamp_decoder;

sl_stamp_decoder *sl_stamp_decoder_new(void); /* NULL if memory runs out */
void sl_stamp_decoder_free(sl_stamp_decoder *decoder);

/* False, with zeros in `image` and a reason for each stamp that is missing, bad or blank.
 * `image` is aligned to 16 bytes. */
bool sl_image_decode(sl_stamp_decoder *decoder, const sl_buffer stamps[SL_STAMP_COUNT],
                     starling_edge_stamps edge, float image[SL_IMAGE_FLOATS], sl_reasons *reasons);

/* One stamp's raw pixels. */
starling_status sl_stamp_read(sl_stamp_decoder *decoder, sl_bytes gzipped, sl_stamp *stamp,
                              starling_error *err);

/* Raw pixels to one plane of an image: placed, cleaned and normalised. False if they are blank. */
bool sl_stamp_to_plane(const sl_stamp *stamp, starling_edge_stamps edge,
                       float plane[SL_STAMP_FLOATS]);
