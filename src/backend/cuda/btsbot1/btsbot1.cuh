/* BTSbot v1's trunk is two kernels, front (layers 1 and 2) and back (3 and 4), each ending in a
 * pool. Operands are float16 and sums float32.
 *
 * A convolution is a series of sl_products. The weights are `a`, and go from global memory straight
 * to registers. The activations are `b`: a cell is eight channels (a chunk) of one pixel, so moving
 * to another tap only moves the operand's first cell, and nothing is unfolded. */
#pragma once

#include "backend/cuda/chain.cuh"
#include "backend/cuda/head.cuh"
#include "backend/cuda/warpgroup.cuh"

enum {
    SL_BTSBOT1_TAPS = 5,    /* on a side */
    SL_BTSBOT1_NARROW = 32, /* channels of the front */
    SL_BTSBOT1_WIDE = 64,   /* channels of the back */
    SL_BTSBOT1_POOLED_SIDE = 31,
    SL_BTSBOT1_FIRST_STEPS = 8,
    /* A stage is one row of taps for 16 input channels. */
    SL_BTSBOT1_NARROW_STAGES = SL_BTSBOT1_TAPS * SL_BTSBOT1_NARROW / 16,
    SL_BTSBOT1_WIDE_STAGES = SL_BTSBOT1_TAPS * SL_BTSBOT1_WIDE / 16,
};

/* The last index is the thread in a warpgroup. In the front, 32 channels fill the 64 rows of `a` by
 * serving two neighbouring pixels: a warp's rows are eight channels for the left, then the right.
 */
struct sl_btsbot1_weights {
    uint4 first[SL_BTSBOT1_FIRST_STEPS][SL_WARPGROUP_THREADS];
    /* a[0] and a[2] for the left pixel; the right one's are the same, a tap later. */
    uint2 second[SL_BTSBOT1_NARROW_STAGES][SL_BTSBOT1_TAPS][SL_WARPGROUP_THREADS];
    /* The third layer's stages, then the fourth's. */
    uint4 back[SL_BTSBOT1_NARROW_STAGES + SL_BTSBOT1_WIDE_STAGES][SL_BTSBOT1_TAPS]
              [SL_WARPGROUP_THREADS];
    float bias[4][SL_BTSBOT1_WIDE];
};

/* One alert between the kernels: [row][chunk][column], with a 32nd column of zeros. The back then
 * writes the alert's float32 embedding over the first rows. */
struct sl_btsbot1_pooled {
    uint4 cells[SL_BTSBOT1_POOLED_SIDE][SL_BTSBOT1_NARROW / 8][SL_BTSBOT1_POOLED_SIDE + 1];
};

/* A cell of the image is two pixels of four channels, so the first layer reads 5 rows of 3 cells.
 * Each step takes two of those 15; the last repeats one, with weights of zero. */
__host__ __device__ constexpr int sl_btsbot1_first_cell(int step, int half)
{
    return 2 * step + half - (step == SL_BTSBOT1_FIRST_STEPS - 1);
}

/* Runs STAGES stages, loading each one's weights while the last one's products are in flight.
 * `first` holds stage 0's, and ends as load(STAGES). The products are complete on return. */
template <int STAGES, class Weights, class Load, class Multiply>
SL_DEVICE void sl_btsbot1_run_stages(Weights &first, Load load, Multiply multiply)
{
    static_assert(STAGES % 2 == 0, "two sets of registers take turns");
/* ptxas keeps products in flight across stages only in straight code. */
#pragma unroll(SL_PRODUCTS_ARE_ASYNC ? STAGES : 1)
    for (int stage = 0; stage < STAGES; stage += 2) {
        sl_products_begin();
        multiply(stage, first);
        sl_products_commit();
        sl_products_wait<1>();
        Weights second = load(stage + 1);
        sl_products_begin();
        multiply(stage + 1, second);
        sl_products_commit();
        sl_products_wait<1>();
        first = load(stage + 2);
    }
    sl_products_wait<0>();
}

cudaError_t sl_btsbot1_front_configure(void);
cudaError_t sl_btsbot1_front_launch(const sl_btsbot1_weights *weights, const float *images,
                                    sl_btsbot1_pooled *pooled, int count, cudaStream_t stream);
cudaError_t sl_btsbot1_back_configure(void);
cudaError_t sl_btsbot1_back_launch(const sl_btsbot1_weights *weights, sl_btsbot1_pooled *pooled,
                                   int count, cudaStream_t stream);
