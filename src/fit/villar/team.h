/* GPU threads that hold the same candidate and share out its sums. On a CPU a team is one thread.
 */
#pragma once

#include "fit/villar/lanes.h"

typedef struct {
    int rank, size;
    int warps; /* 1, or all LANE_BLOCK_WARPS of the block; in each, members are evenly spaced */
} lane_team;

#ifdef __CUDACC__

enum { LANE_WARP = 32, LANE_BLOCK_WARPS = 4 };

/* `count` times the teams in a warp may not exceed twice a warp. */
LANE_INLINE void lane_sum_across_warps(int teams, lane *values, int count)
{
    __shared__ float parts[2 * LANE_WARP][LANE_BLOCK_WARPS];
    int team = (int)threadIdx.x & (teams - 1);
    if (threadIdx.x % LANE_WARP < teams) {
        LANE_UNROLL
        for (int i = 0; i < count; i++)
            parts[i * teams + team][threadIdx.x / LANE_WARP] = values[i];
    }
    __syncthreads();
    LANE_UNROLL
    for (int i = 0; i < count; i++) {
        const float *part = parts[i * teams + team];
        values[i] = (part[0] + part[1]) + (part[2] + part[3]);
    }
    __syncthreads();
}

/* Every member receives the same bits. */
LANE_INLINE void lane_team_sum(lane_team team, lane *values, int count)
{
    int in_warp = team.warps == 1 ? team.size : team.size / LANE_BLOCK_WARPS;
    for (int step = LANE_WARP / 2; step * in_warp >= LANE_WARP; step /= 2) {
        LANE_UNROLL
        for (int i = 0; i < count; i++)
            values[i] += __shfl_xor_sync(WHOLE_WARP, values[i], step);
    }
    if (team.warps > 1)
        lane_sum_across_warps(LANE_WARP >> (__ffs(in_warp) - 1), values, count);
}

#else

LANE_INLINE void lane_team_sum(lane_team team, lane *values, int count)
{
    (void)team, (void)values, (void)count;
}

#endif
