/* One-sigma errors of a Villar fit, from the curvature at its minimum. Needs one-wide lanes.
 *
 * The bare curvature gives intervals that hold about 60% of true values. Three corrections, all in
 * this file, bring that near 68%. */
#pragma once

#include "fit/villar/curvature.h"
#include "fit/villar/peaks.h"

/* Errors are of each band's searched values, then of the peak quantities. */
enum {
    VILLAR_PEAK_ERRORS = SL_VILLAR_DIMENSIONS,
    VILLAR_ERRORS = VILLAR_PEAK_ERRORS + VILLAR_PEAK_QUANTITIES
};

/* The columns of L^-T are independent one-sigma moves. A team shares them out. */
LANE_FUNCTION villar_position villar_sigma_move(const villar_system *factored, int column)
{
    villar_position move;
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        move.at[d] = d == column ? 1.0f : 0.0f;
    villar_solve_upper(factored, move.at);
    return move;
}

/* The degrees of freedom that the model takes from a band's points: the trace of the covariance
 * times that band's curvature. */
LANE_FUNCTION float villar_freedom_used(lane_team team, const villar_system *factored,
                                        const villar_slopes *slopes, int band)
{
    float used = 0;
    for (int column = team.rank; column < SL_VILLAR_DIMENSIONS; column += team.size) {
        villar_position move = villar_sigma_move(factored, column);
        LANE_UNROLL
        for (int a = 0; a < VILLAR_MODEL_PARAMETERS; a++) {
            LANE_UNROLL
            for (int b = 0; b < VILLAR_MODEL_PARAMETERS; b++)
                used += villar_value(&move, band, a) * villar_band_curvature(slopes, a, b) *
                        villar_value(&move, band, b);
        }
    }
    lane_team_sum(team, &used, 1);
    return lane_clamp(used, 0, (float)VILLAR_MODEL_PARAMETERS);
}

/* The model follows some of the noise, so the best extra_sigma is too small. This is one Newton
 * step towards the value that allows for that (restricted maximum likelihood). */
LANE_FUNCTION villar_position villar_sigma_bias(const villar_system *factored,
                                                const villar_slopes slopes[SL_VILLAR_BANDS],
                                                const float freedom_used[SL_VILLAR_BANDS])
{
    villar_position bias = {{0}};
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        float pull = LANE_LN10 * slopes[band].sigma_share * freedom_used[band];
        bias.at[SL_VILLAR_EXTRA_SIGMA] += pull;
        if (band == SL_VILLAR_G)
            bias.at[SL_VILLAR_OFFSET + SL_VILLAR_EXTRA_SIGMA] = pull;
    }
    villar_solve_lower(factored, bias.at);
    villar_solve_upper(factored, bias.at);
    return bias;
}

/* A peak can jump from the top of the rise to the end of the plateau, so its variance is taken from
 * whole moves either way, not from a derivative. */
LANE_FUNCTION void villar_variances(lane_team team, const villar_system *factored,
                                    const villar_position *x, float variances[VILLAR_ERRORS])
{
    memset(variances, 0, VILLAR_ERRORS * sizeof *variances);
    for (int column = team.rank; column < SL_VILLAR_DIMENSIONS; column += team.size) {
        villar_position move = villar_sigma_move(factored, column), above, below;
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
            variances[VILLAR_PEAK_ERRORS + q] += 0.25f * (high[q] - low[q]) * (high[q] - low[q]);
    }
    lane_team_sum(team, variances, VILLAR_ERRORS);
}

/* The cost is not a parabola. This was set on curves simulated from the prior. */
#define VILLAR_WIDENING 1.1f

/* The factored system whose inverse is the covariance before widening, and extra_sigma's bias.
 * Returns the chi-square at x, and gives the degrees of freedom that the model takes. */
LANE_FUNCTION float villar_error_system(const villar_problem *problem, const villar_position *x,
                                        villar_system *factored, villar_position *sigma_bias,
                                        float *freedom_used)
{
    /* The prior on A is centred on the brightest point, so it mostly repeats what the data say. */
    const float repeated_prior_share = 0.9f;

    villar_slopes slopes[SL_VILLAR_BANDS];
    villar_factor_at(problem, x, slopes, factored);
    float chi2 = slopes[SL_VILLAR_R].chi2 + slopes[SL_VILLAR_G].chi2;

    float used[SL_VILLAR_BANDS];
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++)
        used[band] = villar_freedom_used(problem->team, factored, &slopes[band], band);
    *freedom_used = used[SL_VILLAR_R] + used[SL_VILLAR_G];

    villar_position bias = {{0}}, unbiased;
    if (problem->likelihood) {
        bias = villar_sigma_bias(factored, slopes, used);
        LANE_UNROLL
        for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
            unbiased.at[d] = x->at[d] + bias.at[d];
        LANE_UNROLL
        for (int band = 0; band < SL_VILLAR_BANDS; band++) {
            float at_minimum = slopes[band].sigma_curvature;
            slopes[band] = villar_band_slopes(problem, &unbiased, band);
            slopes[band].sigma_curvature = at_minimum;
        }
    }
    villar_system_of(slopes, x, factored);
    factored->matrix[VILLAR_AT(SL_VILLAR_A, SL_VILLAR_A)] -=
        repeated_prior_share * villar_prior_precision(SL_VILLAR_A);
    villar_factor(factored);
    *sigma_bias = bias;
    return chi2;
}

/* Also gives the chi-square at x, and the degrees of freedom that the model takes. */
LANE_FUNCTION void villar_errors(const villar_problem *problem, const villar_position *x,
                                 float errors[VILLAR_ERRORS], float *chi2, float *freedom_used)
{
    villar_system system;
    villar_position bias;
    *chi2 = villar_error_system(problem, x, &system, &bias, freedom_used);
    villar_variances(problem->team, &system, x, errors);
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        float shift = villar_value(&bias, band, SL_VILLAR_EXTRA_SIGMA);
        errors[band * SL_VILLAR_OFFSET + SL_VILLAR_EXTRA_SIGMA] += shift * shift;
    }
    LANE_UNROLL
    for (int i = 0; i < VILLAR_ERRORS; i++)
        errors[i] = VILLAR_WIDENING * sqrtf(errors[i]);
}
