/* Decodes a batch's packed stamps where they lie, among its images on the device. */
#pragma once

#include "backend/cuda/cuda_support.cuh"

/* One worker's. */
typedef struct {
    void *constants;  /* on the device */
    uint16_t *device; /* a job for each plane, then its outcome */
    uint16_t *host;   /* the same, pinned */
    bool centre, launched;
    cudaStream_t stream;
} sl_cuda_stamps;

size_t sl_cuda_stamps_device_bytes(int batch_size);

/* `stamps` starts as zeros, and is closed also after a failure. */
starling_status sl_cuda_stamps_open(sl_cuda_stamps *stamps, const sl_backend_plan *plan,
                                    void *device_memory, cudaStream_t stream, starling_error *err);
void sl_cuda_stamps_close(sl_cuda_stamps *stamps);

/* `images` are the batch's, on the device. Those that are neither packed nor usable become zeros.
 */
cudaError_t sl_cuda_stamps_submit(sl_cuda_stamps *stamps, const sl_batch *batch, float *images);

/* Once the stream has finished: sets `refused` for the slots that had packed stamps. */
void sl_cuda_stamps_collect(const sl_cuda_stamps *stamps, sl_batch *batch);
