/* The order in which a CPU runs the swarms and the polish, for lanes of either width. */
#pragma once

#include "science/villar_polish.h"
#include "science/villar_swarm.h"

LANE_INLINE villar_problem villar_problem_of(const sl_villar_curve *curve, bool likelihood)
{
    return (villar_problem){curve->points,
                            {curve->counts[SL_VILLAR_R], curve->counts[SL_VILLAR_G]},
                            likelihood,
                            {.rank = 0, .size = 1}};
}

LANE_INLINE void villar_copy_lane(villar_candidate *to, int to_lane, const villar_candidate *from,
                                  int from_lane)
{
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        lane_set(&to->x.at[d], to_lane, lane_get(from->x.at[d], from_lane));
    lane_set(&to->cost, to_lane, lane_get(from->cost, from_lane));
}

/* Each lane is a whole swarm here, so its leader is found without crossing lanes. */
LANE_FUNCTION villar_candidate villar_run_swarms(const villar_problem *problem, int first_swarm,
                                                 int steps)
{
    villar_particle particles[VILLAR_SWARM_SIZE];
    for (uint32_t i = 0; i < VILLAR_SWARM_SIZE; i++)
        villar_particle_start(problem,
                              lane_numbers((uint32_t)first_swarm) * (uint32_t)VILLAR_SWARM_SIZE + i,
                              &particles[i]);
    for (int step = 0;; step++) {
        villar_candidate leader = particles[0].best;
        for (int i = 1; i < VILLAR_SWARM_SIZE; i++)
            villar_keep_if_better(&leader, &particles[i].best.x, particles[i].best.cost);
        if (step == steps)
            return leader;
        for (int i = 0; i < VILLAR_SWARM_SIZE; i++)
            villar_particle_step(problem, &leader.x, &particles[i]);
    }
}

LANE_FUNCTION float villar_search(const sl_villar_curve *curve, bool likelihood,
                                  float position[SL_VILLAR_DIMENSIONS])
{
    villar_problem problem = villar_problem_of(curve, likelihood);
    villar_effort effort = villar_effort_for(likelihood);
    float lowest = INFINITY;
    for (int first = 0; first < effort.swarms; first += LANE_COUNT) {
        villar_candidate found = villar_run_swarms(&problem, first, effort.swarm_steps);
        villar_polish(&problem, &found, effort.polish_steps);
        for (int i = 0; i < LANE_COUNT; i++) {
            if (first + i > 0 && !(lane_get(found.cost, i) < lowest))
                continue;
            lowest = lane_get(found.cost, i);
            for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
                position[d] = lane_get(found.x.at[d], i);
        }
    }
    return lowest;
}
