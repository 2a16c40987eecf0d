/* What the classifiers read. */
#pragma once

#include "record/alert.h"

/* An image is [science, template, difference][row][column], each stamp divided by its L2 norm.
 * A 64th column of zeros keeps every row aligned for vector loads. */
enum {
    SL_STAMP_SIDE = 63,
    SL_STAMP_STRIDE = 64,
    SL_STAMP_FLOATS = SL_STAMP_SIDE * SL_STAMP_STRIDE,
    SL_IMAGE_FLOATS = SL_STAMP_COUNT * SL_STAMP_FLOATS,
    SL_FEATURE_COUNT = 25,
    SL_MAX_MODELS = 16
};

typedef enum { SL_FEATURES_ACAI, SL_FEATURES_BTSBOT, SL_FEATURE_SETS } sl_feature_set;

/* The models that BOOM runs come first, in its order; a user's own follow. */
enum {
    SL_MODEL_ACAI_H,
    SL_MODEL_ACAI_N,
    SL_MODEL_ACAI_V,
    SL_MODEL_ACAI_O,
    SL_MODEL_ACAI_B,
    SL_MODEL_BTSBOT,
    SL_STANDARD_MODELS
};
