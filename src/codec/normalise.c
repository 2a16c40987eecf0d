#include "codec/normalise.h"

#include "base/cpu.h"

#include <float.h>
#include <immintrin.h>
#include <math.h>

bool sl_plane_normalise_ref(float plane[SL_STAMP_FLOATS])
{
    float sum = 0.0f;
    for (int i = 0; i < SL_STAMP_FLOATS; i++) {
        plane[i] = isnan(plane[i]) ? 0.0f : SL_MAX(-FLT_MAX, SL_MIN(plane[i], FLT_MAX));
        sum += plane[i] * plane[i];
    }
    if (sum == 0.0f)
        return false;
    float norm = sqrtf(sum);
    for (int i = 0; i < SL_STAMP_FLOATS; i++)
        plane[i] /= norm;
    return true;
}

/* 32 partial sums hide the latency of addition. They round differently from the reference's one
 * running sum, by a few parts in a million. */
SL_AVX2 static bool normalise_avx2(float plane[SL_STAMP_FLOATS])
{
    enum { LANES = 8, SUMS = 4 };
    _Static_assert(SL_STAMP_FLOATS % (LANES * SUMS) == 0, "a plane is whole vectors");
    const __m256 high = _mm256_set1_ps(FLT_MAX), low = _mm256_set1_ps(-FLT_MAX);
    __m256 sums[SUMS] = {0};
    for (float *at = plane; at < plane + SL_STAMP_FLOATS;) {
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
    for (int i = 0; i < SL_STAMP_FLOATS; i += LANES)
        _mm256_storeu_ps(plane + i, _mm256_div_ps(_mm256_loadu_ps(plane + i), norm));
    return true;
}

bool sl_plane_normalise(float plane[SL_STAMP_FLOATS])
{
    return sl_cpu_has_avx2() ? normalise_avx2(plane) : sl_plane_normalise_ref(plane);
}
