/* The 25 numbers that each family of classifiers reads beside the image. */
#pragma once

#include "record/model_input.h"
#include "record/reasons.h"
#include "science/boom_rules.h"
#include "science/light_curve.h"

extern const char *const sl_feature_names[SL_FEATURE_SETS][SL_FEATURE_COUNT];

/* False, with zeros in `features` and a reason that names each one, if any is absent or not
 * finite. */
bool sl_features_compute(const sl_alert *alert, const sl_light_curves *curves,
                         const sl_boom_rules *rules, sl_feature_set set,
                         float features[SL_FEATURE_COUNT], sl_reasons *reasons);
