/* What every CUDA file shares. The host headers are C. */
#pragma once

#include <cuda_runtime.h>

extern "C" {
#include "backend/backend.h"
}

/* Returns from the calling function, which has an `err`, if a CUDA call fails. */
#define SL_CUDA_TRY(call)                                                                          \
    do {                                                                                           \
        cudaError_t sl_cuda_code = (call);                                                         \
        if (sl_cuda_code != cudaSuccess)                                                           \
            return sl_fail(err, STARLING_DEVICE_FAULT, "CUDA: %s (in %s)",                         \
                           cudaGetErrorString(sl_cuda_code), __func__);                            \
    } while (0)

/* The same, in a function that returns cudaError_t. */
#define SL_CUDA_PASS(call)                                                                         \
    do {                                                                                           \
        cudaError_t sl_cuda_code = (call);                                                         \
        if (sl_cuda_code != cudaSuccess)                                                           \
            return sl_cuda_code;                                                                   \
    } while (0)

/* See sl_backend_kind. */
starling_status sl_cuda_device_count(int *count, starling_error *err);
starling_status sl_cuda_describe(int device, sl_device *about, starling_error *err);
void *sl_cuda_pinned_alloc(int device, size_t bytes);
void sl_cuda_pinned_free(int device, void *memory);

enum {
    SL_CUDA_ALIGNMENT = 256,          /* bytes, of each part of an allocation */
    SL_CUDA_SHARED_LIMIT = 99 * 1024, /* bytes for one block on sm_86 and sm_89, the smallest */
};

__host__ __device__ constexpr size_t sl_round_up(size_t value, size_t step)
{
    return (value + step - 1) / step * step;
}

/* Returns the offset of `bytes` more at the end of an allocation. */
static inline size_t sl_add_part(size_t *end, size_t bytes)
{
    size_t offset = *end;
    *end += sl_round_up(bytes, SL_CUDA_ALIGNMENT);
    return offset;
}
