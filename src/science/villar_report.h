/* From the best position to the stored fit: values, errors, peaks and flags. Needs one-wide lanes.
 */
#pragma once

#include "science/villar_curvature.h"

/* What the report says of the peaks: phases in days, magnitudes relative to peak_flux. */
enum { VILLAR_PEAK_PHASE = 0, VILLAR_PEAK_MAG = 2, VILLAR_COLOUR = 4, VILLAR_PEAK_QUANTITIES };

/* The constraints put the maximum no later than the plateau's end. Before it, the slope is zero
 * where u = t / tau_rise solves exp(u) + u = 1 / (beta tau_rise) - 1. */
LANE_FUNCTION float villar_peak_phase(const villar_shape *shape)
{
    if (shape->beta < 1e-9F)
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
    float log_flux = logf(shape->amplitude * fmaxf(terms.plateau, 1e-6F)) -
                     terms.in_decay * shape->fall_rate + fminf(rise, 0) -
                     log1pf(expf(-fabsf(rise)));
    return -2.5F / LANE_LN10 * log_flux;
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

/* Variances of each band's searched values, then of the peak quantities. */
enum {
    VILLAR_PEAK_VARIANCES = SL_VILLAR_DIMENSIONS,
    VILLAR_VARIANCES = VILLAR_PEAK_VARIANCES + (int)VILLAR_PEAK_QUANTITIES
};

/* The columns of L^-T are independent one-sigma moves, and the team shares them out. A peak can
 * jump from the top of the rise to the end of the plateau, so its variance is taken from whole
 * moves either way, not from a derivative. */
LANE_FUNCTION void villar_variances(lane_team team, const villar_system *factored,
                                    const villar_position *x, float variances[VILLAR_VARIANCES])
{
    memset(variances, 0, VILLAR_VARIANCES * sizeof *variances);
    for (int column = team.rank; column < SL_VILLAR_DIMENSIONS; column += team.size) {
        villar_position move, above, below;
        LANE_UNROLL
        for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
            move.at[d] = d == column ? 1.0F : 0.0F;
        villar_solve_upper(factored, move.at);
        LANE_UNROLL
        for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
            float change = villar_value(&move, d / SL_VILLAR_OFFSET, d % SL_VILLAR_OFFSET);
            variances[d] += change * change;
            above.at[d] = x->at[d] + move.at[d];
            below.at[d] = x->at[d] - move.at[d];
        }
        float high[VILLAR_PEAK_QUANTITIES], low[VILLAR_PEAK_QUANTITIES];
        villar_peaks_of(&above, high);
        villar_peaks_of(&below, low);
        LANE_UNROLL
        for (int q = 0; q < VILLAR_PEAK_QUANTITIES; q++)
            variances[VILLAR_PEAK_VARIANCES + q] += 0.25F * (high[q] - low[q]) * (high[q] - low[q]);
    }
    lane_team_sum(team, variances, VILLAR_VARIANCES);
}

/* BOOM's objective drives extra_sigma to its bound on every curve, so there it is not counted. */
LANE_FUNCTION bool villar_on_bound(const villar_position *x, bool likelihood)
{
    const float nearness = 1e-3F; /* of the range */
    bool on_bound = false;
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        sl_villar_range range = sl_villar_prior(d);
        if (likelihood || d % SL_VILLAR_OFFSET != SL_VILLAR_EXTRA_SIGMA)
            on_bound |= fminf(x->at[d] - range.low, range.high - x->at[d]) <
                        nearness * (range.high - range.low);
    }
    return on_bound;
}

/* extra_sigma absorbs any misfit, so chi-square cannot show one. This asks instead whether the
 * scatter about the model, beyond what twice the points' own errors explain, is over a tenth of
 * the peak in either band. */
LANE_FUNCTION bool villar_fits_poorly(const villar_problem *problem, const villar_position *x)
{
    const float tolerated_scatter = 0.1F;
    bool poor = false;
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        villar_position fixed = *x;
        fixed.at[SL_VILLAR_EXTRA_SIGMA] = log10f(tolerated_scatter);
        fixed.at[SL_VILLAR_OFFSET + SL_VILLAR_EXTRA_SIGMA] = 0;
        float unused = 0, chi2 = villar_band_chi2(problem, &fixed, band, &unused);
        lane_team_sum(problem->team, &chi2, 1);
        poor |= chi2 > 2.0F * (float)problem->counts[band];
    }
    return poor;
}

/* The whole team calls this, and its first member writes `fit`. `curve` gives the scale and flags;
 * its points are not read. */
LANE_FUNCTION void villar_report(const villar_problem *problem, const villar_candidate *best,
                                 const sl_villar_curve *curve, sl_villar_fit *fit)
{
    const villar_position *x = &best->x;
    villar_system system;
    float chi2;
    villar_factor_at(problem, x, &system, &chi2);
    float variances[VILLAR_VARIANCES], peaks[VILLAR_PEAK_QUANTITIES];
    villar_variances(problem->team, &system, x, variances);
    villar_peaks_of(x, peaks);
    bool poor_fit = villar_fits_poorly(problem, x);
    if (problem->team.rank != 0)
        return;

    memset(fit, 0, sizeof *fit);
    const float *peak_variances = variances + VILLAR_PEAK_VARIANCES;
    double peak_flux_mag = SL_VILLAR_ZERO_POINT - 2.5 * log10(curve->peak_flux);
    float last_phase = -INFINITY;
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        sl_villar_band *out = &fit->bands[band];
        LANE_UNROLL
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++) {
            double value = villar_value(x, band, p),
                   error = sqrtf(variances[band * SL_VILLAR_OFFSET + p]);
            if (sl_villar_is_logged(p)) {
                value = exp(M_LN10 * value) * (sl_villar_is_flux(p) ? curve->peak_flux : 1);
                error *= M_LN10 * value;
            }
            out->values[p] = value;
            out->errors[p] = error;
        }
        out->peak_jd = curve->reference_jd + peaks[VILLAR_PEAK_PHASE + band];
        out->peak_jd_err = sqrtf(peak_variances[VILLAR_PEAK_PHASE + band]);
        out->peak_mag = peak_flux_mag + peaks[VILLAR_PEAK_MAG + band];
        out->peak_mag_err = sqrtf(peak_variances[VILLAR_PEAK_MAG + band]);
        out->n_points = problem->counts[band];
        last_phase = fmaxf(last_phase, villar_band_points(problem, band)[out->n_points - 1].phase);
    }
    int freedom =
        problem->counts[SL_VILLAR_R] + problem->counts[SL_VILLAR_G] - SL_VILLAR_DIMENSIONS;
    fit->present = true;
    fit->reduced_chi2 = (double)chi2 / SL_MAX(freedom, 1);
    fit->cost = best->cost;
    fit->peak_flux = curve->peak_flux;
    fit->reference_jd = curve->reference_jd;
    fit->g_minus_r = peaks[VILLAR_COLOUR];
    fit->g_minus_r_err = sqrtf(peak_variances[VILLAR_COLOUR]);
    fit->on_bound = villar_on_bound(x, problem->likelihood);
    fit->negative_flux = curve->negative_flux;
    /* No decline has been seen if r's brightest point is its last, wherever the prior puts the
     * peak. */
    fit->before_peak = peaks[VILLAR_PEAK_PHASE + SL_VILLAR_R] > last_phase || last_phase < 0.5F;
    fit->poor_fit = poor_fit;
}
