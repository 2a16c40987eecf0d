/* From the best position to the stored fit: values, errors, peaks and flags. Needs one-wide lanes.
 */
#pragma once

#include "fit/villar/errors.h"
#include "record/magnitude.h"

/* BOOM's objective drives extra_sigma to its bound on every curve, so there it is not counted. */
LANE_FUNCTION bool villar_on_bound(const villar_position *x, bool likelihood)
{
    const float nearness = 1e-3f; /* of the range */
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

/* extra_sigma absorbs any misfit, so the fit's own chi-square cannot show one. This holds it at a
 * tenth of the peak, and asks whether either band's chi-square is then over 2 per point. */
LANE_FUNCTION bool villar_fits_poorly(const villar_problem *problem, const villar_position *x)
{
    const float tolerated_scatter = 0.1f;
    bool poor = false;
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        villar_position fixed = *x;
        fixed.at[SL_VILLAR_EXTRA_SIGMA] = log10f(tolerated_scatter);
        fixed.at[SL_VILLAR_OFFSET + SL_VILLAR_EXTRA_SIGMA] = 0;
        float unused = 0, chi2 = villar_band_chi2(problem, &fixed, band, &unused);
        lane_team_sum(problem->team, &chi2, 1);
        poor |= chi2 > 2.0f * (float)problem->counts[band];
    }
    return poor;
}

/* The whole team calls this, and its first member writes `fit`. `curve` gives the scale and flags;
 * its points are not read. */
LANE_FUNCTION void villar_report(const villar_problem *problem, const villar_candidate *best,
                                 const sl_villar_curve *curve, sl_villar_fit *fit)
{
    const villar_position *x = &best->x;
    float chi2, freedom_used, errors[VILLAR_ERRORS], peaks[VILLAR_PEAK_QUANTITIES];
    villar_errors(problem, x, errors, &chi2, &freedom_used);
    villar_peaks_of(x, peaks);
    bool poor_fit = villar_fits_poorly(problem, x);
    if (problem->team.rank != 0)
        return;

    memset(fit, 0, sizeof *fit);
    const float *peak_errors = errors + VILLAR_PEAK_ERRORS;
    double peak_flux_mag = SL_MICROJANSKY_ZERO_POINT - 2.5 * log10(curve->peak_flux);
    float last_phase = -INFINITY;
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        sl_villar_band *out = &fit->bands[band];
        LANE_UNROLL
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++) {
            double value = villar_value(x, band, p), error = errors[band * SL_VILLAR_OFFSET + p];
            if (sl_villar_is_logged(p)) {
                value = exp(M_LN10 * value) * (sl_villar_is_flux(p) ? curve->peak_flux : 1);
                error *= M_LN10 * value;
            }
            out->values[p] = value;
            out->errors[p] = error;
        }
        out->peak_jd = curve->reference_jd + peaks[VILLAR_PEAK_PHASE + band];
        out->peak_jd_err = peak_errors[VILLAR_PEAK_PHASE + band];
        out->peak_mag = peak_flux_mag + peaks[VILLAR_PEAK_MAG + band];
        out->peak_mag_err = peak_errors[VILLAR_PEAK_MAG + band];
        out->n_points = problem->counts[band];
        last_phase = fmaxf(last_phase, villar_band_points(problem, band)[out->n_points - 1].phase);
    }
    int freedom =
        problem->counts[SL_VILLAR_R] + problem->counts[SL_VILLAR_G] - SL_VILLAR_DIMENSIONS;
    fit->present = true;
    fit->reduced_chi2 = (double)chi2 / SL_MAX(freedom, 1);
    fit->freedom_used = freedom_used;
    fit->cost = best->cost;
    fit->peak_flux = curve->peak_flux;
    fit->reference_jd = curve->reference_jd;
    fit->g_minus_r = peaks[VILLAR_COLOUR];
    fit->g_minus_r_err = peak_errors[VILLAR_COLOUR];
    fit->on_bound = villar_on_bound(x, problem->likelihood);
    fit->negative_flux = curve->negative_flux;
    /* Nothing after the night of the brightest r point means no decline has been seen. */
    fit->before_peak = peaks[VILLAR_PEAK_PHASE + SL_VILLAR_R] > last_phase || last_phase < 0.5f;
    fit->poor_fit = poor_fit;
}
