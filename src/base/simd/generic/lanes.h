/* Lanes of one float, on the host or in a GPU thread, for fit/villar/lanes.h. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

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
