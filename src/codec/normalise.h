/* Scales one plane of an image to an L2 norm of 1, in place.
 *
 * NaN becomes 0 and an infinity the largest float. The norm is summed in float32, as in the models'
 * training: real templates have pixels of -3.4e38, whose norm overflows and leaves a plane of
 * zeros. Each function returns false if the norm is 0, and the plane then has no meaning. */
#pragma once

#include "record/model_input.h"

bool sl_plane_normalise(float plane[SL_STAMP_FLOATS]); /* the fastest that this processor has */
bool sl_plane_normalise_ref(float plane[SL_STAMP_FLOATS]);
