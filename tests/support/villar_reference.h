/* The Villar fit's definition, plainly and in float64, from stored values alone. */
#pragma once

#include "fit/villar/curve.h"
#include "fit/villar/prior.h"
#include "record/batch.h"

typedef struct {
    double at[SL_VILLAR_DIMENSIONS];
} searched_values;

searched_values searched_from(const sl_villar_fit *fit);
void store_searched(const searched_values *x, sl_villar_fit *fit); /* uses fit->peak_flux */

/* Within the bounds and the shape constraints, or past them by no more than `slack`. */
bool is_allowed(const sl_villar_fit *fit, double slack);

double reference_chi2(const sl_villar_fit *fit, const sl_villar_curve *curve, int band);
double reference_cost(const sl_villar_fit *fit, const sl_villar_curve *curve,
                      starling_objective objective);

/* Sets each band's peak_jd and peak_mag, and g_minus_r, by searching the model's curve. */
void find_peaks(sl_villar_fit *fit);

/* Fails the test unless the fit is allowed, finite and consistent with its own stored values. */
void check_fit(const sl_villar_fit *fit, const sl_villar_curve *curve,
               starling_objective objective);

/* The share of the batch's fits that are allowed and at most `limit` above `best_costs`. */
double share_within(const sl_batch *batch, const double *best_costs, starling_objective objective,
                    double limit);

bool same_bits(const sl_villar_fit *a, const sl_villar_fit *b);
