#include "base/simd/simd.h"

#include <float.h>
#include <immintrin.h>
#include <math.h>
#include <string.h>

SL_AVX2 static void swap_floats(float *to, const uint8_t *big_endian, size_t count)
{
    const __m256i order = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12));
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256i bits = _mm256_loadu_si256((const __m256i_u *)(big_endian + 4 * i));
        _mm256_storeu_ps(to + i, _mm256_castsi256_ps(_mm256_shuffle_epi8(bits, order)));
    }
    sl_simd_generic.swap_floats(to + i, big_endian + 4 * i, count - i);
}

/* 32 partial sums hide the latency of addition. They round differently from the generic form's one
 * running sum, by a few parts in a million. */
SL_AVX2 static bool normalise(float *values, size_t count)
{
    enum { LANES = 8, SUMS = 4 };
    const __m256 high = _mm256_set1_ps(FLT_MAX), low = _mm256_set1_ps(-FLT_MAX);
    __m256 sums[SUMS] = {0};
    for (float *at = values; at < values + count;) {
#pragma GCC unroll 4
        for (int k = 0; k < SUMS; k++, at += LANES) {
            __m256 pixels = _mm256_loadu_ps(at);
            pixels = _mm256_and_ps(pixels, _mm256_cmp_ps(pixels, pixels, _CMP_ORD_Q));
            pixels = _mm256_max_ps(low, _mm256_min_ps(pixels, high));
            _mm256_storeu_ps(at, pixels);
            sums[k] = _mm256_fmadd_ps(pixels, pixels, sums[k]);
        }
    }
    float lanes[LANES], sum = 0.0f;
    _mm256_storeu_ps(
        lanes, _mm256_add_ps(_mm256_add_ps(sums[0], sums[1]), _mm256_add_ps(sums[2], sums[3])));
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    if (sum == 0.0f)
        return false;
    const __m256 norm = _mm256_set1_ps(sqrtf(sum));
    for (size_t i = 0; i < count; i += LANES)
        _mm256_storeu_ps(values + i, _mm256_div_ps(_mm256_loadu_ps(values + i), norm));
    return true;
}

/* Plain stores would first fetch what they replace. */
static void copy_past_cache(void *to, const void *from, size_t size)
{
    size_t vectors = size / sizeof(__m128i), done = vectors * sizeof(__m128i);
    for (size_t i = 0; i < vectors; i++)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i_u *)from + i));
    memcpy((char *)to + done, (const char *)from + done, size - done);
    _mm_sfence(); /* no lock orders such stores */
}

static void pause_briefly(void) { _mm_pause(); }

const sl_simd_routines sl_simd_avx2 = {swap_floats, normalise, copy_past_cache, pause_briefly};
