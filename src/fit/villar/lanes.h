/* The arithmetic that the Villar search is written in, once, for three targets.
 *
 * A `lane` holds one number for each of LANE_COUNT independent candidates: eight in a file that
 * defines SL_LANES_AVX2 first, otherwise one, which on a GPU is the thread's own. Operators work on
 * lanes, and between a lane and a float. Comparisons give a `lane_mask`, to be combined with & and
 * | only. Code over lanes never branches on a value. */
#pragma once

#include <math.h>
#include <string.h>

#include "fit/villar/prior.h"

#define LANE_LN2 0.69314718f
#define LANE_LN10 2.30258509f
#define LANE_LOG2_E 1.44269504f
#define LANE_LOG2_10 3.32192809f
#define LANE_LOG10_2 0.30103000f

/* Unrolled and inlined, code that AddressSanitizer instruments takes minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define LANE_HOST_INLINE
#define LANE_HOST_UNROLL
#else
#define LANE_HOST_INLINE __attribute__((always_inline))
#define LANE_HOST_UNROLL _Pragma("GCC unroll 14")
#endif

#ifdef SL_LANES_AVX2

#include <immintrin.h>

#include "base/cpu.h"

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

#else

#ifdef __CUDACC__
#define LANE_INLINE static __device__ __forceinline__
#define LANE_FUNCTION LANE_INLINE
#define LANE_UNROLL _Pragma("unroll")
#else
#define LANE_INLINE static inline LANE_HOST_INLINE
#define LANE_FUNCTION static inline
#define LANE_UNROLL LANE_HOST_UNROLL
#endif

enum { LANE_COUNT = 1 };
typedef float lane;
typedef int lane_mask;
typedef uint32_t lane_bits;

LANE_INLINE lane lane_of(float x) { return x; }
LANE_INLINE lane lane_select(lane_mask mask, lane yes, lane no) { return mask ? yes : no; }
LANE_INLINE lane_bits lane_flag(lane_mask mask, uint32_t flag) { return mask ? flag : 0; }
LANE_INLINE lane_bits lane_numbers(uint32_t first) { return first; }

LANE_INLINE lane lane_from_bits(lane_bits bits)
{
    lane x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

#ifdef __CUDACC__

#define WHOLE_WARP 0xffffffffu

/* One special-function instruction each, good to about 2 units in the last place. */
#define LANE_SPECIAL(name, instruction)                                                            \
    LANE_INLINE lane name(lane x)                                                                  \
    {                                                                                              \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                      \
        return x;                                                                                  \
    }
LANE_SPECIAL(lane_exp2, "ex2")
LANE_SPECIAL(lane_log2, "lg2")
LANE_SPECIAL(lane_rsqrt, "rsqrt")
LANE_SPECIAL(lane_reciprocal, "rcp")

LANE_INLINE lane lane_min(lane a, lane b) { return fminf(a, b); }
LANE_INLINE lane lane_max(lane a, lane b) { return fmaxf(a, b); }
LANE_INLINE lane lane_divide(lane a, lane b) { return a * lane_reciprocal(b); }
LANE_INLINE bool lane_any(lane_mask mask) { return __any_sync(WHOLE_WARP, mask); }

#else

LANE_INLINE lane lane_exp2(lane x) { return exp2f(x); }
LANE_INLINE lane lane_log2(lane x) { return log2f(x); }
LANE_INLINE lane lane_rsqrt(lane x) { return 1 / sqrtf(x); }
LANE_INLINE lane lane_min(lane a, lane b) { return a < b ? a : b; }
LANE_INLINE lane lane_max(lane a, lane b) { return a > b ? a : b; }
LANE_INLINE lane lane_divide(lane a, lane b) { return a / b; }
LANE_INLINE bool lane_any(lane_mask mask) { return mask; }
LANE_INLINE float lane_get(lane x, int index)
{
    (void)index;
    return x;
}

#endif
#endif

LANE_INLINE lane lane_clamp(lane x, float low, float high)
{
    return lane_min(lane_max(x, lane_of(low)), lane_of(high));
}

LANE_INLINE lane lane_exp10(lane x) { return lane_exp2(x * LANE_LOG2_10); }
LANE_INLINE lane lane_inverse(lane x) { return lane_divide(lane_of(1), x); }

/* In [0, 1), from the top bits of a linear congruential generator. */
LANE_INLINE lane lane_uniform(lane_bits *state)
{
    *state = *state * 747796405u + 2891336453u;
    return lane_from_bits((*state >> 9) | 0x3f800000u) - 1.0f;
}

/* A generator's state for each of a set of small numbers. */
LANE_INLINE lane_bits lane_seed(lane_bits number)
{
    lane_bits seed = (number + 1u) * 0x9e3779b9u;
    seed = (seed ^ (seed >> 16)) * 0x85ebca6bu;
    return seed ^ (seed >> 13);
}
