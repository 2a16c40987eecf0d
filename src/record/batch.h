/* Alerts on their way through the engine. A batch has one owner at a time. */
#pragma once

#include "record/result.h"

/* Every array has `capacity` slots, of which the first `count` are in use. The three float arrays
 * are pinned when a GPU reads them. A slot that cannot be scored holds zeros for its inputs. */
typedef struct {
    int count, capacity;
    sl_alert *alerts;
    sl_result *results;
    float *images;   /* [slot][SL_IMAGE_FLOATS]; NULL in a batch that is only fitted */
    float *features; /* [slot][SL_FEATURE_SETS][SL_FEATURE_COUNT] */
    float *scores;   /* [slot][SL_MAX_MODELS]: probabilities, as the backends leave them */
    uint8_t *usable; /* [slot]: a bit per sl_feature_set whose features and image are good */
    sl_villar_curve *curves;
} sl_batch;
