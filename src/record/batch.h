/* Alerts on their way through the engine. A batch has one owner at a time. */
#pragma once

#include "record/result.h"

/* Stamps that a backend is to decode; see codec/packed_stamp.h. */
typedef struct {
    uint16_t bytes[SL_STAMP_COUNT]; /* zeros: the image holds pixels */
    bool refused;                   /* by the backend, so the host must decode them */
} sl_packed_image;

/* Every array has `capacity` slots, of which the first `count` are in use. The three float arrays
 * are pinned when a GPU reads them. The scores of a slot that is not usable mean nothing. */
typedef struct {
    int count, capacity;
    sl_alert *alerts;
    sl_result *results;
    float *images;   /* [slot][SL_IMAGE_FLOATS]; NULL in a batch that is only fitted */
    float *features; /* [slot][SL_FEATURE_SETS][SL_FEATURE_COUNT] */
    float *scores;   /* [slot][SL_MAX_MODELS]: probabilities, as the backends leave them */
    uint8_t *usable; /* [slot]: a bit per sl_feature_set whose features and image are good */
    sl_packed_image *packed; /* NULL if none is */
    sl_villar_curve *curves;
    sl_forecast_curve *forecast_curves;
} sl_batch;
