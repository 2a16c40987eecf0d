/* Takes a batch's curves to the forecast's kernels and brings their answers back. */
#include "backend/cuda/forecast/forecast.cuh"

#include <stdlib.h>

#include "backend/cuda/forecast/kernels.cuh"

struct sl_cuda_forecaster {
    cudaStream_t stream;
    sl_forecast_launch work;
    /* One pinned allocation. Both skip the slots that have nothing to forecast. */
    sl_forecast_curve *host_curves;
    sl_forecast *host_answers;
};

/* Offsets in bytes. */
typedef struct {
    size_t curves, inputs, r_now, answers, total;
} device_parts;

static device_parts lay_out(size_t batch_size)
{
    device_parts parts = {};
    parts.curves = sl_add_part(&parts.total, batch_size * sizeof(sl_forecast_curve));
    parts.inputs = sl_add_part(&parts.total, batch_size * SL_FORECAST_INPUTS * sizeof(float));
    parts.r_now = sl_add_part(&parts.total, batch_size * sizeof(float));
    parts.answers = sl_add_part(&parts.total, batch_size * sizeof(sl_forecast));
    return parts;
}

size_t sl_cuda_forecaster_device_bytes(int batch_size) { return lay_out(batch_size).total; }

starling_status sl_cuda_forecaster_open(int batch_size, const void *weights, void *device_memory,
                                        cudaStream_t stream, sl_cuda_forecaster **forecaster,
                                        starling_error *err)
{
    sl_cuda_forecaster *opened = (sl_cuda_forecaster *)calloc(1, sizeof *opened);
    size_t pinned_bytes = batch_size * (sizeof(sl_forecast_curve) + sizeof(sl_forecast));
    if (!opened || cudaMallocHost(&opened->host_curves, pinned_bytes) != cudaSuccess) {
        free(opened);
        return sl_out_of_memory(err);
    }
    opened->host_answers = (sl_forecast *)(opened->host_curves + batch_size);
    opened->stream = stream;
    device_parts parts = lay_out(batch_size);
    char *memory = (char *)device_memory;
    opened->work.weights = (const sl_forecast_weights *)weights;
    opened->work.curves = (const sl_forecast_curve *)(memory + parts.curves);
    opened->work.inputs = (float *)(memory + parts.inputs);
    opened->work.r_now = (float *)(memory + parts.r_now);
    opened->work.answers = (sl_forecast *)(memory + parts.answers);
    *forecaster = opened;
    return STARLING_OK;
}

starling_status sl_cuda_forecaster_submit(sl_cuda_forecaster *forecaster, const sl_batch *batch,
                                          starling_error *err)
{
    sl_forecast_launch work = forecaster->work;
    for (int slot = 0; slot < batch->count; slot++)
        if (batch->forecast_curves[slot].count > 0)
            forecaster->host_curves[work.count++] = batch->forecast_curves[slot];
    if (work.count == 0)
        return STARLING_OK;
    SL_CUDA_TRY(cudaMemcpyAsync((void *)work.curves, forecaster->host_curves,
                                work.count * sizeof *work.curves, cudaMemcpyHostToDevice,
                                forecaster->stream));
    SL_CUDA_TRY(sl_forecast_launch_kernels(&work, forecaster->stream));
    SL_CUDA_TRY(cudaMemcpyAsync(forecaster->host_answers, work.answers,
                                work.count * sizeof *work.answers, cudaMemcpyDeviceToHost,
                                forecaster->stream));
    return STARLING_OK;
}

void sl_cuda_forecaster_collect(const sl_cuda_forecaster *forecaster, sl_batch *batch)
{
    const sl_forecast *answer = forecaster->host_answers;
    for (int slot = 0; slot < batch->count; slot++)
        batch->results[slot].forecast =
            batch->forecast_curves[slot].count > 0 ? *answer++ : sl_forecast{};
}

void sl_cuda_forecaster_close(sl_cuda_forecaster *forecaster)
{
    if (forecaster)
        cudaFreeHost(forecaster->host_curves);
    free(forecaster);
}
