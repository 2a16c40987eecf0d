/* The global search: many small, short-lived particle swarms, each from its own seed.
 * A swarm only has to find a valley; the polish follows it down. The best of those minima is
 * then polished again from VILLAR_HOPS nearby starts, and the lowest cost wins. */
#pragma once

#include "fit/villar/cost.h"

enum {
    VILLAR_SWARM_SIZE = 8,
    VILLAR_SWARM_STEPS = 10,
    VILLAR_MAX_SWARMS = 32,
    VILLAR_HOPS = 16,
    VILLAR_POLISH_STEPS = 20
};

/* BOOM's objective is smoother and has fewer minima. */
SL_PORTABLE int villar_swarm_count(bool likelihood)
{
    return likelihood ? VILLAR_MAX_SWARMS : VILLAR_MAX_SWARMS / 2;
}

typedef struct {
    villar_position x, velocity;
    villar_candidate best;
    lane_bits random;
} villar_particle;

/* Random numbers depend on the particle's number alone, so a fit depends only on its points. */
LANE_INLINE void villar_particle_start(const villar_problem *problem, lane_bits number,
                                       villar_particle *particle)
{
    particle->random = lane_seed(number);
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        sl_villar_range range = sl_villar_prior(d);
        particle->x.at[d] = range.low + (range.high - range.low) * lane_uniform(&particle->random);
        particle->velocity.at[d] = lane_of(0);
    }
    villar_make_allowed(&particle->x);
    particle->best.x = particle->x;
    particle->best.cost = villar_cost(problem, &particle->x);
}

/* `leader` is the best position that any particle of the swarm has seen. */
LANE_INLINE void villar_particle_step(const villar_problem *problem, const villar_position *leader,
                                      villar_particle *particle)
{
    const float inertia = 0.6f, pull = 1.5f;
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        lane x = particle->x.at[d];
        lane to_own = lane_uniform(&particle->random) * (particle->best.x.at[d] - x);
        lane to_leader = lane_uniform(&particle->random) * (leader->at[d] - x);
        particle->velocity.at[d] = inertia * particle->velocity.at[d] + pull * (to_own + to_leader);
        particle->x.at[d] = x + particle->velocity.at[d];
    }
    villar_make_allowed(&particle->x);
    villar_keep_if_better(&particle->best, &particle->x, villar_cost(problem, &particle->x));
}
