/* Matrix products by a warpgroup (four warps): sums (64 x N) += a (64 x 16) * b (16 x N).
 *
 * Each warp holds 16 rows of `a` and of the sums, laid out as for sl_mma. `b` is in shared memory,
 * addressed in cells of 16 bytes: a cell is eight rows of one column, and eight columns are
 * consecutive cells. Hopper does it in one asynchronous instruction, other GPUs with sl_mma. */
#pragma once

#include "backend/cuda/ptx.cuh"

enum { SL_WARPGROUP_THREADS = 128, SL_CELL_BYTES = 16 };

template <int N> struct sl_sums {
    float at[N / 8][4];
};

/* In cells. */
typedef struct {
    uint32_t first;
    uint32_t row_stride;    /* from rows 0 to 7 to rows 8 to 15 */
    uint32_t column_stride; /* from eight columns to the next eight */
} sl_operand;

SL_DEVICE uint32_t sl_shared_cell(const uint4 *pointer)
{
    return sl_shared_address(pointer) / SL_CELL_BYTES;
}

/* `upper` and `lower` start this lane's two rows. */
template <int N> SL_DEVICE void sl_sums_fill(sl_sums<N> &sums, float upper, float lower)
{
#pragma unroll
    for (int i = 0; i < N / 2; i++)
        sums.at[i / 4][i % 4] = i % 4 < 2 ? upper : lower;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

enum { SL_PRODUCTS_ARE_ASYNC = true };

/* Goes between a thread's writes to shared memory and the barrier before products read them. */
SL_DEVICE void sl_products_publish(void)
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* Products are issued between these two. Their registers are left alone until a wait. */
SL_DEVICE void sl_products_begin(void) { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

SL_DEVICE void sl_products_commit(void)
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Waits for all but the PENDING latest commits. */
template <int PENDING> SL_DEVICE void sl_products_wait(void)
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

/* Keeps the compiler from moving work on the sums across a begin or a wait. */
template <int N> SL_DEVICE void sl_sums_pin(sl_sums<N> &sums)
{
#pragma unroll
    for (int i = 0; i < N / 2; i++)
        asm volatile("" : "+f"(sums.at[i / 4][i % 4])::"memory");
}

#define SL_SUM_NAMES_96                                                                            \
    "%0"                                                                                           \
    ",%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17"                                  \
    ",%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34"                         \
    ",%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define SL_SUM_NAMES_128                                                                           \
    SL_SUM_NAMES_96 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define SL_SUM_NAMES_144 SL_SUM_NAMES_128 ",%64,%65,%66,%67,%68,%69,%70,%71"
#define SL_SUM_NAMES_160 SL_SUM_NAMES_144 ",%72,%73,%74,%75,%76,%77,%78,%79"
#define SL_SUM_NAMES_248                                                                           \
    SL_SUM_NAMES_160                                                                               \
    ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96"                         \
    ",%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112,%113"           \
    ",%114,%115,%116,%117,%118,%119,%120,%121,%122,%123"
#define SL_SUMS_8(i)                                                                               \
    "+f"(sums.at[i][0]), "+f"(sums.at[i][1]), "+f"(sums.at[i][2]), "+f"(sums.at[i][3])
#define SL_SUMS_16(i) SL_SUMS_8(i), SL_SUMS_8(i + 1)
#define SL_SUMS_32(i) SL_SUMS_16(i), SL_SUMS_16(i + 2)
#define SL_SUMS_96(i) SL_SUMS_32(i), SL_SUMS_32(i + 4), SL_SUMS_32(i + 8)

/* `inputs` names the five operands that follow the sums, which are the last arguments. */
#define SL_DEFINE_PRODUCT(N, inputs, ...)                                                          \
    SL_DEVICE void sl_product(sl_sums<N> &sums, const uint32_t (&a)[4], sl_operand b)              \
    {                                                                                              \
        uint64_t descriptor = (uint64_t)b.column_stride << 32 | (b.first + (b.row_stride << 16));  \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32.f16.f16 {" SL_SUM_NAMES_##N   \
                     "}, " inputs ", 1, 1, 1, 0;"                                                  \
                     : __VA_ARGS__                                                                 \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor));               \
    }

SL_DEFINE_PRODUCT(96, "{%48,%49,%50,%51}, %52", SL_SUMS_96(0))
SL_DEFINE_PRODUCT(128, "{%64,%65,%66,%67}, %68", SL_SUMS_96(0), SL_SUMS_32(12))
SL_DEFINE_PRODUCT(144, "{%72,%73,%74,%75}, %76", SL_SUMS_96(0), SL_SUMS_32(12), SL_SUMS_16(16))
SL_DEFINE_PRODUCT(160, "{%80,%81,%82,%83}, %84", SL_SUMS_96(0), SL_SUMS_32(12), SL_SUMS_32(16))
SL_DEFINE_PRODUCT(248, "{%124,%125,%126,%127}, %128", SL_SUMS_96(0), SL_SUMS_96(12), SL_SUMS_32(24),
                  SL_SUMS_16(28), SL_SUMS_8(30))

#else

enum { SL_PRODUCTS_ARE_ASYNC = false };

SL_DEVICE void sl_products_publish(void) {}
SL_DEVICE void sl_products_begin(void) {}
SL_DEVICE void sl_products_commit(void) {}
template <int PENDING> SL_DEVICE void sl_products_wait(void) {}
template <int N> SL_DEVICE void sl_sums_pin(sl_sums<N> &) {}

template <int N> SL_DEVICE void sl_product(sl_sums<N> &sums, const uint32_t (&a)[4], sl_operand b)
{
    uint32_t lane = threadIdx.x % 32, first = b.first + lane % 8 + lane / 8 % 2 * b.row_stride;
#pragma unroll
    for (int i = 0; i < N / 8; i += 2) {
        bool both = i + 1 < N / 8;
        uint32_t tiles[4];
        sl_load_matrices(tiles,
                         (first + (i + (both ? lane / 16 : 0)) * b.column_stride) * SL_CELL_BYTES);
        sl_mma(sums.at[i], a, tiles[0], tiles[1]);
        if (both)
            sl_mma(sums.at[i + 1], a, tiles[2], tiles[3]);
    }
}

#endif
