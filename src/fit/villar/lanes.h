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

#if defined SL_LANES_AVX2 && defined SL_SIMD_X86
#include "base/simd/x86/lanes.h"
#else
#include "base/simd/generic/lanes.h"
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
