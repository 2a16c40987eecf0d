/* The 1x1 stage, and the embedding's share of the head's first joint layer.
 *
 * Here an alert is one row and the weights are large, so each layer is a kernel of its own that
 * spreads its weights over the GPU: a warpgroup takes 64 alerts and some of the outputs. */
#pragma once

#include "backend/cuda/convnext/rows.cuh"

namespace convnext::last_stage
{

constexpr int CHANNELS = stage_channels(3);

enum layer { DOWNSAMPLE, EXPAND, PROJECT, JUNCTION };

using stream = weight_stream<DENSE_TILE_BYTES, 3, 6>;

__host__ __device__ constexpr int columns(layer which)
{
    return which == EXPAND ? WIDE_COLUMNS : NARROW_COLUMNS;
}

__host__ __device__ constexpr int inputs(layer which)
{
    return which == DOWNSAMPLE ? entry_inputs(3)
           : which == PROJECT  ? EXPANSION * CHANNELS
                               : CHANNELS;
}

struct arguments {
    const half *in; /* [alert][inputs] */
    const half *tiles;
    const float *bias;
    norm_shape norm;   /* before EXPAND and JUNCTION */
    const float *taps; /* of the block that follows DOWNSAMPLE or PROJECT; NULL if none does */
    half *out;         /* [alert][outputs], for the next layer */
    float *sums;       /* [alert][outputs]: the residual, or what JUNCTION gives the head */
    int outputs, count;
};

/* Updates the residual, and leaves in `x` the input of the next norm. */
template <int GROUPS>
SL_DEVICE void join_residual(float (&x)[GROUPS][4], const arguments &a, const int (&alerts)[2],
                             int column)
{
    constexpr int CENTRE_TAP = BIAS_TAP / 2; /* the only one that meets a pixel */
    add_bias(x, a.bias + column);
#pragma unroll
    for (int row = 0; row < 2; row++)
        if (alerts[row] < a.count) {
            float2 *residual = (float2 *)(a.sums + (size_t)alerts[row] * CHANNELS + column);
#pragma unroll
            for (int group = 0; group < GROUPS; group++)
                residual[group * 4 + threadIdx.x % 4] = {x[group][row * 2], x[group][row * 2 + 1]};
        }
    if (!a.taps)
        return;
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        float2 tap = own_pair(a.taps + CENTRE_TAP * CHANNELS + column, group);
        float2 bias = own_pair(a.taps + BIAS_TAP * CHANNELS + column, group);
#pragma unroll
        for (int i = 0; i < 4; i++)
            x[group][i] = i % 2 ? x[group][i] * tap.y + bias.y : x[group][i] * tap.x + bias.x;
    }
}

template <int GROUPS>
SL_DEVICE void store_floats(float *to, int count, const float (&x)[GROUPS][4], int row)
{
#pragma unroll
    for (int i = 0; i < 2 * GROUPS; i++) {
        int output = i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2;
        if (output < count)
            to[output] = x[i / 2][row * 2 + i % 2];
    }
}

template <layer LAYER>
static __global__ void __launch_bounds__(GROUP_THREADS, 2)
    kernel(const __grid_constant__ arguments a)
{
    constexpr int GROUPS = columns(LAYER) / 8, INPUTS = inputs(LAYER);
    constexpr int STEPS = DENSE_TILE_BYTES / (GROUPS * 256), TILES = INPUTS / 16 / STEPS;
    constexpr bool NORMALISED = LAYER == EXPAND || LAYER == JUNCTION;
    extern __shared__ __align__(128) char shared[];
    int column = blockIdx.y * columns(LAYER);
    stream weights = {
        shared, (const char *)(a.tiles + column * INPUTS), TILES, TILES, GROUP_THREADS, 1};
    start(weights);
    follow_previous_kernel();

    int first = blockIdx.x * GROUP_ROWS + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    int alerts[2] = {first, first + 8};
    const half *in[2];
    uint32_t rows[2][STEPS][4];
    float x[GROUPS][4] = {};
#pragma unroll
    for (int row = 0; row < 2; row++) {
        size_t alert = min(alerts[row], a.count - 1);
        in[row] = a.in + alert * INPUTS;
        load_row(rows[0], in[row], row);
        if (LAYER == PROJECT && alerts[row] < a.count)
#pragma unroll
            for (int group = 0; group < GROUPS; group++) {
                float2 pair = __ldcg((const float2 *)(a.sums + alert * CHANNELS + column) +
                                     group * 4 + threadIdx.x % 4);
                x[group][row * 2] = pair.x;
                x[group][row * 2 + 1] = pair.y;
            }
    }
    moments m = {};
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
        if (tile + 1 < TILES)
#pragma unroll
            for (int row = 0; row < 2; row++)
                load_row(rows[(tile + 1) % 2], in[row] + (tile + 1) * STEPS * 16, row);
        if (NORMALISED)
            add_moments(m, rows[tile % 2]);
        multiply<STEPS>(x, rows[tile % 2], weights);
    }

    if (NORMALISED) {
        float scales[2];
        inverse_spreads(scales, m, a.norm);
        finish_norm(x, scales, a.bias + column);
    } else
        join_residual(x, a, alerts, column);
    if (LAYER == EXPAND)
        activate(x);
#pragma unroll
    for (int row = 0; row < 2; row++) {
        size_t start = (size_t)alerts[row] * a.outputs + column;
        if (alerts[row] < a.count && LAYER == JUNCTION)
            store_floats(a.sums + start, a.outputs - column, x, row);
        else if (alerts[row] < a.count)
            store_row(a.out + start, x, row);
    }
}

} // namespace convnext::last_stage
