/* The stem and the 15x15 stage. A block of threads takes one alert at a time, and a warp one row
 * of its pixels; a 16th row and column pad them to whole fragments. */
#pragma once

#include "backend/cuda/convnext/rows.cuh"

namespace convnext::first_stage
{

constexpr int CHANNELS = stage_channels(0), GROUPS = CHANNELS / 8, SIDE = stage_side(0);
constexpr int WARPS = 16, THREADS = 32 * WARPS, WARP_CHANNELS = CHANNELS / WARPS;

/* For the depthwise convolution each channel is a float16 plane in shared memory, laid out
 * [x / 8][y % 2][y / 2][x % 8] and padded against bank conflicts. */
constexpr int PLANE_BYTES = 16 * 16 * 2 + 16;
constexpr int BIASES_AT = CHANNELS * PLANE_BYTES, RING_AT = BIASES_AT + block_biases(0) * 4;

/* Hopper's ring has room for the stem and two blocks, so the released network's weights stay. */
using stream = weight_stream<CHUNK * CHANNELS * 2, 19, 4>;

constexpr int shared_bytes(bool hopper) { return RING_AT + stream::ring_bytes(hopper); }

struct arguments {
    stage_view stage;
    const float *images, *stem_scale, *stem_shift;
    norm_shape stem_norm;
    half *patches;
    int count;
};

SL_DEVICE int half_row_offset(int y, int half_of_row)
{
    return (half_of_row * 16 + y % 2 * 8 + y / 2) * 16;
}

/* A thread's share of the stem's 4x4 patches: one line of each of its two rows' in each stamp. */
using patch_lines = float4[SL_STAMP_COUNT][2];

SL_DEVICE void load_patches(patch_lines &lines, const float *image, int y)
{
    int lane = threadIdx.x % 32;
    const float *line = image + (min(y, SIDE - 1) * 4 + lane % 4) * SL_STAMP_STRIDE + lane / 4 * 4;
#pragma unroll
    for (int i = 0; i < 2 * SL_STAMP_COUNT; i++)
        lines[i / 2][i % 2] = __ldcg((const float4 *)(line + i / 2 * SL_STAMP_FLOATS + i % 2 * 32));
}

/* Sky is most of a normalised stamp, and the norm after the stem magnifies what is left, so
 * pixels and weights each go in as the sum of two float16 values. */
SL_DEVICE void run_stem(float (&x)[GROUPS][4], const arguments &a, const patch_lines &lines,
                        stream &weights)
{
    operand<SL_STAMP_COUNT> rows;
#pragma unroll
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
#pragma unroll
        for (int row = 0; row < 2; row++) {
            float4 pixels = lines[stamp][row];
            split_pair(rows.high[stamp][row], rows.low[stamp][row], pixels.x, pixels.y);
            split_pair(rows.high[stamp][2 + row], rows.low[stamp][2 + row], pixels.z, pixels.w);
        }
    multiply<2, 2, false>(x, rows, weights);
    add_bias(x, a.stage.stage_bias);
    normalise(x, a.stem_norm);
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        float2 scale = own_pair(a.stem_scale, group), shift = own_pair(a.stem_shift, group);
#pragma unroll
        for (int i = 0; i < 4; i++)
            x[group][i] = i % 2 ? x[group][i] * scale.y + shift.y : x[group][i] * scale.x + shift.x;
    }
}

/* In a Toeplitz matrix's fragment, the input column less the output column. */
SL_DEVICE int tap_offset() { return (int)(threadIdx.x % 4 * 2) - (int)(threadIdx.x % 32 / 4); }

/* Convolves one plane in place on the tensor cores: each row of taps is a banded 16x16 Toeplitz
 * matrix that multiplies the plane, shifted up or down. Even rows fill the upper half of a
 * fragment and odd ones the lower, so eight loads of alternate rows serve all seven shifts. The
 * band crosses each thread's fragments once, so a thread needs one pair of taps per row. */
SL_DEVICE void convolve_plane(char *plane, const uint4 (&table)[2])
{
    int lane = threadIdx.x % 32, offset = tap_offset();
    uint32_t loaded[4][4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        unsigned y = 2 * (lane % 8) + 2 * i + lane / 8 % 2 - TAPS_SIDE / 2;
        sl_load_matrices(
            loaded[i],
            sl_shared_address(plane + half_row_offset(min(y, (unsigned)SIDE), lane / 16)));
    }
    uint32_t taps[TAPS_SIDE] = {table[0].x, table[0].y, table[0].z, table[0].w,
                                table[1].x, table[1].y, table[1].z};
    float bias = __uint_as_float(table[1].w);
    float sums[2][4] = {{bias, bias, bias, bias}, {bias, bias, bias, bias}};
#pragma unroll
    for (int dy = 0; dy < TAPS_SIDE; dy++) {
        uint32_t shifted[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            shifted[i] = loaded[(dy + i % 2) / 2][(dy + i % 2) % 2 + i / 2 * 2];
        uint32_t diagonal = offset >= -4 && offset < 4 ? taps[dy] : 0;
        sl_mma(sums[0], shifted, diagonal, offset < -4 ? taps[dy] : 0);
        sl_mma(sums[1], shifted, offset >= 4 ? taps[dy] : 0, diagonal);
    }
    uint32_t rounded[4];
    round_step(rounded, sums, 0);
    __syncwarp();
    sl_store_matrices<false>(rounded, plane + lane * 16);
}

SL_DEVICE void run_block(float (&x)[GROUPS][4], const stage_view &stage, int block, int y,
                         char *shared, stream &weights)
{
    int lane = threadIdx.x % 32;
    const uint4 *table =
        (const uint4 *)(stage.taps + block * block_taps(0) + y * WARP_CHANNELS * TAP_TABLE_WORDS) +
        ((tap_offset() + 4) & 7) * 2;
    uint4 tables[WARP_CHANNELS][2];
#pragma unroll
    for (int i = 0; i < 2 * WARP_CHANNELS; i++)
        tables[i / 2][i % 2] = __ldg(table + i / 2 * (TAP_TABLE_WORDS / 4) + i % 2);
    bool stages_bias = threadIdx.x < block_biases(0);
    float bias = stages_bias ? __ldg(stage.biases + block * block_biases(0) + threadIdx.x) : 0;

    char *own_row =
        shared + (lane / 16 * 8 + lane % 8) * PLANE_BYTES + half_row_offset(y, lane / 8 % 2);
#pragma unroll
    for (int step = 0; step < GROUPS / 2; step++) {
        uint32_t rounded[4];
        round_step(rounded, x, step);
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (y == SIDE || i % 2 * 8 + lane / 4 == SIDE)
                rounded[i] = 0;
        sl_store_matrices<true>(rounded, own_row + step * 16 * PLANE_BYTES);
    }
    __syncthreads();

    float *biases = (float *)(shared + BIASES_AT);
    if (stages_bias)
        biases[threadIdx.x] = bias;
#pragma unroll
    for (int i = 0; i < WARP_CHANNELS; i++)
        convolve_plane(shared + (y * WARP_CHANNELS + i) * PLANE_BYTES, tables[i]);
    __syncthreads();

    operand<GROUPS / 2> convolved;
#pragma unroll
    for (int step = 0; step < GROUPS / 2; step++)
        load_matrices_transposed(convolved.high[step], own_row + step * 16 * PLANE_BYTES);
    add_mlp(x, convolved, stage.norms[block], biases, EXPANSION * CHANNELS, weights);
    add_bias(x, biases + EXPANSION * CHANNELS);
}

static __global__ void __launch_bounds__(THREADS, 1) kernel(const __grid_constant__ arguments a)
{
    extern __shared__ __align__(128) char shared[];
    int y = __shfl_sync(SL_WHOLE_WARP, threadIdx.x / 32, 0);
    unsigned tiles = stage_weights(0, a.stage.blocks) * 2 / stream::TILE_BYTES;
    unsigned alerts = (a.count - blockIdx.x + gridDim.x - 1) / gridDim.x;
    stream weights = {shared + RING_AT, a.stage.tiles, tiles, tiles * alerts, THREADS, 1};
    start(weights);
    follow_previous_kernel();

    patch_lines lines;
    load_patches(lines, a.images + (size_t)blockIdx.x * SL_IMAGE_FLOATS, y);
    for (int alert = blockIdx.x; alert < a.count; alert += gridDim.x) {
        int next = alert + gridDim.x < a.count ? alert + gridDim.x : alert;
        const float *next_image = a.images + (size_t)next * SL_IMAGE_FLOATS;
        float x[GROUPS][4] = {};
        run_stem(x, a, lines, weights);
        if (threadIdx.x * 32 < SL_IMAGE_FLOATS)
            prefetch_line(next_image + threadIdx.x * 32);
        for (int block = 0; block < a.stage.blocks; block++)
            run_block(x, a.stage, block, y, shared, weights);
        load_patches(lines, next_image, y);
        normalise(x, a.stage.norms[a.stage.blocks]);
#pragma unroll
        for (int row = 0; row < 2; row++)
            store_in_patch<0>(a.patches, alert, y, row * 8 + threadIdx.x % 32 / 4, x, row);
    }
}

} // namespace convnext::first_stage
