/* What a warp does to its 16 rows (pixels) in registers.
 *
 * A thread holds two rows, lane / 4 and 8 below it, and of every group of 8 channels the pair at
 * 2 * (lane % 4). Sums are float32 [group][row * 2 + channel]; a product's inputs are float16
 * pairs, [group / 2][group % 2 * 2 + row]. Between kernels, rows lie in global memory with each run
 * of 32 channels shuffled so that a thread's eight are adjacent. */
#pragma once

#include "backend/cuda/convnext/stream.cuh"

namespace convnext
{

struct norm_shape {
    float per_channel; /* 1 over the channels that are not padding */
    float epsilon;
};

/* A stage as its kernel sees it. */
struct stage_view {
    const char *tiles;
    const float *stage_bias, *biases, *taps;
    int blocks;
    norm_shape norms[SL_MAX_STAGE_BLOCKS + 1]; /* each block's, then the one after the stage */
};

SL_DEVICE float2 unpack_pair(uint32_t pair) { return __half22float2(*(half2 *)&pair); }

SL_DEVICE void split_pair(uint32_t &high, uint32_t &low, float first, float second)
{
    high = sl_pack_halves(first, second);
    float2 kept = unpack_pair(high);
    low = sl_pack_halves(first - kept.x, second - kept.y);
}

/* This thread's two entries of a vector over channels. */
SL_DEVICE float2 own_pair(const float *vector, int group)
{
    return ((const float2 *)vector)[group * 4 + threadIdx.x % 4];
}

template <int GROUPS> SL_DEVICE void add_bias(float (&x)[GROUPS][4], const float *bias)
{
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        float2 pair = own_pair(bias, group);
#pragma unroll
        for (int i = 0; i < 4; i++)
            x[group][i] += i % 2 ? pair.y : pair.x;
    }
}

/* Where a sum has two products, fmaf says which is fused, so that a thread's rows round alike. */
SL_DEVICE float inverse_spread(float sum, float squares, norm_shape norm)
{
    float mean = sum * norm.per_channel;
    return rsqrtf(fmaxf(fmaf(squares, norm.per_channel, -mean * mean), 0) + norm.epsilon);
}

/* LayerNorm without its scale and shift. */
template <int GROUPS> SL_DEVICE void normalise(float (&x)[GROUPS][4], norm_shape norm)
{
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float sum = 0, squares = 0;
#pragma unroll
        for (int i = 0; i < 2 * GROUPS; i++) {
            float value = x[i / 2][row * 2 + i % 2];
            sum += value;
            squares += value * value;
        }
#pragma unroll
        for (int step = 1; step < 4; step *= 2) {
            sum += __shfl_xor_sync(SL_WHOLE_WARP, sum, step);
            squares += __shfl_xor_sync(SL_WHOLE_WARP, squares, step);
        }
        float scale = inverse_spread(sum, squares, norm), shift = -sum * norm.per_channel * scale;
#pragma unroll
        for (int i = 0; i < 2 * GROUPS; i++)
            x[i / 2][row * 2 + i % 2] = fmaf(x[i / 2][row * 2 + i % 2], scale, shift);
    }
}

/* The tensor cores take the moments of float16 rows: sums are products with ones, and sums of
 * squares are the diagonal of the rows times themselves. */
struct moments {
    float sums[4], squares[2][4];
};

template <int STEPS> SL_DEVICE void add_moments(moments &m, const uint32_t (&rows)[STEPS][4])
{
    constexpr uint32_t ONES = 0x3c003c00;
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        sl_mma(m.sums, rows[step], ONES, ONES);
#pragma unroll
        for (int i = 0; i < 4; i++)
            mma_8(m.squares[i % 2], rows[step][i / 2 * 2], rows[step][i / 2 * 2 + 1],
                  rows[step][i]);
    }
}

SL_DEVICE void inverse_spreads(float (&scales)[2], const moments &m, norm_shape norm, float gain)
{
    int own = threadIdx.x % 32 / 4;
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float diagonal = own % 2 ? m.squares[row][row * 2 + 1] : m.squares[row][row * 2];
        float squares = __shfl_sync(SL_WHOLE_WARP, diagonal, own * 4 + own / 2);
        scales[row] = gain * inverse_spread(m.sums[row * 2], squares, norm);
    }
}

/* Twice the GELU, with HIDDEN_SCALE on both sides. The polynomial minimises the largest difference
 * from the erf form, 2.6e-5. It is held where tanh has saturated, since further out it would change
 * sign. */
SL_DEVICE float double_gelu(float x)
{
    constexpr float UP = 1 / HIDDEN_SCALE, UP_2 = UP * UP;
    constexpr float A = 0.79750788f * UP, B = 0.037005646f * UP * UP_2,
                    C = -0.00035151679f * UP * UP_2 * UP_2;
    float square = __saturatef(x * x);
    return x + x * fast_tanh(x * (A + square * (B + C * square)));
}

template <int GROUPS> SL_DEVICE void activate(float (&x)[GROUPS][4])
{
#pragma unroll
    for (int i = 0; i < 4 * GROUPS; i++)
        x[i / 4][i % 4] = double_gelu(x[i / 4][i % 4]);
}

/* Finishes the norm that was folded into a product. */
template <int GROUPS>
SL_DEVICE void finish_norm(float (&x)[GROUPS][4], const float (&scales)[2], const float *bias)
{
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        float2 pair = own_pair(bias, group);
#pragma unroll
        for (int i = 0; i < 4; i++)
            x[group][i] = x[group][i] * scales[i / 2] + (i % 2 ? pair.y : pair.x);
    }
}

/* Rounds channels [16 * step, 16 * step + 16) to a product's inputs. */
template <int GROUPS>
SL_DEVICE void round_step(uint32_t (&pairs)[4], const float (&x)[GROUPS][4], int step)
{
#pragma unroll
    for (int i = 0; i < 4; i++)
        pairs[i] =
            sl_pack_halves(x[2 * step + i / 2][i % 2 * 2], x[2 * step + i / 2][i % 2 * 2 + 1]);
}

/* Splits all the channels into a product's inputs. */
template <int GROUPS> SL_DEVICE void split(operand<GROUPS / 2> &rows, const float (&x)[GROUPS][4])
{
#pragma unroll
    for (int i = 0; i < 2 * GROUPS; i++)
        split_pair(rows.high[i / 4][i % 4], rows.low[i / 4][i % 4], x[i / 2][i % 2 * 2],
                   x[i / 2][i % 2 * 2 + 1]);
}

/* x += project(GELU(expand(norm(y)))) over `hidden` channels, less the projection's bias. The
 * hidden channels exist only in registers, CHUNK at a time. */
template <int GROUPS, class stream>
SL_DEVICE void add_mlp(float (&x)[GROUPS][4], operand<GROUPS / 2> &y, norm_shape norm,
                       const float *bias, int hidden, stream &weights)
{
    moments m = {};
    float scales[2];
    add_moments(m, y.high);
    inverse_spreads(scales, m, norm, HIDDEN_SCALE);
#pragma unroll 1
    for (int first = 0; first < hidden; first += CHUNK) {
        float chunk[CHUNK / 8][4] = {};
        multiply<1, 1, false>(chunk, y, weights);
        finish_norm(chunk, scales, bias + first);
        activate(chunk);
        operand<CHUNK / 16> activated;
#pragma unroll
        for (int step = 0; step < CHUNK / 16; step++)
            round_step(activated.high[step], chunk, step);
        multiply<1, 1>(x, activated, weights);
    }
}

template <int STEPS> SL_DEVICE void load_row(uint32_t (&rows)[STEPS][4], const half *from, int row)
{
#pragma unroll
    for (int step = 0; step < STEPS; step += 2) {
        uint4 pairs = __ldcg((const uint4 *)from + step * 2 + threadIdx.x % 4);
        rows[step][row] = pairs.x;
        rows[step][2 + row] = pairs.y;
        rows[step + 1][row] = pairs.z;
        rows[step + 1][2 + row] = pairs.w;
    }
}

/* Reads one of the thread's two rows, from the place of its high halves in a patch of STAGE. */
template <int STAGE, int STEPS>
SL_DEVICE void load_from_patch(operand<STEPS> &rows, const half *from, int row)
{
    load_row(rows.high, from, row);
    load_row(rows.low, from + entry_inputs(STAGE), row);
}

/* Writes a row, pixel (y, x) of a stage, into the 2x2 patch that the next stage reads it from. A
 * patch is its high halves, then its low ones. The last row and column are in no patch. */
template <int STAGE, int GROUPS>
SL_DEVICE void store_in_patch(half *patches, int alert, int y, int x,
                              const float (&values)[GROUPS][4], int row)
{
    constexpr int SIDE = stage_side(STAGE + 1), INPUTS = entry_inputs(STAGE + 1);
    if (y >= 2 * SIDE || x >= 2 * SIDE)
        return;
    size_t patch = ((size_t)alert * SIDE + y / 2) * SIDE + x / 2;
    uint4 *to =
        (uint4 *)(patches + patch * 2 * INPUTS) + (y % 2 * 2 + x % 2) * GROUPS + threadIdx.x % 4;
#pragma unroll
    for (int group = 0; group < GROUPS; group += 4) {
        uint32_t high[4], low[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            split_pair(high[i], low[i], values[group + i][row * 2], values[group + i][row * 2 + 1]);
        to[group] = {high[0], high[1], high[2], high[3]};
        to[INPUTS / 8 + group] = {low[0], low[1], low[2], low[3]};
    }
}

} // namespace convnext
