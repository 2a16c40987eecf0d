/* The local search: Levenberg-Marquardt steps that respect the bounds and the shape constraints.
 *
 * Each limit that a step would cross becomes a stiff spring in the linear system, and the step is
 * solved again. A spring that still pushes back holds for the next solve; one that pulls is let go.
 * That is an active-set method without branches, so every lane runs the same instructions. */
#pragma once

#include "fit/villar/curvature.h"

/* A shape constraint, linearised: one parameter's step, plus `by` times the steps of two others,
 * may not exceed `room`. villar_wall_dimension names the three. */
typedef struct {
    lane by[2], room;
} villar_wall;

enum { VILLAR_BETA_WALL, VILLAR_FALL_WALL, VILLAR_WALL_KINDS };

/* Which limits have a spring: a bit for each lower bound, upper bound and wall. */
#define VILLAR_AT_LOW(dimension) (1u << (dimension))
#define VILLAR_AT_HIGH(dimension) (1u << (SL_VILLAR_DIMENSIONS + (dimension)))
#define VILLAR_AT_WALL(band, kind) (1u << (2 * SL_VILLAR_DIMENSIONS + 2 * (band) + (kind)))

typedef struct {
    villar_slopes slopes[SL_VILLAR_BANDS];
    villar_wall walls[SL_VILLAR_BANDS][VILLAR_WALL_KINDS];
} villar_surroundings;

LANE_INLINE void villar_walls_of(const villar_position *x, int band,
                                 villar_wall walls[VILLAR_WALL_KINDS])
{
    villar_shape shape = villar_shape_of(x, band);
    lane ceiling = villar_beta_ceiling(&shape);
    walls[VILLAR_BETA_WALL].by[0] = LANE_LN10 * ceiling * ceiling * shape.gamma;
    walls[VILLAR_BETA_WALL].by[1] = LANE_LN10 * ceiling * ceiling * shape.tau_fall;
    walls[VILLAR_BETA_WALL].room = ceiling - shape.beta;

    lane growth = villar_rise_growth(&shape);
    lane steepness = lane_divide(shape.gamma * shape.rise_rate * growth, 1.0f + growth);
    walls[VILLAR_FALL_WALL].by[0] = -steepness;
    walls[VILLAR_FALL_WALL].by[1] = steepness - 1.0f;
    walls[VILLAR_FALL_WALL].room =
        villar_log_fall_ceiling(x, band) - villar_value(x, band, SL_VILLAR_TAU_FALL);
}

/* A wall's normal has three terms for r, and the same three again among the offsets for g. */
LANE_INLINE int villar_wall_terms(int band) { return 3 * (band + 1); }

LANE_INLINE int villar_wall_dimension(int kind, int term)
{
    static const int parameters[VILLAR_WALL_KINDS][3] = {
        {SL_VILLAR_BETA, SL_VILLAR_GAMMA, SL_VILLAR_TAU_FALL},
        {SL_VILLAR_TAU_FALL, SL_VILLAR_GAMMA, SL_VILLAR_TAU_RISE},
    };
    return term / 3 * SL_VILLAR_OFFSET + parameters[kind][term % 3];
}

LANE_INLINE lane villar_wall_normal(const villar_wall *wall, int term)
{
    return term % 3 == 0 ? lane_of(1) : wall->by[term % 3 - 1];
}

LANE_INLINE void villar_add_wall_spring(villar_system *system, const villar_wall *wall, int band,
                                        int kind, lane stiffness)
{
    LANE_UNROLL
    for (int a = 0; a < villar_wall_terms(band); a++) {
        int row = villar_wall_dimension(kind, a);
        lane force = stiffness * villar_wall_normal(wall, a);
        system->downhill[row] += force * wall->room;
        LANE_UNROLL
        for (int b = 0; b <= a; b++) {
            int column = villar_wall_dimension(kind, b);
            system->matrix[VILLAR_AT(SL_MAX(row, column), SL_MIN(row, column))] +=
                force * villar_wall_normal(wall, b);
        }
    }
}

LANE_INLINE void villar_add_springs(villar_system *system, const villar_surroundings *here,
                                    const villar_position *x, lane damping, lane_bits springs)
{
    /* Relative to the curvature that the spring works against. A wall's spring couples dimensions,
     * so a stiffer one would cost the factorisation digits. */
    const float bound_stiffness = 1e3f, wall_stiffness = 1e2f;
    const float curvature_share = 0.01f; /* damping is mostly in the prior's units */
    lane diagonal[SL_VILLAR_DIMENSIONS];
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        diagonal[d] = system->matrix[VILLAR_AT(d, d)];
        diagonal[d] += damping * (villar_prior_precision(d) + curvature_share * diagonal[d]);
        sl_villar_range range = sl_villar_prior(d);
        lane stiffness = lane_select((springs & (VILLAR_AT_LOW(d) | VILLAR_AT_HIGH(d))) != 0,
                                     bound_stiffness * diagonal[d], lane_of(0));
        lane bound =
            lane_select((springs & VILLAR_AT_LOW(d)) != 0, lane_of(range.low), lane_of(range.high));
        system->matrix[VILLAR_AT(d, d)] = diagonal[d] + stiffness;
        system->downhill[d] += stiffness * (bound - x->at[d]);
    }
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        LANE_UNROLL
        for (int kind = 0; kind < VILLAR_WALL_KINDS; kind++) {
            lane stiffness = wall_stiffness * diagonal[villar_wall_dimension(kind, 3 * band)];
            villar_add_wall_spring(
                system, &here->walls[band][kind], band, kind,
                lane_select((springs & VILLAR_AT_WALL(band, kind)) != 0, stiffness, lane_of(0)));
        }
    }
}

LANE_INLINE lane_bits villar_limits_crossed(const villar_surroundings *here,
                                            const villar_position *x,
                                            const lane step[SL_VILLAR_DIMENSIONS])
{
    lane_bits crossed = {0};
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        crossed |= lane_flag(step[d] < sl_villar_prior(d).low - x->at[d], VILLAR_AT_LOW(d)) |
                   lane_flag(step[d] > sl_villar_prior(d).high - x->at[d], VILLAR_AT_HIGH(d));
    LANE_UNROLL
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        LANE_UNROLL
        for (int kind = 0; kind < VILLAR_WALL_KINDS; kind++) {
            const villar_wall *wall = &here->walls[band][kind];
            lane approach = lane_of(0);
            LANE_UNROLL
            for (int term = 0; term < villar_wall_terms(band); term++)
                approach +=
                    villar_wall_normal(wall, term) * step[villar_wall_dimension(kind, term)];
            crossed |= lane_flag(approach > wall->room, VILLAR_AT_WALL(band, kind));
        }
    }
    return crossed;
}

/* The damped step from x; updates `springs`. */
LANE_FUNCTION villar_position villar_step(const villar_surroundings *here, const villar_position *x,
                                          lane damping, lane_bits *springs)
{
    const int max_solves = 3;
    villar_position step;
    for (int solves = 1;; solves++) {
        villar_system system;
        villar_system_of(here->slopes, x, &system);
        villar_add_springs(&system, here, x, damping, *springs);
        villar_factor(&system);
        memcpy(step.at, system.downhill, sizeof step.at);
        villar_solve_lower(&system, step.at);
        villar_solve_upper(&system, step.at);

        lane_bits before = *springs;
        *springs = villar_limits_crossed(here, x, step.at);
        if (solves == max_solves || !lane_any(*springs != before))
            return step;
    }
}

/* The model has a corner at t_0 + gamma, so the cost has a crease wherever that passes a point.
 * Minima often lie in one, and plain steps stall there by hopping from side to side. This replaces
 * each crease c |u| with the parabola that touches it from above, so steps slide along it. */
LANE_INLINE void villar_round_corner(const villar_position *x, int band, villar_slopes *slopes)
{
    lane by_gamma = LANE_LN10 * villar_shape_of(x, band).gamma;
    slopes->curvature[VILLAR_AT(SL_VILLAR_GAMMA, SL_VILLAR_GAMMA)] +=
        slopes->corner * by_gamma * by_gamma;
    slopes->curvature[VILLAR_AT(SL_VILLAR_T_0, SL_VILLAR_GAMMA)] += slopes->corner * by_gamma;
    slopes->curvature[VILLAR_AT(SL_VILLAR_T_0, SL_VILLAR_T_0)] += slopes->corner;
}

/* Descends from an allowed position, for at most `max_steps` steps. */
LANE_FUNCTION villar_candidate villar_polish(const villar_problem *problem,
                                             const villar_position *start, int max_steps)
{
    const float least_gain = 1e-3f, patience = 4; /* it stops after so many steps that gain less */
    villar_candidate best = {*start, villar_cost(problem, start)};
    lane damping = lane_of(1), idle_steps = lane_of(0);
    lane_bits springs = {0};
    for (int steps = 0; steps < max_steps && lane_any(idle_steps < patience); steps++) {
        villar_surroundings here;
        LANE_UNROLL
        for (int band = 0; band < SL_VILLAR_BANDS; band++) {
            here.slopes[band] = villar_band_slopes(problem, &best.x, band);
            villar_round_corner(&best.x, band, &here.slopes[band]);
            villar_walls_of(&best.x, band, here.walls[band]);
        }
        villar_position trial = villar_step(&here, &best.x, damping, &springs);
        LANE_UNROLL
        for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
            trial.at[d] += best.x.at[d];
        villar_make_allowed(&trial);

        lane cost = villar_cost(problem, &trial), gain = best.cost - cost;
        villar_keep_if_better(&best, &trial, cost);
        damping *= lane_select(gain > 0.0f, lane_of(0.4f), lane_of(8));
        damping = lane_clamp(damping, 1e-2f, 1e8f);
        idle_steps = lane_select(gain > least_gain, lane_of(0), idle_steps + 1.0f);
    }
    return best;
}

/* Creases and sparse sampling leave shallow minima close together. This gives the start of one of
 * several more descents: half a sigma to four from the best minimum, in a random direction. */
LANE_FUNCTION villar_position villar_hop(const villar_problem *problem, const villar_position *from,
                                         lane_bits number)
{
    const float unit_variance_width = 3.4641f;  /* of a uniform distribution */
    lane_bits random = lane_seed(~number - 1u); /* apart from the particles' numbers */
    lane width = unit_variance_width * 0.5f * lane_exp2(3.0f * lane_uniform(&random));
    villar_position to;
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        to.at[d] = d % SL_VILLAR_OFFSET == SL_VILLAR_EXTRA_SIGMA
                       ? lane_of(0)
                       : width * (lane_uniform(&random) - 0.5f);

    villar_system system;
    villar_slopes slopes[SL_VILLAR_BANDS];
    villar_factor_at(problem, from, slopes, &system);
    villar_solve_upper(&system, to.at);
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        to.at[d] += from->at[d];
    villar_make_allowed(&to);
    return to;
}
