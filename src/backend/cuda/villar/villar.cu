/* Takes a batch's curves to the Villar kernels and brings their fits back.
 *
 * Device memory holds the points of an ordinary batch. One with more goes in several rounds. */
#include "backend/cuda/villar/villar.cuh"

#include <stdlib.h>
#include <string.h>

#include "backend/cuda/villar/kernels.cuh"

extern "C" {
#include "fit/villar/curve.h"
}

enum { POINTS_PER_SLOT = 128 }; /* three times the mean of real curves */

typedef struct {
    int slot, length;
} queued_curve;

struct sl_cuda_fitter {
    bool likelihood;
    cudaStream_t stream;
    size_t upload_bytes;
    uint8_t *host_upload, *device_upload;   /* a round's jobs, then their points */
    sl_villar_fit *host_fits, *device_fits; /* in the order of `queue` */
    void *device_scratch;
    queued_curve *queue; /* the batch's fittable curves, longest first */
    int queued;
};

static size_t upload_bytes_for(int batch_size)
{
    size_t points = (size_t)batch_size * POINTS_PER_SLOT + 2 * SL_VILLAR_MAX_BAND_POINTS;
    return batch_size * sizeof(sl_villar_job) + points * sizeof(sl_villar_point);
}

size_t sl_cuda_fitter_device_bytes(int batch_size)
{
    return batch_size * sizeof(sl_villar_fit) + upload_bytes_for(batch_size) +
           sl_villar_scratch_bytes(batch_size);
}

starling_status sl_cuda_fitter_open(int batch_size, starling_objective objective,
                                    void *device_memory, cudaStream_t stream,
                                    sl_cuda_fitter **fitter, starling_error *err)
{
    sl_cuda_fitter *opened = (sl_cuda_fitter *)calloc(1, sizeof *opened);
    if (!opened)
        return sl_out_of_memory(err);
    opened->likelihood = objective == STARLING_OBJECTIVE_LIKELIHOOD;
    opened->stream = stream;
    opened->upload_bytes = upload_bytes_for(batch_size);
    opened->queue = (queued_curve *)calloc(batch_size, sizeof *opened->queue);
    size_t pinned_bytes = batch_size * sizeof(sl_villar_fit) + opened->upload_bytes;
    if (!opened->queue || cudaMallocHost(&opened->host_fits, pinned_bytes) != cudaSuccess) {
        sl_cuda_fitter_close(opened);
        return sl_out_of_memory(err);
    }
    opened->host_upload = (uint8_t *)(opened->host_fits + batch_size);
    opened->device_fits = (sl_villar_fit *)device_memory;
    opened->device_upload = (uint8_t *)(opened->device_fits + batch_size);
    opened->device_scratch = opened->device_upload + opened->upload_bytes;
    *fitter = opened;
    return STARLING_OK;
}

static int longest_first(const void *left, const void *right)
{
    return ((const queued_curve *)right)->length - ((const queued_curve *)left)->length;
}

/* How many curves, from queue[first] on, fit in one upload: at least one. */
static int round_size(const sl_cuda_fitter *fitter, int first)
{
    size_t bytes = 0;
    for (int i = first; i < fitter->queued; i++) {
        bytes += sizeof(sl_villar_job) + fitter->queue[i].length * sizeof(sl_villar_point);
        if (bytes > fitter->upload_bytes)
            return i - first;
    }
    return fitter->queued - first;
}

static starling_status queue_round(sl_cuda_fitter *fitter, const sl_batch *batch, int first,
                                   int count, starling_error *err)
{
    sl_villar_job *jobs = (sl_villar_job *)fitter->host_upload;
    size_t used = count * sizeof *jobs;
    for (int i = 0; i < count; i++) {
        queued_curve queued = fitter->queue[first + i];
        size_t bytes = queued.length * sizeof(sl_villar_point);
        jobs[i].curve = batch->curves[queued.slot];
        jobs[i].fit_index = first + i;
        memcpy(fitter->host_upload + used, jobs[i].curve.points, bytes);
        jobs[i].curve.points = (sl_villar_point *)(fitter->device_upload + used);
        used += bytes;
    }
    sl_villar_launch launch = {};
    launch.jobs = (const sl_villar_job *)fitter->device_upload;
    launch.scratch = fitter->device_scratch;
    launch.fits = fitter->device_fits;
    launch.job_count = count;
    launch.likelihood = fitter->likelihood;
    sl_villar_assign_warps(&launch, jobs);
    SL_CUDA_TRY(cudaMemcpyAsync(fitter->device_upload, fitter->host_upload, used,
                                cudaMemcpyHostToDevice, fitter->stream));
    SL_CUDA_TRY(sl_villar_launch_kernels(&launch, fitter->stream));
    return STARLING_OK;
}

starling_status sl_cuda_fitter_submit(sl_cuda_fitter *fitter, sl_batch *batch, starling_error *err)
{
    fitter->queued = 0;
    for (int slot = 0; slot < batch->count; slot++) {
        const int32_t *counts = batch->curves[slot].counts;
        if (counts[SL_VILLAR_R] > 0)
            fitter->queue[fitter->queued++] = {slot, counts[SL_VILLAR_R] + counts[SL_VILLAR_G]};
    }
    if (fitter->queued == 0)
        return STARLING_OK;
    qsort(fitter->queue, fitter->queued, sizeof *fitter->queue, longest_first);
    if (fitter->queue[0].length > 2 * SL_VILLAR_MAX_BAND_POINTS)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "a curve of %d points has not been merged for the fit",
                       fitter->queue[0].length);

    for (int first = 0, count; first < fitter->queued; first += count) {
        if (first > 0) /* the last round must have left the host's upload buffer */
            SL_CUDA_TRY(cudaStreamSynchronize(fitter->stream));
        count = round_size(fitter, first);
        SL_TRY(queue_round(fitter, batch, first, count, err));
    }
    SL_CUDA_TRY(cudaMemcpyAsync(fitter->host_fits, fitter->device_fits,
                                fitter->queued * sizeof(sl_villar_fit), cudaMemcpyDeviceToHost,
                                fitter->stream));
    return STARLING_OK;
}

void sl_cuda_fitter_collect(const sl_cuda_fitter *fitter, sl_batch *batch)
{
    for (int slot = 0; slot < batch->count; slot++)
        if (batch->curves[slot].counts[SL_VILLAR_R] == 0)
            memset(&batch->results[slot].fit, 0, sizeof(sl_villar_fit));
    for (int i = 0; i < fitter->queued; i++)
        batch->results[fitter->queue[i].slot].fit = fitter->host_fits[i];
}

void sl_cuda_fitter_close(sl_cuda_fitter *fitter)
{
    if (!fitter)
        return;
    if (fitter->host_fits)
        cudaFreeHost(fitter->host_fits);
    free(fitter->queue);
    free(fitter);
}
