#include "base/simd/simd.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <string.h>

static void swap_floats(float *to, const uint8_t *big_endian, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, big_endian + 4 * i, sizeof bits);
        bits = be32toh(bits);
        memcpy(&to[i], &bits, sizeof bits);
    }
}

static bool normalise(float *values, size_t count)
{
    float sum = 0.0f;
    for (size_t i = 0; i < count; i++) {
        values[i] = isnan(values[i]) ? 0.0f : SL_MAX(-FLT_MAX, SL_MIN(values[i], FLT_MAX));
        sum += values[i] * values[i];
    }
    if (sum == 0.0f)
        return false;
    float norm = sqrtf(sum);
    for (size_t i = 0; i < count; i++)
        values[i] /= norm;
    return true;
}

static void copy(void *to, const void *from, size_t size) { memcpy(to, from, size); }

static void pause_briefly(void) {}

const sl_simd_routines sl_simd_generic = {swap_floats, normalise, copy, pause_briefly};
