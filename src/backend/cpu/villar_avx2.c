/* The search compiled with eight swarms side by side. */
#define SL_LANES_AVX2

#include "backend/cpu/villar_cpu.h"
#include "backend/cpu/villar_search.h"
#include "base/simd/simd.h"

SL_AVX2 float sl_villar_search_avx2(const sl_villar_curve *curve, bool likelihood,
                                    float position[SL_VILLAR_DIMENSIONS])
{
    return villar_search(curve, likelihood, position);
}
