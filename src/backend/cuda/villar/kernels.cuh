/* The Villar fit's kernels, as the fitter that feeds them sees them. */
#pragma once

#include "backend/cuda/cuda_support.cuh"

enum { SL_VILLAR_STAGES = 3 }; /* in which a curve's share of the warps depends on its length */

/* One curve's place in a launch. */
typedef struct {
    sl_villar_curve curve; /* its points are in device memory */
    int fit_index;
    int first_warp[SL_VILLAR_STAGES]; /* set by sl_villar_assign_warps */
} sl_villar_job;

typedef struct {
    const sl_villar_job *jobs; /* device memory, as are the next two */
    void *scratch;
    sl_villar_fit *fits;
    int job_count, warps[SL_VILLAR_STAGES];
    bool likelihood;
} sl_villar_launch;

size_t sl_villar_scratch_bytes(int job_count);

/* Gives each of the launch's jobs, here in host memory, warps in proportion to its length. They
 * must be longest first: that starts long curves early, and aligns those that need whole blocks. */
void sl_villar_assign_warps(sl_villar_launch *launch, sl_villar_job *host_jobs);

cudaError_t sl_villar_launch_kernels(const sl_villar_launch *launch, cudaStream_t stream);
