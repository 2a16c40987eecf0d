/* Points from signed fluxes in nanojansky. The arithmetic is float32, as BOOM's is. */
#pragma once

#include "record/point.h"

#define SL_NANOJANSKY_PER_MICRO 1e3

/* The AB magnitude of the flux's size. */
static inline float sl_mag_of_nanojansky(float flux) { return -2.5f * log10f(fabsf(flux)) + 31.4f; }

/* Gives a new point its brightness, as its kind asks; a limit has only the error. False unless the
 * error is positive, and the flux finite and not 0. */
bool sl_point_set_nanojansky(sl_point *point, float flux, float flux_err);
