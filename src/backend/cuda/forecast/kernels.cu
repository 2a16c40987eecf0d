/* A curve's sums run in one fixed order, whatever else its block or its batch holds. They differ
 * from the CPU's only by fused multiply-adds. */
#include "backend/cuda/forecast/kernels.cuh"

#include "fit/forecast/inputs.h"
#include "fit/forecast/report.h"

/* A block for each curve, and a thread for each column of its process. */
static __global__ __launch_bounds__(PROCESS_COLUMNS) void make_inputs(sl_forecast_launch work)
{
    __shared__ forecast_process process;
    __shared__ sl_forecast_curve curve;
    __shared__ float inputs[SL_FORECAST_INPUTS];
    FORECAST_SHARE_OUT (word, (int)(sizeof curve / sizeof(uint32_t)))
        ((uint32_t *)&curve)[word] = ((const uint32_t *)&work.curves[blockIdx.x])[word];
    __syncthreads();
    forecast_inputs(&process, &curve, inputs);
    FORECAST_SHARE_OUT (i, SL_FORECAST_INPUTS)
        work.inputs[blockIdx.x * SL_FORECAST_INPUTS + i] =
            forecast_standardise(work.weights, i, inputs[i]);
    if (threadIdx.x == 0)
        work.r_now[blockIdx.x] = inputs[SL_FORECAST_INPUT_R_NOW];
}

/* Curves that share each load of a weight. 750 then take most of an H100's multiprocessors. */
enum { GROUP = 8, NETWORK_THREADS = SL_FORECAST_MEMBERS * SL_FORECAST_WIDTH };

/* One unit's value for each curve of the group. */
struct __align__(16) group_values {
    float of[GROUP];
};

template <int INPUTS, int UNITS>
static __device__ __forceinline__ group_values sum_unit(const float (*layer)[UNITS], int unit,
                                                        const group_values *from)
{
    group_values sums;
    float bias = __ldg(&layer[INPUTS][unit]);
#pragma unroll
    for (int curve = 0; curve < GROUP; curve++)
        sums.of[curve] = bias;
#pragma unroll 16
    for (int input = 0; input < INPUTS; input++) {
        float weight = __ldg(&layer[input][unit]);
        group_values values = from[input];
#pragma unroll
        for (int curve = 0; curve < GROUP; curve++)
            sums.of[curve] = fmaf(weight, values.of[curve], sums.of[curve]);
    }
    return sums;
}

static __device__ __forceinline__ group_values relu(group_values values)
{
#pragma unroll
    for (int curve = 0; curve < GROUP; curve++)
        values.of[curve] = fmaxf(values.of[curve], 0);
    return values;
}

/* A block for each group of curves, and a thread for each unit of each member. */
static __global__ __launch_bounds__(NETWORK_THREADS) void run_networks(sl_forecast_launch work)
{
    __shared__ group_values inputs[SL_FORECAST_INPUTS];
    __shared__ group_values hidden[SL_FORECAST_MEMBERS][SL_FORECAST_WIDTH];
    __shared__ float outputs[GROUP][SL_FORECAST_OUTPUTS];
    int first = blockIdx.x * GROUP;
    FORECAST_SHARE_OUT (i, GROUP * SL_FORECAST_INPUTS) {
        int curve = i / SL_FORECAST_INPUTS;
        inputs[i % SL_FORECAST_INPUTS].of[curve] =
            first + curve < work.count ? work.inputs[first * SL_FORECAST_INPUTS + i] : 0;
    }
    __syncthreads();

    int unit = threadIdx.x % SL_FORECAST_WIDTH;
    const sl_forecast_member *member = &work.weights->members[threadIdx.x / SL_FORECAST_WIDTH];
    group_values *units = hidden[threadIdx.x / SL_FORECAST_WIDTH];
    group_values sums = sum_unit<SL_FORECAST_INPUTS>(member->first, unit, inputs);
    for (int layer = 0; layer <= SL_FORECAST_INNER_LAYERS; layer++) {
        units[unit] = relu(sums);
        __syncthreads();
        if (layer < SL_FORECAST_INNER_LAYERS)
            sums = sum_unit<SL_FORECAST_WIDTH>(member->inner[layer], unit, units);
        else if (unit < SL_FORECAST_OUTPUTS)
            sums = sum_unit<SL_FORECAST_WIDTH>(member->last, unit, units);
        __syncthreads();
    }
    units[unit] = sums;
    __syncthreads();

    FORECAST_SHARE_OUT (i, SL_MIN((int)GROUP, work.count - first) * SL_FORECAST_OUTPUTS) {
        int curve = i / SL_FORECAST_OUTPUTS, output = i % SL_FORECAST_OUTPUTS;
        float mean = 0;
        for (int m = 0; m < SL_FORECAST_MEMBERS; m++)
            mean += hidden[m][output].of[curve] / SL_FORECAST_MEMBERS;
        outputs[curve][output] = mean;
    }
    __syncthreads();
    FORECAST_SHARE_OUT (curve, SL_MIN((int)GROUP, work.count - first))
        forecast_report(&work.curves[first + curve], outputs[curve], work.r_now[first + curve],
                        &work.answers[first + curve]);
}

cudaError_t sl_forecast_launch_kernels(const sl_forecast_launch *work, cudaStream_t stream)
{
    make_inputs<<<work->count, PROCESS_COLUMNS, 0, stream>>>(*work);
    run_networks<<<(work->count + GROUP - 1) / GROUP, NETWORK_THREADS, 0, stream>>>(*work);
    return cudaGetLastError();
}
