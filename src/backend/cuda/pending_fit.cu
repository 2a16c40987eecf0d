/* The fit has no kernel yet. */
#include "backend/cuda/villar.cuh"

size_t sl_cuda_fitter_device_bytes(int) { return 0; }
starling_status sl_cuda_fitter_open(int, starling_objective, void *, cudaStream_t,
                                    sl_cuda_fitter **, starling_error *err)
{
    return sl_fail(err, STARLING_UNAVAILABLE, "the fit has no kernel yet");
}
starling_status sl_cuda_fitter_submit(sl_cuda_fitter *, sl_batch *, starling_error *)
{
    return STARLING_UNAVAILABLE;
}
starling_status sl_cuda_fitter_collect(sl_cuda_fitter *, sl_batch *, starling_error *)
{
    return STARLING_UNAVAILABLE;
}
void sl_cuda_fitter_close(sl_cuda_fitter *) {}
