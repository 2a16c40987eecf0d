/* The steps of ACAI's layers, on what one lane holds. Channels come in tiles of eight, of which
 * member i of a group holds 2i and 2i + 1, as in sl_mma's sum. */
#pragma once

#include "backend/cuda/acai/acai.cuh"

/* A lane's two channels of a tile, in two rows of one column: [2 * row + channel]. */
struct patch {
    float at[4];
};

/* Two tiles of a column, as sl_mma's first operand. */
struct split_column {
    uint32_t high[4], low[4];
};

/* A lane's part of an sl_acai_depthwise. */
struct filters {
    float taps[2][SL_ACAI_TAPS];
};

/* A lane's part of an sl_acai_pointwise. */
template <int INPUT_GROUPS> struct mixer {
    uint4 b[INPUT_GROUPS];
    float4 bias;
};

SL_DEVICE int lane_index(void) { return threadIdx.x % 32; }
SL_DEVICE int member_index(void) { return threadIdx.x % 4; }
SL_DEVICE bool is_mirrored(void) { return threadIdx.x & 4; }

SL_DEVICE filters load_filters(const sl_acai_depthwise *from, int member, bool mirrored)
{
    const float4 *fours = (const float4 *)from->taps[mirrored][member];
    float4 a = fours[0], b = fours[1], c = fours[2], d = fours[3];
    float2 e = *(const float2 *)&fours[4];
    return {{{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x},
             {c.y, c.z, c.w, d.x, d.y, d.z, d.w, e.x, e.y}}};
}

template <int GROUPS> SL_DEVICE mixer<GROUPS> load_mixer(const sl_acai_pointwise<GROUPS> *from)
{
    mixer<GROUPS> loaded;
#pragma unroll
    for (int group = 0; group < GROUPS; group++)
        loaded.b[group] = *(const uint4 *)from->b[group][lane_index()];
    loaded.bias = *(const float4 *)from->bias[member_index()];
    return loaded;
}

/* The leading 11 bits, which a float16 holds exactly. */
SL_DEVICE float high_part(float x) { return __uint_as_float(__float_as_uint(x) & 0xffffe000u); }

/* Fills one tile (0 or 1) of `parts`. */
SL_DEVICE void split(const patch &x, int tile, split_column &parts)
{
#pragma unroll
    for (int row = 0; row < 2; row++) {
        float first = x.at[2 * row], second = x.at[2 * row + 1];
        parts.high[2 * tile + row] = sl_pack_halves(high_part(first), high_part(second));
        parts.low[2 * tile + row] =
            sl_pack_halves(first - high_part(first), second - high_part(second));
    }
}

/* One tile of a 1x1 layer's outputs. The product of the two low parts is too small to matter. */
template <int GROUPS> SL_DEVICE patch mix(const split_column *x, const mixer<GROUPS> &weights)
{
    patch sum = {{weights.bias.x, weights.bias.y, weights.bias.z, weights.bias.w}};
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
        uint4 b = weights.b[group];
        sl_mma(sum.at, x[group].high, b.z, b.w);
        sl_mma(sum.at, x[group].low, b.x, b.y);
        sl_mma(sum.at, x[group].high, b.x, b.y);
    }
    return sum;
}

SL_DEVICE void rectify(patch &x)
{
#pragma unroll
    for (int i = 0; i < 4; i++)
        x.at[i] = sl_max(x.at[i], 0);
}

/* max(a, b, c, 0). Floats that are not negative order as their bits do, and NaN is above all. */
SL_DEVICE float rectified_max(float a, float b, float c)
{
    return __int_as_float(
        __vimax3_s32_relu(__float_as_int(a), __float_as_int(b), __float_as_int(c)));
}

/* The ReLU and 2x2 pool of one channel. */
SL_DEVICE float pool(const patch &left, const patch &right, int channel)
{
    return sl_max(rectified_max(left.at[channel], left.at[channel + 2], right.at[channel]),
                  right.at[channel + 2]);
}

/* The same with lane ^ 4's column; both lanes get the result. */
SL_DEVICE float pool_across(const patch &own, int channel)
{
    float larger = sl_max(own.at[channel], own.at[channel + 2]);
    return rectified_max(larger, larger, __shfl_xor_sync(SL_WHOLE_WARP, larger, 4));
}

SL_DEVICE float dot(const float *taps, const float (&x)[3], float sum)
{
    return fmaf(taps[2], x[2], fmaf(taps[1], x[1], fmaf(taps[0], x[0], sum)));
}

/* Feeds two more rows to a 3x3 filter, which completes two outputs and begins the next two. */
SL_DEVICE void filter_rows(const float (&taps)[SL_ACAI_TAPS], const float (&upper)[3],
                           const float (&lower)[3], float &begun_upper, float &begun_lower,
                           float &out_upper, float &out_lower)
{
    out_upper = dot(taps + 6, upper, begun_upper);
    out_lower = dot(taps + 6, lower, dot(taps + 3, upper, begun_lower));
    begun_upper = dot(taps + 3, lower, dot(taps, upper, 0));
    begun_lower = dot(taps, lower, 0);
}

/* The same for both channels, from three neighbouring columns. */
SL_DEVICE patch filter_patch(const filters &weights, const patch *x, patch &begun)
{
    patch out;
#pragma unroll
    for (int c = 0; c < 2; c++)
        filter_rows(weights.taps[c], {x[0].at[c], x[1].at[c], x[2].at[c]},
                    {x[0].at[c + 2], x[1].at[c + 2], x[2].at[c + 2]}, begun.at[c], begun.at[c + 2],
                    out.at[c], out.at[c + 2]);
    return out;
}
