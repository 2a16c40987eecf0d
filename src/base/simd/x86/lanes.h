/* Lanes of eight floats, for fit/villar/lanes.h. */
#pragma once

#include <immintrin.h>

#include "base/simd/simd.h"

#define LANE_FUNCTION static inline SL_AVX2
#define LANE_INLINE static inline SL_AVX2 LANE_HOST_INLINE
#define LANE_UNROLL LANE_HOST_UNROLL

enum { LANE_COUNT = 8 };
typedef float lane __attribute__((vector_size(32)));
typedef int32_t lane_mask __attribute__((vector_size(32)));
typedef uint32_t lane_bits __attribute__((vector_size(32)));

LANE_INLINE lane lane_of(float x) { return _mm256_set1_ps(x); }
LANE_INLINE lane lane_from_bits(lane_bits bits) { return (lane)bits; }
LANE_INLINE lane lane_min(lane a, lane b) { return _mm256_min_ps(a, b); }
LANE_INLINE lane lane_max(lane a, lane b) { return _mm256_max_ps(a, b); }
LANE_INLINE lane lane_divide(lane a, lane b) { return a / b; }
LANE_INLINE lane lane_rsqrt(lane x) { return 1.0f / _mm256_sqrt_ps(x); }
LANE_INLINE lane lane_select(lane_mask mask, lane yes, lane no)
{
    return _mm256_blendv_ps(no, yes, (lane)mask);
}
LANE_INLINE lane_bits lane_flag(lane_mask mask, uint32_t flag) { return (lane_bits)mask & flag; }
LANE_INLINE bool lane_any(lane_mask mask) { return _mm256_movemask_ps((lane)mask) != 0; }
LANE_INLINE lane_bits lane_numbers(uint32_t first)
{
    return first + (lane_bits){0, 1, 2, 3, 4, 5, 6, 7};
}
LANE_INLINE float lane_get(lane x, int index) { return x[index]; }

/* For |x| < 126, to 2e-7 relative. */
LANE_INLINE lane lane_exp2(lane x)
{
    const float rounder = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
    lane shifted = x + rounder, f = x - (shifted - rounder);
    lane power =
        1.0f + f * (0.693147f +
                    f * (0.24022242f + f * (0.05550734f + f * (0.00967151f + f * 0.00132647f))));
    return (lane)((lane_bits)power + ((lane_bits)shifted << 23));
}

/* For positive normal x, by the series of atanh about a mantissa of 1. */
LANE_INLINE lane lane_log2(lane x)
{
    const int32_t root_half = 0x3f3504f3;
    lane_mask exponent = ((lane_mask)x - root_half) >> 23;
    lane mantissa = (lane)((lane_bits)x - ((lane_bits)exponent << 23));
    lane s = (mantissa - 1.0f) / (mantissa + 1.0f), s2 = s * s;
    return _mm256_cvtepi32_ps((__m256i)exponent) +
           s * (2.88539008f + s2 * (0.96179669f + s2 * (0.57707802f + s2 * 0.41219858f)));
}
