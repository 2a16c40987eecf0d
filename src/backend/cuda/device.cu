/* Finding and describing devices, and host memory that they can read. */
#include <stdio.h>

#include "backend/cuda/cuda_support.cuh"

enum { OLDEST_MAJOR_CAPABILITY = 8 };

starling_status sl_cuda_device_count(int *count, starling_error *err)
{
    *count = 0;
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return sl_fail(err, STARLING_UNAVAILABLE, "no NVIDIA driver is installed");
    int found = 0;
    cudaError_t code = cudaGetDeviceCount(&found);
    if (code == cudaErrorInsufficientDriver)
        return sl_fail(err, STARLING_UNAVAILABLE,
                       "the NVIDIA driver supports CUDA %d.%d, and this starling needs CUDA %d",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (code != cudaSuccess)
        return sl_fail(err, STARLING_UNAVAILABLE, "CUDA: %s", cudaGetErrorString(code));
    *count = found;
    return STARLING_OK;
}

/* Compiled for the same GPUs as every other kernel, so it loads where they do. */
static __global__ void probe(void) {}

starling_status sl_cuda_describe(int device, sl_device *about, starling_error *err)
{
    int count;
    SL_TRY(sl_cuda_device_count(&count, err));
    if (device < 0 || device >= count)
        return sl_fail(err, STARLING_UNAVAILABLE, "there is no cuda:%d; the last device is cuda:%d",
                       device, count - 1);
    cudaDeviceProp properties;
    SL_CUDA_TRY(cudaGetDeviceProperties(&properties, device));
    if (properties.major < OLDEST_MAJOR_CAPABILITY)
        return sl_fail(err, STARLING_UNAVAILABLE,
                       "cuda:%d (%s) has compute capability %d.%d, and starling needs %d.0", device,
                       properties.name, properties.major, properties.minor,
                       OLDEST_MAJOR_CAPABILITY);
    snprintf(about->name, sizeof about->name, "%s", properties.name);

    cudaFuncAttributes loaded;
    cudaError_t code = cudaSetDevice(device);
    if (code == cudaSuccess)
        code = cudaFuncGetAttributes(&loaded, probe);
    if (code != cudaSuccess) {
        (void)cudaGetLastError();
        return sl_fail(
            err, code == cudaErrorMemoryAllocation ? STARLING_NO_MEMORY : STARLING_UNAVAILABLE,
            "cannot start CUDA on cuda:%d (%s): %s", device, about->name, cudaGetErrorString(code));
    }
    SL_CUDA_TRY(cudaMemGetInfo(&about->free_bytes, &about->total_bytes));
    return STARLING_OK;
}

void *sl_cuda_pinned_alloc(int device, size_t bytes)
{
    void *memory;
    if (cudaSetDevice(device) == cudaSuccess &&
        cudaHostAlloc(&memory, bytes, cudaHostAllocPortable) == cudaSuccess)
        return memory;
    (void)cudaGetLastError(); /* or this thread's next launch would report it */
    return NULL;
}

void sl_cuda_pinned_free(int device, void *memory)
{
    if (memory && cudaSetDevice(device) == cudaSuccess)
        cudaFreeHost(memory);
}
