/* The Villar fit in three kernels: swarms, a polish of each swarm's best, and the report.
 *
 * A warp works alone and on one curve, with its state in registers; points come through the L1
 * cache. A long curve has more threads per candidate, and so more warps, which keeps all warps
 * about equally short. That share depends on the curve's length alone, so its fit does not depend
 * on the batch. The exponentials are the hardware's, so costs differ from a CPU's by about 1e-5. */
#include "backend/cuda/villar_kernels.cuh"

#include "science/villar_polish.h"
#include "science/villar_report.h"
#include "science/villar_swarm.h"

enum { WARP = 32, SWARM_BLOCK_WARPS = 4 };

/* The smallest power of two, up to `limit`, that leaves a thread at most `share` points. */
static __host__ __device__ int team_size(const sl_villar_curve *curve, int share, int limit)
{
    int size = 1;
    while (size < limit && curve->counts[SL_VILLAR_R] + curve->counts[SL_VILLAR_G] > size * share)
        size *= 2;
    return size;
}

static __host__ __device__ int swarm_team_size(const sl_villar_curve *curve)
{
    return team_size(curve, 128, WARP / VILLAR_SWARM_SIZE);
}

static __host__ __device__ int polish_team_size(const sl_villar_curve *curve)
{
    return team_size(curve, 48, WARP);
}

template <int sl_villar_job::*first_warp>
static __device__ int job_of_warp(const sl_villar_launch &launch, int warp)
{
    int low = 0, high = launch.job_count - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (launch.jobs[middle].*first_warp <= warp)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static __device__ villar_problem problem_of(const sl_villar_curve *curve, bool likelihood, int team)
{
    __builtin_assume(__isGlobal(curve->points));
    int rank = (int)(threadIdx.x % WARP) * team / WARP;
    return {curve->points,
            {curve->counts[SL_VILLAR_R], curve->counts[SL_VILLAR_G]},
            likelihood,
            {rank, team}};
}

/* Which of its job's candidates this thread's team holds. */
static __device__ int candidate_number(int warp_in_job, int team)
{
    int per_warp = WARP / team;
    return warp_in_job * per_warp + (int)(threadIdx.x & (per_warp - 1));
}

static __device__ villar_candidate *candidates_of(const sl_villar_launch &launch, int job)
{
    return (villar_candidate *)launch.scratch + (size_t)job * VILLAR_MAX_SWARMS;
}

/* The best candidate among each `width` neighbouring threads; the first of equals. */
template <int width>
static __device__ villar_candidate best_of_neighbours(const villar_candidate &own)
{
    villar_candidate best;
    best.cost = own.cost;
#pragma unroll
    for (int step = width / 2; step > 0; step /= 2)
        best.cost = fminf(best.cost, __shfl_xor_sync(WHOLE_WARP, best.cost, step));
    unsigned first = threadIdx.x % WARP / width * width;
    int holder = __ffs(__ballot_sync(WHOLE_WARP, own.cost == best.cost) >> first) - 1;
#pragma unroll
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        best.x.at[d] = __shfl_sync(WHOLE_WARP, own.x.at[d], holder, width);
    return best;
}

/* A team per particle; a swarm's particles are neighbouring threads. */
template <bool likelihood>
static __global__ void __launch_bounds__(SWARM_BLOCK_WARPS *WARP)
    villar_swarms(const sl_villar_launch launch)
{
    int warp = (int)(blockIdx.x * SWARM_BLOCK_WARPS + threadIdx.x / WARP);
    if (warp >= launch.swarm_warps)
        return;
    int index = job_of_warp<&sl_villar_job::first_swarm_warp>(launch, warp);
    const sl_villar_job *job = &launch.jobs[index];
    villar_problem problem = problem_of(&job->curve, likelihood, swarm_team_size(&job->curve));
    int number = candidate_number(warp - job->first_swarm_warp, problem.team.size);

    villar_particle particle;
    villar_particle_start(&problem, number, &particle);
    for (int step = 0; step < villar_effort_for(likelihood).swarm_steps; step++) {
        villar_candidate leader = best_of_neighbours<VILLAR_SWARM_SIZE>(particle.best);
        villar_particle_step(&problem, &leader.x, &particle);
    }
    villar_candidate leader = best_of_neighbours<VILLAR_SWARM_SIZE>(particle.best);
    if (problem.team.rank == 0 && number % VILLAR_SWARM_SIZE == 0)
        candidates_of(launch, index)[number / VILLAR_SWARM_SIZE] = leader;
}

/* A team per swarm's best. */
static __global__ void __launch_bounds__(WARP) villar_polishes(const sl_villar_launch launch)
{
    int index = job_of_warp<&sl_villar_job::first_polish_warp>(launch, (int)blockIdx.x);
    const sl_villar_job *job = &launch.jobs[index];
    villar_problem problem =
        problem_of(&job->curve, launch.likelihood, polish_team_size(&job->curve));
    villar_candidate *stored =
        candidates_of(launch, index) +
        candidate_number((int)blockIdx.x - job->first_polish_warp, problem.team.size);

    villar_candidate candidate = *stored;
    candidate.cost = villar_cost(&problem, &candidate.x); /* summed in this team's order */
    villar_polish(&problem, &candidate, villar_effort_for(launch.likelihood).polish_steps);
    if (problem.team.rank == 0)
        *stored = candidate;
}

/* A warp per curve, as one team. */
static __global__ void __launch_bounds__(WARP) villar_reports(const sl_villar_launch launch)
{
    const sl_villar_job *job = &launch.jobs[blockIdx.x];
    villar_problem problem = problem_of(&job->curve, launch.likelihood, WARP);
    const villar_candidate *candidates = candidates_of(launch, (int)blockIdx.x);
    villar_candidate best = candidates[threadIdx.x];
    for (int i = (int)threadIdx.x + WARP; i < villar_effort_for(launch.likelihood).swarms;
         i += WARP)
        villar_keep_if_better(&best, &candidates[i].x, candidates[i].cost);
    best = best_of_neighbours<WARP>(best);
    villar_report(&problem, &best, &job->curve, &launch.fits[job->fit_index]);
}

size_t sl_villar_scratch_bytes(int job_count)
{
    return (size_t)job_count * VILLAR_MAX_SWARMS * sizeof(villar_candidate);
}

void sl_villar_assign_warps(sl_villar_launch *launch, sl_villar_job *host_jobs)
{
    int swarms = villar_effort_for(launch->likelihood).swarms;
    launch->swarm_warps = launch->polish_warps = 0;
    for (sl_villar_job *job = host_jobs; job < host_jobs + launch->job_count; job++) {
        job->first_swarm_warp = launch->swarm_warps;
        job->first_polish_warp = launch->polish_warps;
        launch->swarm_warps += swarms * VILLAR_SWARM_SIZE * swarm_team_size(&job->curve) / WARP;
        launch->polish_warps += swarms * polish_team_size(&job->curve) / WARP;
    }
}

cudaError_t sl_villar_launch_kernels(const sl_villar_launch *launch, cudaStream_t stream)
{
    int blocks = (launch->swarm_warps + SWARM_BLOCK_WARPS - 1) / SWARM_BLOCK_WARPS;
    if (launch->likelihood)
        villar_swarms<true><<<blocks, SWARM_BLOCK_WARPS * WARP, 0, stream>>>(*launch);
    else
        villar_swarms<false><<<blocks, SWARM_BLOCK_WARPS * WARP, 0, stream>>>(*launch);
    villar_polishes<<<launch->polish_warps, WARP, 0, stream>>>(*launch);
    villar_reports<<<launch->job_count, WARP, 0, stream>>>(*launch);
    return cudaGetLastError();
}
