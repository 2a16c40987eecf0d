/* The Villar model, its constraints and its two objectives, over lanes. */
#pragma once

#include "fit/villar/team.h"
#include "starling.h"

/* Exponentials are cut off at 2^-30 of the peak, so that their squares stay normal floats. */
#define VILLAR_MAX_OCTAVES 30.0f

typedef struct {
    const sl_villar_point *points; /* r, then g */
    int counts[SL_VILLAR_BANDS];
    bool likelihood; /* else BOOM's objective */
    lane_team team;
} villar_problem;

typedef struct {
    lane at[SL_VILLAR_DIMENSIONS];
} villar_position;

/* One band's parameters as the model uses them. */
typedef struct {
    lane amplitude, beta, gamma, t_0;
    lane rise_rate, fall_rate; /* 1 / tau, per day */
    lane tau_fall, extra_variance;
} villar_shape;

LANE_INLINE lane villar_value(const villar_position *x, int band, int parameter)
{
    return band == SL_VILLAR_R ? x->at[parameter]
                               : x->at[parameter] + x->at[SL_VILLAR_OFFSET + parameter];
}

LANE_INLINE villar_shape villar_shape_of(const villar_position *x, int band)
{
    villar_shape shape;
    shape.amplitude = lane_exp10(villar_value(x, band, SL_VILLAR_A));
    shape.beta = villar_value(x, band, SL_VILLAR_BETA);
    shape.gamma = lane_exp10(villar_value(x, band, SL_VILLAR_GAMMA));
    shape.t_0 = villar_value(x, band, SL_VILLAR_T_0);
    shape.rise_rate = lane_exp10(-villar_value(x, band, SL_VILLAR_TAU_RISE));
    shape.tau_fall = lane_exp10(villar_value(x, band, SL_VILLAR_TAU_FALL));
    shape.fall_rate = lane_inverse(shape.tau_fall);
    shape.extra_variance = lane_exp10(2.0f * villar_value(x, band, SL_VILLAR_EXTRA_SIGMA));
    return shape;
}

/* The shape constraints, as ceilings on two parameters: beta <= 1 / (gamma + tau_fall), which
 * implies beta gamma <= 1, and tau_fall <= tau_rise (1 + exp(gamma / tau_rise)). */
LANE_INLINE lane villar_beta_ceiling(const villar_shape *shape)
{
    return lane_inverse(shape->gamma + shape->tau_fall);
}

LANE_INLINE lane villar_rise_growth(const villar_shape *shape)
{
    return lane_exp2(
        lane_min(shape->gamma * shape->rise_rate * LANE_LOG2_E, lane_of(VILLAR_MAX_OCTAVES)));
}

LANE_INLINE lane villar_log_fall_ceiling(const villar_position *x, int band)
{
    villar_shape shape = villar_shape_of(x, band);
    return villar_value(x, band, SL_VILLAR_TAU_RISE) +
           LANE_LOG10_2 * lane_log2(1.0f + villar_rise_growth(&shape));
}

/* Lowers a parameter to each band's ceiling. Where g's offset has no room left, r gives way. No
 * ceiling is low enough to push r's value under its own bound. */
LANE_INLINE void villar_lower(villar_position *x, int parameter, lane r_ceiling, lane g_ceiling)
{
    int offset = SL_VILLAR_OFFSET + parameter;
    x->at[parameter] =
        lane_min(x->at[parameter], lane_min(r_ceiling, g_ceiling - sl_villar_prior(offset).low));
    x->at[offset] = lane_min(x->at[offset], g_ceiling - x->at[parameter]);
}

/* Moves any position, NaN included, to an allowed one nearby. */
LANE_INLINE void villar_make_allowed(villar_position *x)
{
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        x->at[d] = lane_clamp(x->at[d], sl_villar_prior(d).low, sl_villar_prior(d).high);
    villar_lower(x, SL_VILLAR_TAU_FALL, villar_log_fall_ceiling(x, SL_VILLAR_R),
                 villar_log_fall_ceiling(x, SL_VILLAR_G));
    villar_shape r = villar_shape_of(x, SL_VILLAR_R), g = villar_shape_of(x, SL_VILLAR_G);
    villar_lower(x, SL_VILLAR_BETA, villar_beta_ceiling(&r), villar_beta_ceiling(&g));
}

/* The model at one time is amplitude * plateau * decay / (1 + before_rise). */
typedef struct {
    lane t, on_plateau, in_decay; /* days since t_0, and its parts before and after gamma */
    lane plateau, decay, before_rise;
} villar_terms;

LANE_INLINE villar_terms villar_terms_at(const villar_shape *shape, float phase)
{
    villar_terms terms;
    terms.t = phase - shape->t_0;
    terms.on_plateau = lane_min(terms.t, shape->gamma);
    terms.in_decay = terms.t - terms.on_plateau;
    terms.plateau = 1.0f - shape->beta * terms.on_plateau;
    terms.decay = lane_exp2(
        lane_max(terms.in_decay * (shape->fall_rate * -LANE_LOG2_E), lane_of(-VILLAR_MAX_OCTAVES)));
    terms.before_rise = lane_exp2(lane_clamp(terms.t * (shape->rise_rate * -LANE_LOG2_E),
                                             -VILLAR_MAX_OCTAVES, VILLAR_MAX_OCTAVES));
    return terms;
}

/* Adds a point's chi-square and returns its variance. One division serves model and weight. */
LANE_INLINE lane villar_add_point(const villar_shape *shape, sl_villar_point point, lane *chi2)
{
    villar_terms terms = villar_terms_at(shape, point.phase);
    lane variance = point.error * point.error + shape->extra_variance;
    lane scale = 1.0f + terms.before_rise;
    lane residual = point.flux * scale - shape->amplitude * terms.plateau * terms.decay;
    *chi2 += lane_divide(residual * residual, scale * scale * variance);
    return variance;
}

LANE_INLINE const sl_villar_point *villar_band_points(const villar_problem *problem, int band)
{
    return problem->points + (band == SL_VILLAR_R ? 0 : problem->counts[SL_VILLAR_R]);
}

/* What multiplies a band's chi-square / 2 in the cost. */
LANE_INLINE float villar_band_weight(const villar_problem *problem, int band)
{
    int total = problem->counts[SL_VILLAR_R] + problem->counts[SL_VILLAR_G];
    return problem->likelihood ? 1.0f : (float)total / (float)problem->counts[band];
}

/* This team member's share of a band's chi-square; adds its share of the sum of log2(variance). */
LANE_INLINE lane villar_band_chi2(const villar_problem *problem, const villar_position *x, int band,
                                  lane *log_variance)
{
    villar_shape shape = villar_shape_of(x, band);
    const sl_villar_point *points = villar_band_points(problem, band);
    int count = problem->counts[band], stride = problem->team.size, i = problem->team.rank;
    lane chi2 = lane_of(0), excess = lane_of(0);
    for (; i + 3 * stride < count; i += 4 * stride) { /* four variances share a logarithm */
        lane product = lane_of(1);
        LANE_UNROLL
        for (int k = 0; k < 4; k++)
            product *= villar_add_point(&shape, points[i + k * stride], &chi2);
        if (problem->likelihood) { /* Kahan's sum: thousands of like terms all round one way */
            lane term = lane_log2(product) - excess, before = *log_variance;
            *log_variance += term;
            excess = (*log_variance - before) - term;
        }
    }
    lane product = lane_of(1);
    for (; i < count; i += stride)
        product *= villar_add_point(&shape, points[i], &chi2);
    if (problem->likelihood)
        *log_variance += lane_log2(product);
    return chi2;
}

LANE_INLINE float villar_prior_precision(int dimension)
{
    return 1.0f / (sl_villar_prior(dimension).sd * sl_villar_prior(dimension).sd);
}

LANE_FUNCTION lane villar_cost(const villar_problem *problem, const villar_position *x)
{
    lane sum = lane_of(0), log_variance = lane_of(0);
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++)
        sum +=
            villar_band_weight(problem, band) * villar_band_chi2(problem, x, band, &log_variance);
    sum += LANE_LN2 * log_variance;
    lane_team_sum(problem->team, &sum, 1);
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        lane distance = x->at[d] - sl_villar_prior(d).mean;
        sum += distance * distance * villar_prior_precision(d);
    }
    return 0.5f * sum;
}

/* The lowest cost seen so far, and where. */
typedef struct {
    villar_position x;
    lane cost;
} villar_candidate;

LANE_INLINE void villar_keep_if_better(villar_candidate *best, const villar_position *x, lane cost)
{
    lane_mask better = cost < best->cost;
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        best->x.at[d] = lane_select(better, x->at[d], best->x.at[d]);
    best->cost = lane_select(better, cost, best->cost);
}
