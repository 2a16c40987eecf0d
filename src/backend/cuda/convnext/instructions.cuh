/* The instructions that the ConvNeXt kernels need beyond ptx.cuh and warpgroup.cuh. */
#pragma once

#include "backend/cuda/chain.cuh"
#include "backend/cuda/warpgroup.cuh"

namespace convnext
{

SL_DEVICE float fast_tanh(float x)
{
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

/* sl_mma over 8 inputs. */
SL_DEVICE void mma_8(float (&sum)[4], uint32_t a0, uint32_t a1, uint32_t b)
{
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(a0), "r"(a1), "r"(b));
}

/* A barrier for some of a block's warps. Number 0 belongs to __syncthreads. */
SL_DEVICE void sync_threads(int barrier, int threads)
{
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

SL_DEVICE void prefetch_line(const void *global)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

SL_DEVICE void load_matrices_transposed(uint32_t (&m)[4], const void *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3])
                 : "r"(sl_shared_address(row))
                 : "memory");
}

/* Each kernel fetches its first weights while the one before it still runs, then calls this. */
SL_DEVICE void follow_previous_kernel()
{
    sl_chain_wait();
    sl_chain_release();
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

SL_DEVICE void arrival_init(uint64_t *arrival)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(sl_shared_address(arrival))
                 : "memory");
    sl_products_publish();
}

/* One thread starts a copy, whose end completes a phase of `arrival`. */
SL_DEVICE void bulk_copy(void *shared, const void *global, int bytes, uint64_t *arrival)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];" ::"r"(sl_shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(sl_shared_address(arrival))
                 : "memory");
}

SL_DEVICE void arrival_wait(uint64_t *arrival, unsigned parity)
{
    asm volatile("{\n.reg .pred done;\nagain:\n"
                 "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again;\n}" ::"r"(sl_shared_address(arrival)),
                 "r"(parity)
                 : "memory");
}

/* Describes a tile to wgmma: its 8x8 matrices are 128 bytes apart along the inputs and 256 along
 * the outputs. Addresses count 16 bytes. */
SL_DEVICE uint64_t tile_descriptor(const void *tile)
{
    return sl_shared_address(tile) % (1 << 18) / 16 | 128 / 16 << 16 | (uint64_t)(256 / 16) << 32;
}

#define SL_FOUR(i) "+f"(d[i][0]), "+f"(d[i][1]), "+f"(d[i][2]), "+f"(d[i][3])

/* Starts d = a x tile (+ d) for a warpgroup: 64 rows and 16 inputs. Unlike sl_product, it can start
 * a sum afresh, and work on a slice of a wider one. */
template <int OUTPUTS>
__device__ void wgmma(float (*d)[4], const uint32_t (&a)[4], uint64_t tile, bool accumulate);

template <>
__device__ __forceinline__ void wgmma<64>(float (*d)[4], const uint32_t (&a)[4], uint64_t tile,
                                          bool accumulate)
{
    asm volatile("{\n.reg .pred keep;\nsetp.ne.b32 keep, %37, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
                 "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, {%32,%33,%34,%35}, %36, keep, 1, 1, 0;"
                 "\n}"
                 : SL_FOUR(0), SL_FOUR(1), SL_FOUR(2), SL_FOUR(3), SL_FOUR(4), SL_FOUR(5),
                   SL_FOUR(6), SL_FOUR(7)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(tile), "r"((int)accumulate));
}

template <>
__device__ __forceinline__ void wgmma<128>(float (*d)[4], const uint32_t (&a)[4], uint64_t tile,
                                           bool accumulate)
{
    asm volatile("{\n.reg .pred keep;\nsetp.ne.b32 keep, %69, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" SL_SUM_NAMES_128
                 "}, {%64,%65,%66,%67}, %68, keep, 1, 1, 0;\n}"
                 : SL_FOUR(0), SL_FOUR(1), SL_FOUR(2), SL_FOUR(3), SL_FOUR(4), SL_FOUR(5),
                   SL_FOUR(6), SL_FOUR(7), SL_FOUR(8), SL_FOUR(9), SL_FOUR(10), SL_FOUR(11),
                   SL_FOUR(12), SL_FOUR(13), SL_FOUR(14), SL_FOUR(15)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(tile), "r"((int)accumulate));
}

/* Keeps the compiler from moving uses of these registers across an asynchronous product. */
template <int GROUPS> SL_DEVICE void pin(float (&d)[GROUPS][4])
{
#pragma unroll
    for (int i = 0; i < GROUPS; i++)
        asm volatile("" : SL_FOUR(i)::"memory");
}

#undef SL_FOUR

SL_DEVICE void pin(uint32_t (&a)[4])
{
    asm volatile("" : "+r"(a[0]), "+r"(a[1]), "+r"(a[2]), "+r"(a[3])::"memory");
}

#endif

} // namespace convnext
