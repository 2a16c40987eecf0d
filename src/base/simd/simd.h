/* Loops that gain from a processor's own instructions. Intrinsics stand in this folder alone, each
 * beside a generic form that is its definition. */
#pragma once

#include "base/base.h"

typedef struct {
    void (*swap_floats)(float *to, const uint8_t *big_endian, size_t count);
    /* Makes NaN zero and infinities finite, then divides by the L2 norm. False if that is zero.
     * `count` is a multiple of 32. */
    bool (*normalise)(float *values, size_t count);
    /* For memory that this core will not read again. `to` is aligned to 16 bytes. */
    void (*copy_past_cache)(void *to, const void *from, size_t size);
    void (*pause)(void); /* within a spin */
} sl_simd_routines;

extern const sl_simd_routines sl_simd_generic, sl_simd_avx2;

#ifdef SL_SIMD_X86
/* Marks a function that may be called only where sl_cpu_has_avx2() is true. */
#define SL_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,lzcnt")))

static inline bool sl_cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

static inline const sl_simd_routines *sl_simd(void)
{
    return sl_cpu_has_avx2() ? &sl_simd_avx2 : &sl_simd_generic;
}
#else
#define SL_AVX2

static inline bool sl_cpu_has_avx2(void) { return false; }
static inline const sl_simd_routines *sl_simd(void) { return &sl_simd_generic; }
#endif
