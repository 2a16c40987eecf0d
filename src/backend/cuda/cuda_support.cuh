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
