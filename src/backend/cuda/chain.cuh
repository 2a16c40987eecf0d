/* From sm_90 on, a kernel can start while the one before it on its stream is still finishing. */
#pragma once

#include "backend/cuda/cuda_support.cuh"
#include "backend/cuda/ptx.cuh"

/* Lets a chained kernel start, once every block of this one has called it. */
SL_DEVICE void sl_chain_release(void)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/* A chained kernel calls this before it writes to global memory or reads earlier kernels' results.
 */
SL_DEVICE void sl_chain_wait(void)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class... Parameters, class... Arguments>
static cudaError_t sl_chain_launch(void (*kernel)(Parameters...), dim3 grid, int threads,
                                   size_t shared_bytes, cudaStream_t stream, Arguments... arguments)
{
    cudaFuncAttributes compiled; /* a new GPU may be running older code, which does not wait */
    SL_CUDA_PASS(cudaFuncGetAttributes(&compiled, kernel));
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {grid,   dim3(threads), shared_bytes,
                                 stream, &early,        compiled.ptxVersion >= 90};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}
