/* The 1x1 stage, and the embedding's share of the head's first joint layer.
 *
 * Here an alert is one row and the weights are large, so each layer is a kernel of its own that
 * spreads its weights over the GPU: a warpgroup takes 64 alerts and some of the outputs. Values
 * pass from layer to layer as the fragments that threads hold, split: [warp of the batch][high
 * halves' fragments, then low halves'][lane].
 */
#pragma once

#include "backend/cuda/convnext/rows.cuh"

namespace convnext::last_stage
{

constexpr int CHANNELS = stage_channels(3);

enum layer { DOWNSAMPLE, EXPAND, PROJECT, JUNCTION };

using stream = weight_stream<16384, 6, 6>;

constexpr int RING_AT = 3 * WIDE_COLUMNS * 4; /* after three vectors over the columns */

constexpr int shared_bytes(bool hopper) { return RING_AT + stream::ring_bytes(hopper); }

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

__host__ __device__ constexpr int layer_halves(layer which)
{
    return which == EXPAND || which == PROJECT ? 1 : 2;
}

struct arguments {
    const half *in; /* DOWNSAMPLE reads rows, the others fragments */
    const half *tiles;
    const float *bias;
    norm_shape norm;   /* before EXPAND and JUNCTION */
    const float *taps; /* of the block that follows DOWNSAMPLE or PROJECT; NULL if none does */
    half *out;         /* for the next layer */
    float *sums;       /* the residual; JUNCTION writes [alert][outputs] there for the head */
    int outputs, count;
};

/* Counts the warps of the batch, which have 16 alerts each. */
SL_DEVICE size_t batch_warp() { return blockIdx.x * (GROUP_THREADS / 32) + threadIdx.x / 32; }

SL_DEVICE size_t own_alert(int row) { return batch_warp() * 16 + row * 8 + threadIdx.x % 32 / 4; }

/* Of this thread's 16 bytes of a fragment, among `count` for each warp. */
SL_DEVICE size_t fragment_index(int fragment, int count)
{
    return (batch_warp() * count + fragment) * 32 + threadIdx.x % 32;
}

template <layer LAYER, int STEPS>
SL_DEVICE void load_inputs(operand<STEPS> &rows, const arguments &a, int first_step)
{
    constexpr int FRAGMENTS = inputs(LAYER) / 16;
#pragma unroll
    for (int row = 0; LAYER == DOWNSAMPLE && row < 2; row++) {
        size_t alert = min(own_alert(row), (size_t)a.count - 1);
        load_from_patch<3>(rows, a.in + alert * 2 * inputs(LAYER) + first_step * 16, row);
    }
#pragma unroll
    for (int step = 0; LAYER != DOWNSAMPLE && step < STEPS; step++) {
        const uint4 *from = (const uint4 *)a.in + fragment_index(first_step + step, 2 * FRAGMENTS);
        uint4 high = __ldcg(from);
        memcpy(rows.high[step], &high, sizeof high);
        if (layer_halves(LAYER) == 2) {
            uint4 low = __ldcg(from + FRAGMENTS * 32);
            memcpy(rows.low[step], &low, sizeof low);
        }
    }
}

SL_DEVICE float4 *own_residual(const arguments &a, int column, int group)
{
    return (float4 *)a.sums + fragment_index(column / 8 + group, CHANNELS / 8);
}

/* Stores the residual, and leaves in `x` the input of the next norm. */
template <int GROUPS>
SL_DEVICE void leave_residual(float (&x)[GROUPS][4], const arguments &a, int column,
                              const float *taps, const float *tap_biases)
{
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        *own_residual(a, column, group) = {x[group][0], x[group][1], x[group][2], x[group][3]};
        float2 tap = own_pair(taps, group), bias = own_pair(tap_biases, group);
#pragma unroll
        for (int i = 0; i < 4; i++)
            x[group][i] = i % 2 ? x[group][i] * tap.y + bias.y : x[group][i] * tap.x + bias.x;
    }
}

template <layer LAYER, int GROUPS>
SL_DEVICE void store_for_next_layer(const float (&x)[GROUPS][4], const arguments &a, int column)
{
    operand<GROUPS / 2> rows;
    split(rows, x);
    int fragments = a.outputs / 16;
#pragma unroll
    for (int step = 0; step < GROUPS / 2; step++) {
        uint4 *to = (uint4 *)a.out + fragment_index(column / 16 + step, 2 * fragments);
        const uint32_t *high = rows.high[step], *low = rows.low[step];
        to[0] = {high[0], high[1], high[2], high[3]};
        if (LAYER != EXPAND)
            to[fragments * 32] = {low[0], low[1], low[2], low[3]};
    }
}

template <int GROUPS>
SL_DEVICE void store_for_head(const float (&x)[GROUPS][4], const arguments &a, int column)
{
#pragma unroll
    for (int i = 0; i < 4 * GROUPS; i++) {
        size_t alert = own_alert(i / 2 % 2);
        int output = column + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
        if (alert < a.count && output < a.outputs)
            a.sums[alert * a.outputs + output] = x[i / 4][i % 4];
    }
}

template <layer LAYER>
static __global__ void __launch_bounds__(GROUP_THREADS, 2)
    kernel(const __grid_constant__ arguments a)
{
    constexpr int COLUMNS = columns(LAYER), GROUPS = COLUMNS / 8;
    constexpr int STEPS = stream::TILE_BYTES / (GROUPS * 256), TILES = inputs(LAYER) / 16 / STEPS;
    constexpr int HALVES = layer_halves(LAYER);
    static_assert(HALVES == 1 || 16 * STEPS == SLICE);
    constexpr int AHEAD =
        SL_MIN(TILES, 32 / HALVES / STEPS);  /* tiles' worth of inputs in registers */
    constexpr int CENTRE_TAP = BIAS_TAP / 2; /* the only one that meets a pixel */
    constexpr bool NORMALISED = LAYER == EXPAND || LAYER == JUNCTION;
    extern __shared__ __align__(128) char shared[];
    int column = blockIdx.y * COLUMNS;
    float *bias = (float *)shared, *taps = bias + COLUMNS, *tap_biases = taps + COLUMNS;
    if (threadIdx.x < COLUMNS) {
        int channel = column + threadIdx.x;
        bias[threadIdx.x] = a.bias[channel];
        taps[threadIdx.x] = a.taps ? a.taps[CENTRE_TAP * CHANNELS + channel] : 1;
        tap_biases[threadIdx.x] = a.taps ? a.taps[BIAS_TAP * CHANNELS + channel] : 0;
    }
    const char *tiles = (const char *)(a.tiles + column * inputs(LAYER) * HALVES);
    stream weights = {shared + RING_AT, tiles, HALVES * TILES, HALVES * TILES, GROUP_THREADS, 1};
    start(weights);
    follow_previous_kernel();

    float x[GROUPS][4] = {};
#pragma unroll
    for (int group = 0; LAYER == PROJECT && group < GROUPS; group++) {
        float4 residual = __ldcg(own_residual(a, column, group));
        memcpy(x[group], &residual, sizeof residual);
    }
    operand<STEPS> rows[AHEAD];
#pragma unroll
    for (int tile = 0; tile < AHEAD; tile++)
        load_inputs<LAYER>(rows[tile], a, tile * STEPS);
    moments m = {};
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
        if (NORMALISED)
            add_moments(m, rows[tile % AHEAD].high);
        multiply<HALVES, HALVES>(x, rows[tile % AHEAD], weights);
        if (tile + AHEAD < TILES)
            load_inputs<LAYER>(rows[tile % AHEAD], a, (tile + AHEAD) * STEPS);
    }

    if (NORMALISED) {
        float scales[2];
        inverse_spreads(scales, m, a.norm, LAYER == EXPAND ? HIDDEN_SCALE : 1);
        finish_norm(x, scales, bias);
    } else {
        add_bias(x, bias);
        leave_residual(x, a, column, taps, tap_biases);
    }
    if (LAYER == EXPAND)
        activate(x);
    if (LAYER == JUNCTION)
        store_for_head(x, a, column);
    else
        store_for_next_layer<LAYER>(x, a, column);
}

} // namespace convnext::last_stage
