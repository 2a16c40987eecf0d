/* The global search: many small, short-lived particle swarms, each from its own seed.
 * A swarm only has to find a valley; the polish follows it down. */
#pragma once

#include "science/villar_cost.h"

#ifndef TUNE
#define TUNE(name, value) (value)
#endif

enum { VILLAR_SWARM_SIZE = 8, VILLAR_MAX_SWARMS = 128 };

typedef struct {
    int swarms; /* a multiple of 32 */
    int swarm_steps, polish_steps;
} villar_effort;

SL_PORTABLE villar_effort villar_effort_for(bool likelihood)
{
    villar_effort effort = {TUNE(SW, 32), TUNE(ST, 20), TUNE(PS, 30)};
    (void)likelihood;
    return effort;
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
    lane_bits seed = (number + 1U + (uint32_t)TUNE(SEED, 0) * 4096U) * 0x9e3779b9U;
    seed = (seed ^ (seed >> 16)) * 0x85ebca6bU;
    particle->random = seed ^ (seed >> 13);
    LANE_UNROLL
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        sl_villar_range range = sl_villar_prior(d);
        lane anywhere = range.low + (range.high - range.low) * lane_uniform(&particle->random);
        particle->x.at[d] =
            range.mean +
            (d < SL_VILLAR_OFFSET ? TUNE(SPR, 1.0F) : TUNE(SPG, 1.0F)) * (anywhere - range.mean);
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
    const float inertia = TUNE(W, 0.6F), pull = TUNE(C, 1.5F);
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
