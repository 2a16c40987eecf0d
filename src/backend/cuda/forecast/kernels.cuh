/* The forecast's two kernels. Every pointer is to device memory. */
#pragma once

#include "backend/cuda/cuda_support.cuh"

extern "C" {
#include "fit/forecast/network.h"
}

typedef struct {
    const sl_forecast_weights *weights;
    const sl_forecast_curve *curves; /* each has points */
    float *inputs;                   /* scratch: [count][SL_FORECAST_INPUTS] */
    float *r_now;                    /* scratch: [count] */
    sl_forecast *answers;
    int count; /* at least 1 */
} sl_forecast_launch;

cudaError_t sl_forecast_launch_kernels(const sl_forecast_launch *work, cudaStream_t stream);
