/* Tensor-core and copy instructions of sm_80 and later. Where a layout is given, a lane is
 * (group, member) = (lane / 4, lane % 4), and a uint32_t holds two float16s, the first one low. */
#pragma once

#include <algorithm>
#include <cuda_fp16.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define SL_DEVICE static __device__ __forceinline__

static const unsigned SL_WHOLE_WARP = 0xffffffffu;

/* Rounds a weight to float16 without branches, several times faster on the host than
 * __float2half. Adding a power of two 2^13 times the value's own leaves its rounded significand in
 * the low bits of the sum. */
static inline uint32_t sl_half_bits(float value)
{
    constexpr uint32_t LEAST_NORMAL = 127 - 14, HALF_INFINITY = 0x7c00;
    uint32_t bits, sum;
    memcpy(&bits, &value, sizeof bits);
    uint32_t exponent = std::max(bits >> 23 & 0xff, LEAST_NORMAL), step = (exponent + 13) << 23;
    float shifted;
    memcpy(&shifted, &step, sizeof shifted);
    shifted += fabsf(value);
    memcpy(&sum, &shifted, sizeof sum);
    uint32_t magnitude = ((exponent - LEAST_NORMAL) << 10) + (sum & 0xfff);
    return (bits >> 16 & 0x8000) | std::min(magnitude, HALF_INFINITY);
}

SL_DEVICE uint32_t sl_shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

SL_DEVICE uint32_t sl_pack_halves(float first, float second)
{
    uint32_t pair;
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
    return pair;
}

SL_DEVICE uint32_t sl_pack_relu_halves(float first, float second)
{
    uint32_t pair;
    asm("cvt.rn.relu.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
    return pair;
}

/* Unlike fmaxf, keeps NaN, so that an overflow reaches the score. */
SL_DEVICE float sl_max(float a, float b)
{
    float larger;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
    return larger;
}

/* sum (16 x 8) += a (16 x 16) * b (16 x 8).
 * a[i] is row group + 8 * (i % 2), from column 2 * member + 8 * (i / 2);
 * b0 and b1 are column group, from rows 2 * member and 2 * member + 8;
 * sum[i] is row group + 8 * (i / 2), column 2 * member + i % 2. */
SL_DEVICE void sl_mma(float (&sum)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/* Reads a lane's `a` from weights that were packed in that order. */
SL_DEVICE void sl_load_operand(uint32_t (&a)[4], const uint4 *global)
{
    uint4 four = __ldg(global);
    a[0] = four.x, a[1] = four.y, a[2] = four.z, a[3] = four.w;
}

/* Reads four 8 x 8 matrices. Each lane gives the address of row lane % 8 of matrix lane / 8, and
 * receives row group of each, from column 2 * member. */
SL_DEVICE void sl_load_matrices(uint32_t (&matrices)[4], uint32_t row_address)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(matrices[0]), "=r"(matrices[1]), "=r"(matrices[2]), "=r"(matrices[3])
                 : "r"(row_address)
                 : "memory");
}

/* Of an 8 x 8 matrix that is held as sl_load_matrices leaves it. */
SL_DEVICE uint32_t sl_transpose(uint32_t matrix)
{
    uint32_t transposed;
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(transposed) : "r"(matrix));
    return transposed;
}

/* The reverse of sl_load_matrices, which can transpose each matrix on the way. */
template <bool TRANSPOSE> SL_DEVICE void sl_store_matrices(const uint32_t (&m)[4], void *row)
{
#if __CUDA_ARCH__ >= 900
    if (TRANSPOSE)
        asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(
                         sl_shared_address(row)),
                     "r"(m[0]), "r"(m[1]), "r"(m[2]), "r"(m[3])
                     : "memory");
    else
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(
                         sl_shared_address(row)),
                     "r"(m[0]), "r"(m[1]), "r"(m[2]), "r"(m[3])
                     : "memory");
#else
    int lane = threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint32_t pair = TRANSPOSE ? sl_transpose(m[i]) : m[i];
        uint32_t at =
            __shfl_sync(SL_WHOLE_WARP, sl_shared_address(row), 8 * i + lane / 4) + lane % 4 * 4;
        asm volatile("st.shared.b32 [%0], %1;" ::"r"(at), "r"(pair) : "memory");
    }
#endif
}

/* Starts copying 16 aligned bytes to shared memory, or zeros in their place. */
SL_DEVICE void sl_copy_async(uint32_t shared_address, const void *global, bool zeros = false)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address), "l"(global),
                 "r"(zeros ? 0 : 16)
                 : "memory");
}

/* Closes a group of this thread's copies. */
SL_DEVICE void sl_copy_commit(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }

/* Waits for all but this thread's PENDING latest groups. */
template <int PENDING> SL_DEVICE void sl_copy_wait(void)
{
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}
