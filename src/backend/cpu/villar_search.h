/* The order in which a CPU runs the swarms and the polish, for lanes of either width. */
#pragma once

#include "fit/villar/polish.h"
#include "fit/villar/swarm.h"

LANE_INLINE villar_problem villar_problem_of(const sl_villar_curve *curve, bool likelihood)
{
    return (villar_problem){curve->points,
                            {curve->counts[SL_VILLAR_R], curve->counts[SL_VILLAR_G]},
                            likelihood,
                            {.rank = 0, .size = 1, .warps = 1}};
}

/* `best` is the same in every lane, and stays so. */
LANE_INLINE void villar_keep_best_lane(villar_candidate *best, const villar_candidate *found)
{
    for (int i = 0; i < LANE_COUNT; i++) {
        if (!(lane_get(found->cost, i) < lane_get(best->cost, 0)))
            continue;
        best->cost = lane_of(lane_get(found->cost, i));
        for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
            best->x.at[d] = lane_of(lane_get(found->x.at[d], i));
    }
}

/* Each lane is a whole swarm here, so its leader is found without crossing lanes. */
LANE_FUNCTION villar_position villar_run_swarms(const villar_problem *problem, lane_bits swarm)
{
    villar_particle particles[VILLAR_SWARM_SIZE];
    for (uint32_t i = 0; i < VILLAR_SWARM_SIZE; i++)
        villar_particle_start(problem, swarm * (uint32_t)VILLAR_SWARM_SIZE + i, &particles[i]);
    for (int step = 0;; step++) {
        villar_candidate leader = particles[0].best;
        for (int i = 1; i < VILLAR_SWARM_SIZE; i++)
            villar_keep_if_better(&leader, &particles[i].best.x, particles[i].best.cost);
        if (step == VILLAR_SWARM_STEPS)
            return leader.x;
        for (int i = 0; i < VILLAR_SWARM_SIZE; i++)
            villar_particle_step(problem, &leader.x, &particles[i]);
    }
}

LANE_FUNCTION float villar_search(const sl_villar_curve *curve, bool likelihood,
                                  float position[SL_VILLAR_DIMENSIONS])
{
    villar_problem problem = villar_problem_of(curve, likelihood);
    villar_candidate best = {.cost = lane_of(INFINITY)};
    for (int first = 0; first < villar_swarm_count(likelihood); first += LANE_COUNT) {
        villar_position start = villar_run_swarms(&problem, lane_numbers(first));
        villar_candidate found = villar_polish(&problem, &start, VILLAR_POLISH_STEPS);
        villar_keep_best_lane(&best, &found);
    }
    villar_position from = best.x;
    for (int first = 0; first < VILLAR_HOPS; first += LANE_COUNT) {
        villar_position start = villar_hop(&problem, &from, lane_numbers(first));
        villar_candidate found = villar_polish(&problem, &start, VILLAR_POLISH_STEPS);
        villar_keep_best_lane(&best, &found);
    }
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        position[d] = lane_get(best.x.at[d], 0);
    return lane_get(best.cost, 0);
}
