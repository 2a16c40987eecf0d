/* When and how brightly the Villar model peaks. Needs one-wide lanes. */
#pragma once

#include "fit/villar/cost.h"

/* For each band a phase in days and a magnitude relative to peak_flux; then g-r at the r peak. */
enum { VILLAR_PEAK_PHASE = 0, VILLAR_PEAK_MAG = 2, VILLAR_COLOUR = 4, VILLAR_PEAK_QUANTITIES };

/* The constraints put the maximum no later than the plateau's end. Before it, the slope is zero
 * where u = t / tau_rise solves exp(u) + u = 1 / (beta tau_rise) - 1. */
LANE_FUNCTION float villar_peak_phase(const villar_shape *shape)
{
    if (shape->beta < 1e-9f)
        return shape->t_0 + shape->gamma;
    float target = shape->rise_rate / shape->beta - 1, u = logf(fmaxf(target, 1));
    for (int i = 0; i < 6; i++) { /* Newton's method, from above */
        float growth = expf(u);
        u -= (growth + u - target) / (growth + 1);
    }
    return shape->t_0 + fminf(u / shape->rise_rate, shape->gamma);
}

/* In logarithms, so that it is finite however faint the model is. */
LANE_FUNCTION float villar_magnitude(const villar_shape *shape, float phase)
{
    villar_terms terms = villar_terms_at(shape, phase);
    float rise = terms.t * shape->rise_rate;
    float log_flux = logf(shape->amplitude * fmaxf(terms.plateau, 1e-6f)) -
                     terms.in_decay * shape->fall_rate + fminf(rise, 0) -
                     log1pf(expf(-fabsf(rise)));
    return -2.5f / LANE_LN10 * log_flux;
}

LANE_FUNCTION void villar_peaks_of(const villar_position *x, float peaks[VILLAR_PEAK_QUANTITIES])
{
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        villar_shape shape = villar_shape_of(x, band);
        peaks[VILLAR_PEAK_PHASE + band] = villar_peak_phase(&shape);
        peaks[VILLAR_PEAK_MAG + band] = villar_magnitude(&shape, peaks[VILLAR_PEAK_PHASE + band]);
        if (band == SL_VILLAR_G)
            peaks[VILLAR_COLOUR] =
                villar_magnitude(&shape, peaks[VILLAR_PEAK_PHASE]) - peaks[VILLAR_PEAK_MAG];
    }
}
