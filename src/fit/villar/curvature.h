/* The gradient and the Gauss-Newton curvature of the Villar cost, over lanes. */
#pragma once

#include "fit/villar/cost.h"

/* Symmetric matrices and Cholesky factors keep their lower triangle, row by row. */
#define VILLAR_TRIANGLE(size) ((size) * ((size) + 1) / 2)
#define VILLAR_AT(row, column) (VILLAR_TRIANGLE(row) + (column))

/* extra_sigma comes last, and on average has no curvature in common with the model's parameters. */
enum { VILLAR_MODEL_PARAMETERS = SL_VILLAR_EXTRA_SIGMA };

/* Of one band's part of the cost, by that band's seven searched values. */
typedef struct {
    lane gradient[SL_VILLAR_PARAMETERS];
    lane curvature[VILLAR_TRIANGLE(VILLAR_MODEL_PARAMETERS)];
    lane sigma_curvature;
    lane corner; /* curvature across the end of the plateau; see villar_round_corner */
    lane chi2;
    lane sigma_share; /* extra_sigma's mean share of the points' variances */
} villar_slopes;

/* Returns the model, and its derivatives by natural logarithms, beta and t_0. `corner` is
 * half the jump in slope at the plateau's end over the distance to it, fading beyond a day. */
LANE_INLINE lane villar_model_slopes(const villar_shape *shape, float phase,
                                     lane by[VILLAR_MODEL_PARAMETERS], lane *corner)
{
    villar_terms terms = villar_terms_at(shape, phase);
    lane risen = lane_inverse(1.0f + terms.before_rise);
    lane envelope = shape->amplitude * terms.decay * risen, flux = envelope * terms.plateau;
    lane rising = flux * terms.before_rise * risen * shape->rise_rate;
    lane on_plateau = envelope * shape->beta, in_decay = flux * shape->fall_rate;
    lane falling = lane_select(terms.in_decay > 0.0f, in_decay, on_plateau);
    by[SL_VILLAR_A] = flux;
    by[SL_VILLAR_BETA] = -envelope * terms.on_plateau;
    by[SL_VILLAR_GAMMA] = (falling - on_plateau) * shape->gamma;
    by[SL_VILLAR_T_0] = falling - rising;
    by[SL_VILLAR_TAU_RISE] = -rising * terms.t;
    by[SL_VILLAR_TAU_FALL] = in_decay * terms.in_decay;
    const float closest_days = 0.01f;
    lane distance = lane_max(terms.t - shape->gamma, shape->gamma - terms.t);
    *corner =
        lane_divide(0.5f * (on_plateau - in_decay), closest_days + distance * (1.0f + distance));
    return flux;
}

LANE_INLINE float villar_log_scale(int parameter)
{
    return sl_villar_is_logged(parameter) ? LANE_LN10 : 1.0f;
}

LANE_FUNCTION villar_slopes villar_band_slopes(const villar_problem *problem,
                                               const villar_position *x, int band)
{
    /* With q = extra_sigma^2 / variance and z a point's chi-square, Z to QQZ sum their products. */
    enum {
        CURVATURE = VILLAR_MODEL_PARAMETERS,
        Z = CURVATURE + VILLAR_TRIANGLE(VILLAR_MODEL_PARAMETERS),
        Q,
        QQ,
        QZ,
        QQZ,
        CORNER,
        SUMS
    };
    lane sums[SUMS];
    memset(sums, 0, sizeof sums);

    villar_shape shape = villar_shape_of(x, band);
    const sl_villar_point *points = villar_band_points(problem, band);
    for (int i = problem->team.rank; i < problem->counts[band]; i += problem->team.size) {
        sl_villar_point point = points[i];
        lane by[VILLAR_MODEL_PARAMETERS], corner;
        lane residual = villar_model_slopes(&shape, point.phase, by, &corner) - point.flux;
        lane weight = lane_inverse(point.error * point.error + shape.extra_variance);
        LANE_UNROLL
        for (int row = 0; row < VILLAR_MODEL_PARAMETERS; row++) {
            lane weighted = weight * by[row];
            sums[row] += weighted * residual;
            LANE_UNROLL
            for (int column = 0; column <= row; column++)
                sums[CURVATURE + VILLAR_AT(row, column)] += weighted * by[column];
        }
        lane z = weight * residual * residual, q = weight * shape.extra_variance;
        sums[CORNER] += lane_max(weight * residual * corner, lane_of(0));
        sums[Z] += z;
        sums[Q] += q;
        sums[QQ] += q * q;
        sums[QZ] += q * z;
        sums[QQZ] += q * q * z;
    }
    lane_team_sum(problem->team, sums, SUMS);

    villar_slopes slopes;
    float weight = villar_band_weight(problem, band);
    LANE_UNROLL
    for (int row = 0; row < VILLAR_MODEL_PARAMETERS; row++) {
        slopes.gradient[row] = weight * villar_log_scale(row) * sums[row];
        LANE_UNROLL
        for (int column = 0; column <= row; column++)
            slopes.curvature[VILLAR_AT(row, column)] = weight * villar_log_scale(row) *
                                                       villar_log_scale(column) *
                                                       sums[CURVATURE + VILLAR_AT(row, column)];
    }
    /* extra_sigma has its exact second derivative, unless that is under the Gauss-Newton one. */
    float with_log = problem->likelihood ? 1.0f : 0.0f;
    lane exact = 4.0f * sums[QQZ] - 2.0f * sums[QZ] + 2.0f * with_log * (sums[Q] - sums[QQ]);
    slopes.gradient[SL_VILLAR_EXTRA_SIGMA] = weight * LANE_LN10 * (with_log * sums[Q] - sums[QZ]);
    slopes.sigma_curvature = weight * LANE_LN10 * LANE_LN10 * lane_max(exact, sums[QQZ]);
    slopes.corner = weight * sums[CORNER];
    slopes.sigma_share = sums[Q] * (1.0f / (float)problem->counts[band]);
    slopes.chi2 = sums[Z];
    return slopes;
}

/* Whether two dimensions of a position can share curvature. Known when loops are unrolled, so the
 * zeros cost nothing. */
LANE_INLINE bool villar_coupled(int a, int b)
{
    return (a % SL_VILLAR_OFFSET == SL_VILLAR_EXTRA_SIGMA) ==
           (b % SL_VILLAR_OFFSET == SL_VILLAR_EXTRA_SIGMA);
}

/* The quadratic model of the whole cost about a position. */
typedef struct {
    lane matrix[VILLAR_TRIANGLE(SL_VILLAR_DIMENSIONS)]; /* only coupled entries have a meaning */
    lane downhill[SL_VILLAR_DIMENSIONS];                /* minus the gradient */
} villar_system;

LANE_INLINE lane villar_band_curvature(const villar_slopes *slopes, int a, int b)
{
    return a == SL_VILLAR_EXTRA_SIGMA ? slopes->sigma_curvature
                                      : slopes->curvature[VILLAR_AT(SL_MAX(a, b), SL_MIN(a, b))];
}

LANE_INLINE void villar_system_of(const villar_slopes slopes[SL_VILLAR_BANDS],
                                  const villar_position *x, villar_system *system)
{
    const villar_slopes *r = &slopes[SL_VILLAR_R], *g = &slopes[SL_VILLAR_G];
    LANE_UNROLL
    for (int row = 0; row < SL_VILLAR_DIMENSIONS; row++) {
        int p = row % SL_VILLAR_OFFSET;
        bool moves_r = row < SL_VILLAR_OFFSET; /* every dimension moves g */
        LANE_UNROLL
        for (int column = 0; column <= row; column++) {
            if (!villar_coupled(row, column))
                continue;
            lane entry = villar_band_curvature(g, p, column % SL_VILLAR_OFFSET);
            system->matrix[VILLAR_AT(row, column)] =
                moves_r ? entry + villar_band_curvature(r, p, column) : entry;
        }
        system->matrix[VILLAR_AT(row, row)] += villar_prior_precision(row);
        system->downhill[row] =
            (sl_villar_prior(row).mean - x->at[row]) * villar_prior_precision(row) -
            (moves_r ? g->gradient[p] + r->gradient[p] : g->gradient[p]);
    }
}

/* Replaces the matrix with its Cholesky factor L, whose diagonal is kept inverted. The prior alone
 * sets a floor under each pivot, which rounding is not allowed to break. */
LANE_INLINE void villar_factor(villar_system *system)
{
    lane *m = system->matrix;
    LANE_UNROLL
    for (int row = 0; row < SL_VILLAR_DIMENSIONS; row++) {
        LANE_UNROLL
        for (int column = 0; column <= row; column++) {
            if (!villar_coupled(row, column))
                continue;
            lane rest = m[VILLAR_AT(row, column)];
            LANE_UNROLL
            for (int k = 0; k < column; k++)
                if (villar_coupled(row, k))
                    rest -= m[VILLAR_AT(row, k)] * m[VILLAR_AT(column, k)];
            m[VILLAR_AT(row, column)] =
                column < row ? rest * m[VILLAR_AT(column, column)]
                             : lane_rsqrt(lane_max(rest, lane_of(villar_prior_precision(row))));
        }
    }
}

/* v becomes L^-1 v. */
LANE_INLINE void villar_solve_lower(const villar_system *factored, lane v[SL_VILLAR_DIMENSIONS])
{
    LANE_UNROLL
    for (int row = 0; row < SL_VILLAR_DIMENSIONS; row++) {
        LANE_UNROLL
        for (int k = 0; k < row; k++)
            if (villar_coupled(row, k))
                v[row] -= factored->matrix[VILLAR_AT(row, k)] * v[k];
        v[row] *= factored->matrix[VILLAR_AT(row, row)];
    }
}

/* v becomes L^-T v. */
LANE_INLINE void villar_solve_upper(const villar_system *factored, lane v[SL_VILLAR_DIMENSIONS])
{
    LANE_UNROLL
    for (int row = SL_VILLAR_DIMENSIONS - 1; row >= 0; row--) {
        v[row] *= factored->matrix[VILLAR_AT(row, row)];
        LANE_UNROLL
        for (int k = 0; k < row; k++)
            if (villar_coupled(row, k))
                v[k] -= factored->matrix[VILLAR_AT(row, k)] * v[row];
    }
}

/* The system at x, factored: its matrix's inverse is the covariance of the position. */
LANE_INLINE void villar_factor_at(const villar_problem *problem, const villar_position *x,
                                  villar_slopes slopes[SL_VILLAR_BANDS], villar_system *factored)
{
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++)
        slopes[band] = villar_band_slopes(problem, x, band);
    villar_system_of(slopes, x, factored);
    villar_factor(factored);
}
