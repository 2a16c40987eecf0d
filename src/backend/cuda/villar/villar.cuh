/* The Villar fit on one worker's stream. The worker's device is current in every call. */
#pragma once

#include "backend/cuda/cuda_support.cuh"

typedef struct sl_cuda_fitter sl_cuda_fitter;

size_t sl_cuda_fitter_device_bytes(int batch_size); /* needs no device */

/* `device_memory` and `stream` are borrowed, and outlive the fitter. */
starling_status sl_cuda_fitter_open(int batch_size, starling_objective objective,
                                    void *device_memory, cudaStream_t stream,
                                    sl_cuda_fitter **fitter, starling_error *err);

/* Queues the fits of batch->curves. */
starling_status sl_cuda_fitter_submit(sl_cuda_fitter *fitter, sl_batch *batch, starling_error *err);

/* Sets results[slot].fit for every slot. The stream has been synchronised since `submit`. */
void sl_cuda_fitter_collect(const sl_cuda_fitter *fitter, sl_batch *batch);

void sl_cuda_fitter_close(sl_cuda_fitter *fitter); /* accepts NULL */
