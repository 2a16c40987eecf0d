/* From photometry to the points that the Villar model is fitted to. */
#pragma once

#include "fit/nights.h"
#include "record/magnitude.h"
#include "record/reasons.h"
#include "record/villar_fit.h"

/* The days from reference_jd whose points are fitted. */
enum { SL_VILLAR_FIRST_PHASE = -50, SL_VILLAR_LAST_PHASE = 100 };

/* Points of one band lie 0.04 d apart or more, within 150 d, so no curve is ever cut short. */
enum { SL_VILLAR_MAX_BAND_POINTS = 3751 };

/* Selects, merges, cuts and scales the points of `measured`, as sl_fits_prepare describes it. A
 * curve that cannot be fitted is left with no points, and `reasons` says why. False if memory runs
 * out. */
bool sl_villar_prepare(const sl_photometry *measured, const sl_nights *nights,
                       starling_objective objective, sl_villar_curve *curve, sl_reasons *reasons);

void sl_villar_curve_free(sl_villar_curve *curve);

/* The model in microjansky, from stored parameters, `phase` days after reference_jd. */
double sl_villar_flux(const double values[SL_VILLAR_PARAMETERS], double phase);
