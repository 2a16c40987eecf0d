/* The Villar fit in four launches: the swarms, a polish of each one's best, the hops, the report.
 *
 * A warp works on one curve, with its state in registers; points come through the L1 cache. A long
 * curve has more threads per candidate, up to a block, which keeps all warps about equally short.
 * That share depends on the curve's length alone, so its fit does not depend on the batch. The
 * exponentials are the hardware's, so a fit is not the CPU's to the bit. */
#include "backend/cuda/villar/kernels.cuh"

#include "fit/villar/polish.h"
#include "fit/villar/report.h"
#include "fit/villar/swarm.h"

enum { WARP = LANE_WARP, BLOCK = WARP * LANE_BLOCK_WARPS };
static_assert(VILLAR_MAX_SWARMS <= (int)WARP && VILLAR_HOPS <= (int)WARP,
              "one warp finds the best");

enum { SWARMS, POLISHES, HOPS }; /* the stages whose warps are assigned */

static __host__ __device__ int candidates_in(int stage, bool likelihood)
{
    return stage == HOPS
               ? (int)VILLAR_HOPS
               : villar_swarm_count(likelihood) * (stage == SWARMS ? VILLAR_SWARM_SIZE : 1);
}

/* How many threads, and warps, share a candidate: a power of two that fills whole warps and leaves
 * each thread few points. Each warp holds whole swarms. */
static __host__ __device__ lane_team team_for(int stage, bool likelihood,
                                              const sl_villar_curve *curve)
{
    int length = curve->counts[SL_VILLAR_R] + curve->counts[SL_VILLAR_G];
    int share = stage == SWARMS ? 96 : stage == POLISHES ? 48 : 24;
    int most_in_warp = stage == SWARMS ? WARP / VILLAR_SWARM_SIZE : WARP;
    int size = SL_MAX(WARP / candidates_in(stage, likelihood), 1);
    while (size < most_in_warp && length > size * share)
        size *= 2;
    int warps = length > 2 * size * share ? LANE_BLOCK_WARPS : 1;
    return {0, size * warps, warps};
}

/* What a job keeps between launches. */
typedef struct {
    villar_candidate swarms[VILLAR_MAX_SWARMS], hops[VILLAR_HOPS];
} job_scratch;

/* One thread's part in a stage. */
typedef struct {
    villar_problem problem;
    job_scratch *scratch;
    int candidate;
} thread_task;

static __device__ villar_problem problem_of(const sl_villar_curve *curve, bool likelihood,
                                            lane_team team)
{
    const sl_villar_point *points = curve->points;
    __builtin_assume(__isGlobal(points));
    int threads = WARP * team.warps;
    team.rank = (int)(threadIdx.x % threads) * team.size / threads;
    return {points, {curve->counts[SL_VILLAR_R], curve->counts[SL_VILLAR_G]}, likelihood, team};
}

static __device__ int warp_number(void) { return (int)((blockIdx.x * BLOCK + threadIdx.x) / WARP); }

static __device__ thread_task task_of(const sl_villar_launch &launch, int stage, bool likelihood)
{
    int warp = warp_number(), index = 0;
    for (int last = launch.job_count - 1; index < last;) {
        int middle = (index + last + 1) / 2;
        if (launch.jobs[middle].first_warp[stage] <= warp)
            index = middle;
        else
            last = middle - 1;
    }
    const sl_villar_job *job = &launch.jobs[index];
    lane_team team = team_for(stage, likelihood, &job->curve);
    int per_warp = WARP * team.warps / team.size;
    return {problem_of(&job->curve, likelihood, team), (job_scratch *)launch.scratch + index,
            (warp - job->first_warp[stage]) / team.warps * per_warp +
                (int)(threadIdx.x & (per_warp - 1))};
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

static __device__ villar_candidate best_swarm(const job_scratch *scratch, bool likelihood)
{
    return best_of_neighbours<WARP>(scratch->swarms[threadIdx.x % villar_swarm_count(likelihood)]);
}

/* A team per particle; a swarm's particles are neighbouring threads. */
template <bool likelihood>
static __global__ void __launch_bounds__(BLOCK) villar_swarms(const sl_villar_launch launch)
{
    if (warp_number() >= launch.warps[SWARMS])
        return;
    thread_task task = task_of(launch, SWARMS, likelihood);
    villar_particle particle;
    villar_particle_start(&task.problem, task.candidate, &particle);
    for (int step = 0; step < VILLAR_SWARM_STEPS; step++) {
        villar_candidate leader = best_of_neighbours<VILLAR_SWARM_SIZE>(particle.best);
        villar_particle_step(&task.problem, &leader.x, &particle);
    }
    villar_candidate leader = best_of_neighbours<VILLAR_SWARM_SIZE>(particle.best);
    if (task.problem.team.rank == 0 && task.candidate % VILLAR_SWARM_SIZE == 0)
        task.scratch->swarms[task.candidate / VILLAR_SWARM_SIZE] = leader;
}

/* A team per descent, from a swarm's best or from a hop. */
static __global__ void __launch_bounds__(BLOCK)
    villar_descents(const __grid_constant__ sl_villar_launch launch, int stage)
{
    if (warp_number() >= launch.warps[stage])
        return;
    thread_task task = task_of(launch, stage, launch.likelihood);
    villar_position start;
    if (stage == HOPS) {
        villar_candidate best = best_swarm(task.scratch, launch.likelihood);
        start = villar_hop(&task.problem, &best.x, task.candidate);
    } else {
        start = task.scratch->swarms[task.candidate].x;
    }
    villar_candidate found = villar_polish(&task.problem, &start, VILLAR_POLISH_STEPS);
    if (task.problem.team.rank == 0)
        (stage == HOPS ? task.scratch->hops : task.scratch->swarms)[task.candidate] = found;
}

/* A warp per curve, as one team. */
static __global__ void __launch_bounds__(WARP) villar_reports(const sl_villar_launch launch)
{
    const sl_villar_job *job = &launch.jobs[blockIdx.x];
    const job_scratch *scratch = (const job_scratch *)launch.scratch + blockIdx.x;
    villar_problem problem = problem_of(&job->curve, launch.likelihood, {0, WARP, 1});
    villar_candidate best = best_swarm(scratch, launch.likelihood);
    villar_candidate hop = best_of_neighbours<WARP>(scratch->hops[threadIdx.x % VILLAR_HOPS]);
    villar_keep_if_better(&best, &hop.x, hop.cost);
    villar_report(&problem, &best, &job->curve, &launch.fits[job->fit_index]);
}

size_t sl_villar_scratch_bytes(int job_count) { return job_count * sizeof(job_scratch); }

void sl_villar_assign_warps(sl_villar_launch *launch, sl_villar_job *host_jobs)
{
    for (int stage = 0; stage < SL_VILLAR_STAGES; stage++) {
        int warps = 0, candidates = candidates_in(stage, launch->likelihood);
        for (sl_villar_job *job = host_jobs; job < host_jobs + launch->job_count; job++) {
            job->first_warp[stage] = warps;
            warps += candidates * team_for(stage, launch->likelihood, &job->curve).size / WARP;
        }
        launch->warps[stage] = warps;
    }
}

static int blocks_in(const sl_villar_launch *launch, int stage)
{
    return (launch->warps[stage] + LANE_BLOCK_WARPS - 1) / LANE_BLOCK_WARPS;
}

cudaError_t sl_villar_launch_kernels(const sl_villar_launch *launch, cudaStream_t stream)
{
    if (launch->likelihood)
        villar_swarms<true><<<blocks_in(launch, SWARMS), BLOCK, 0, stream>>>(*launch);
    else
        villar_swarms<false><<<blocks_in(launch, SWARMS), BLOCK, 0, stream>>>(*launch);
    for (int stage = POLISHES; stage <= HOPS; stage++)
        villar_descents<<<blocks_in(launch, stage), BLOCK, 0, stream>>>(*launch, stage);
    villar_reports<<<launch->job_count, WARP, 0, stream>>>(*launch);
    return cudaGetLastError();
}
