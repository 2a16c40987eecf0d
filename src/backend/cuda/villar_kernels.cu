/* The Villar fit in four launches: the swarms, a polish of each one's best, the hops, the report.
 *
 * A warp works alone and on one curve, with its state in registers; points come through the L1
 * cache. A long curve has more threads per candidate, and so more warps, which keeps all warps
 * about equally short. That share depends on the curve's length alone, so its fit does not depend
 * on the batch. The exponentials are the hardware's, so costs differ from a CPU's by about 1e-5. */
#include "backend/cuda/villar_kernels.cuh"

#include "science/villar_polish.h"
#include "science/villar_report.h"
#include "science/villar_swarm.h"

enum { WARP = 32, SWARM_BLOCK_THREADS = 128 };
static_assert(VILLAR_MAX_SWARMS / 2 * VILLAR_SWARM_SIZE % SWARM_BLOCK_THREADS == 0,
              "a curve's particles fill whole blocks");
static_assert(VILLAR_MAX_SWARMS <= (int)WARP && VILLAR_HOPS <= (int)WARP,
              "one warp finds the best");

enum { SWARMS, POLISHES, HOPS }; /* the stages whose warps are assigned */

static __host__ __device__ int candidates_in(int stage, bool likelihood)
{
    return stage == HOPS
               ? (int)VILLAR_HOPS
               : villar_swarm_count(likelihood) * (stage == SWARMS ? VILLAR_SWARM_SIZE : 1);
}

/* Threads per candidate: a power of two that fills whole warps and, where a warp allows, leaves
 * each thread few points. A swarm must stay within one warp. */
static __host__ __device__ int team_size(int stage, bool likelihood, const sl_villar_curve *curve)
{
    int share = stage == SWARMS ? 96 : 48,
        limit = stage == SWARMS ? WARP / VILLAR_SWARM_SIZE : WARP;
    int size = SL_MAX(WARP / candidates_in(stage, likelihood), 1);
    while (size < limit && curve->counts[SL_VILLAR_R] + curve->counts[SL_VILLAR_G] > size * share)
        size *= 2;
    return size;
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

static __device__ villar_problem problem_of(const sl_villar_curve *curve, bool likelihood, int team)
{
    const sl_villar_point *points = curve->points;
    __builtin_assume(__isGlobal(points));
    int rank = (int)(threadIdx.x % WARP) * team / WARP;
    return {
        points, {curve->counts[SL_VILLAR_R], curve->counts[SL_VILLAR_G]}, likelihood, {rank, team}};
}

static __device__ thread_task task_of(const sl_villar_launch &launch, int stage, bool likelihood,
                                      int warp)
{
    int index = 0;
    for (int last = launch.job_count - 1; index < last;) {
        int middle = (index + last + 1) / 2;
        if (launch.jobs[middle].first_warp[stage] <= warp)
            index = middle;
        else
            last = middle - 1;
    }
    const sl_villar_job *job = &launch.jobs[index];
    int team = team_size(stage, likelihood, &job->curve), per_warp = WARP / team;
    return {problem_of(&job->curve, likelihood, team), (job_scratch *)launch.scratch + index,
            (warp - job->first_warp[stage]) * per_warp + (int)(threadIdx.x & (per_warp - 1))};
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
static __global__ void __launch_bounds__(SWARM_BLOCK_THREADS)
    villar_swarms(const sl_villar_launch launch)
{
    int warp = (int)((blockIdx.x * SWARM_BLOCK_THREADS + threadIdx.x) / WARP);
    thread_task task = task_of(launch, SWARMS, likelihood, warp);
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
static __global__ void __launch_bounds__(WARP)
    villar_descents(const sl_villar_launch launch, int stage)
{
    thread_task task = task_of(launch, stage, launch.likelihood, (int)blockIdx.x);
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
    villar_problem problem = problem_of(&job->curve, launch.likelihood, WARP);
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
            warps += candidates * team_size(stage, launch->likelihood, &job->curve) / WARP;
        }
        launch->warps[stage] = warps;
    }
}

cudaError_t sl_villar_launch_kernels(const sl_villar_launch *launch, cudaStream_t stream)
{
    int blocks = launch->warps[SWARMS] / (SWARM_BLOCK_THREADS / WARP);
    if (launch->likelihood)
        villar_swarms<true><<<blocks, SWARM_BLOCK_THREADS, 0, stream>>>(*launch);
    else
        villar_swarms<false><<<blocks, SWARM_BLOCK_THREADS, 0, stream>>>(*launch);
    for (int stage = POLISHES; stage <= HOPS; stage++)
        villar_descents<<<launch->warps[stage], WARP, 0, stream>>>(*launch, stage);
    villar_reports<<<launch->job_count, WARP, 0, stream>>>(*launch);
    return cudaGetLastError();
}
