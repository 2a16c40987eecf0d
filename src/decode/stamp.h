/* Gzipped FITS stamps to the classifiers' image. */
#pragma once

#include "record/model_input.h"
#include "record/reasons.h"

/* Working memory, for one thread at a time. */
typedef struct sl_stamp_decoder sl_stamp_decoder;

sl_stamp_decoder *sl_stamp_decoder_new(void); /* NULL if memory runs out */
void sl_stamp_decoder_free(sl_stamp_decoder *decoder);

/* False, with zeros in `image` and a reason for each stamp that is missing, bad or blank. */
bool sl_image_decode(sl_stamp_decoder *decoder, const sl_buffer stamps[SL_STAMP_COUNT],
                     starling_edge_stamps edge, float image[SL_IMAGE_FLOATS], sl_reasons *reasons);
