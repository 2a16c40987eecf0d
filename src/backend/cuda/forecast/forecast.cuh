/* The forecast on one worker's stream. The worker's device is current in every call. */
#pragma once

#include "backend/cuda/cuda_support.cuh"

extern "C" {
#include "fit/forecast/network.h"
}

typedef struct sl_cuda_forecaster sl_cuda_forecaster;

size_t sl_cuda_forecaster_device_bytes(int batch_size); /* needs no device */

/* `weights` is sl_forecast_trained on the device. It, `device_memory` and `stream` are borrowed,
 * and outlive the forecaster. */
starling_status sl_cuda_forecaster_open(int batch_size, const void *weights, void *device_memory,
                                        cudaStream_t stream, sl_cuda_forecaster **forecaster,
                                        starling_error *err);

/* Queues the forecasts of batch->forecast_curves. */
starling_status sl_cuda_forecaster_submit(sl_cuda_forecaster *forecaster, const sl_batch *batch,
                                          starling_error *err);

/* Sets results[slot].forecast for every slot. The stream has been synchronised since `submit`. */
void sl_cuda_forecaster_collect(const sl_cuda_forecaster *forecaster, sl_batch *batch);

void sl_cuda_forecaster_close(sl_cuda_forecaster *forecaster); /* accepts NULL */
