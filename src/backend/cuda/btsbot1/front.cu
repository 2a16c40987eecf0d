/* BTSbot v1's first two layers and 2x2 pool. A block is one warpgroup and takes a band of 16 rows;
 * two blocks share a Hopper multiprocessor, so that one's products cover the other's pauses. */
#include "backend/cuda/btsbot1/btsbot1.cuh"

enum {
    THREADS = SL_WARPGROUP_THREADS,
    BAND_ROWS = 16,
    BANDS = 4,
    /* Both buffers start two pixels left of the image, and count columns in pairs. */
    IMAGE_ROWS = BAND_ROWS + 8,
    IMAGE_PITCH = 34,
    MIDDLE_ROWS = BAND_ROWS + 4,
    PAIR_PITCH = 2 * MIDDLE_ROWS + 1, /* odd, which spreads eight pairs over the banks */
    CHUNK_PITCH = 33 * PAIR_PITCH,
    SECOND_STEPS = SL_BTSBOT1_TAPS + 1, /* the columns that two neighbouring outputs read */
};

struct front_shared {
    uint4 middle[SL_BTSBOT1_NARROW / 8][CHUNK_PITCH]; /* the first layer's output, by columns */
    uint4 image[IMAGE_ROWS][IMAGE_PITCH];
};
static_assert(sizeof(front_shared) <= SL_CUDA_SHARED_LIMIT, "");

struct second_weights {
    uint32_t a[SECOND_STEPS][4];
};

SL_DEVICE bool is_image_row(int y) { return y >= 0 && y < SL_STAMP_SIDE; }

/* Also writes the zeros that pad both buffers' sides. */
SL_DEVICE void stage_image(front_shared *on_chip, const float *image, int top)
{
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    float2 pairs[IMAGE_ROWS / 4][SL_STAMP_COUNT] = {};
#pragma unroll
    for (int i = 0; i < IMAGE_ROWS / 4; i++) {
        int y = top - 4 + 4 * i + warp;
#pragma unroll
        for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
            if (is_image_row(y))
                pairs[i][stamp] = __ldg(
                    (const float2 *)(image + stamp * SL_STAMP_FLOATS + y * SL_STAMP_STRIDE) + lane);
    }
#pragma unroll
    for (int i = 0; i < IMAGE_ROWS / 4; i++) {
        const float2 *pair = pairs[i];
        on_chip->image[4 * i + warp][lane + 1] = {
            sl_pack_halves(pair[0].x, pair[1].x), sl_pack_halves(pair[2].x, 0),
            sl_pack_halves(pair[0].y, pair[1].y), sl_pack_halves(pair[2].y, 0)};
    }
    if (threadIdx.x < 2 * IMAGE_ROWS)
        on_chip->image[threadIdx.x / 2][threadIdx.x % 2 * (IMAGE_PITCH - 1)] = {};
    for (int i = lane; i < PAIR_PITCH; i += 32)
        on_chip->middle[warp][i] = {};
}

/* The first layer, for eight pairs of columns in every row of the middle buffer. */
SL_DEVICE void run_first_layer(front_shared *on_chip,
                               const uint32_t (&a)[SL_BTSBOT1_FIRST_STEPS][4], float bias, int top,
                               int first_pair)
{
    sl_sums<8 * MIDDLE_ROWS> sums;
    sl_sums_fill(sums, bias, bias);
    sl_sums_pin(sums);
    uint32_t corner = sl_shared_cell(&on_chip->image[0][first_pair]);
    sl_products_begin();
#pragma unroll
    for (int step = 0; step < SL_BTSBOT1_FIRST_STEPS; step++) {
        uint32_t one = sl_btsbot1_first_cell(step, 0), other = sl_btsbot1_first_cell(step, 1);
        one = one / 3 * IMAGE_PITCH + one % 3;
        other = other / 3 * IMAGE_PITCH + other % 3;
        sl_product(sums, a[step], {corner + one, other - one, IMAGE_PITCH});
    }
    sl_products_commit();
    sl_products_wait<0>();
    sl_sums_pin(sums);

    /* What lies outside the image is the second layer's padding, so it must be zero. */
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    bool has_last_column = 2 * (first_pair + 2 * (lane % 4) + 1) + 1 == SL_STAMP_SIDE;
    const uint32_t inside[2] = {0xffffffffu, has_last_column ? 0xffffu : 0xffffffffu};
    uint4 *cell = &on_chip->middle[warp][(first_pair + 1 + lane % 8) * PAIR_PITCH +
                                         lane / 8 % 2 * MIDDLE_ROWS + lane / 16];
#pragma unroll
    for (int row = 0; row < MIDDLE_ROWS; row += 2) {
        uint32_t matrices[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float *two = &sums.at[row + i / 2][2 * (i % 2)];
            matrices[i] = sl_pack_relu_halves(two[0], two[1]) &
                          (is_image_row(top - 2 + row + i / 2) ? inside[i % 2] : 0);
        }
        sl_store_matrices<true>(matrices, cell + row);
    }
}

SL_DEVICE second_weights load_second(const sl_btsbot1_weights *weights, int stage)
{
    second_weights loaded = {};
#pragma unroll
    for (int tap = 0; tap < SL_BTSBOT1_TAPS; tap++) {
        uint2 left = __ldg(&weights->second[stage][tap][threadIdx.x]);
        loaded.a[tap][0] = loaded.a[tap + 1][1] = left.x;
        loaded.a[tap][2] = loaded.a[tap + 1][3] = left.y;
    }
    return loaded;
}

/* The second layer and the pool, for eight rows of the band. Each of a lane's sums is a 2x2 square.
 */
SL_DEVICE void run_second_layer(const front_shared *on_chip, const sl_btsbot1_weights *weights,
                                second_weights &first_stage, float bias, int top, int first_row,
                                sl_btsbot1_pooled *pooled)
{
    sl_sums<8 * SL_BTSBOT1_POOLED_SIDE> sums;
    sl_sums_fill(sums, bias, bias);
    sl_sums_pin(sums);
    uint32_t corner = sl_shared_cell(&on_chip->middle[0][first_row]);
    sl_btsbot1_run_stages<SL_BTSBOT1_NARROW_STAGES>(
        first_stage,
        [&](int stage) {
            return load_second(weights, stage == SL_BTSBOT1_NARROW_STAGES ? 0 : stage);
        },
        [&](int stage, const second_weights &a) {
            uint32_t cell = corner + stage % 2 * 2 * CHUNK_PITCH + stage / 2;
#pragma unroll
            for (int x = 0; x < SECOND_STEPS; x++)
                sl_product(
                    sums, a.a[x],
                    {cell + x / 2 * PAIR_PITCH + x % 2 * MIDDLE_ROWS, CHUNK_PITCH, PAIR_PITCH});
        });
    sl_sums_pin(sums);

    float largest[SL_BTSBOT1_POOLED_SIDE + 1] = {};
#pragma unroll
    for (int x = 0; x < SL_BTSBOT1_POOLED_SIDE; x++)
        largest[x] =
            sl_max(sl_max(sums.at[x][0], sums.at[x][1]), sl_max(sums.at[x][2], sums.at[x][3]));
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, y = (top + first_row) / 2 + lane / 8;
#pragma unroll
    for (int x = 0; x < SL_BTSBOT1_POOLED_SIDE; x += 2) {
        uint32_t channels = sl_transpose(sl_pack_relu_halves(largest[x], largest[x + 1]));
        if (y < SL_BTSBOT1_POOLED_SIDE)
            ((uint32_t *)&pooled->cells[y][warp][x])[lane % 8] = channels;
    }
}

static __global__ void __launch_bounds__(THREADS, 2)
    btsbot1_front(const sl_btsbot1_weights *__restrict__ weights, const float *__restrict__ images,
                  sl_btsbot1_pooled *__restrict__ pooled)
{
    extern __shared__ uint4 shared[];
    sl_chain_release();
    front_shared *on_chip = (front_shared *)shared;
    int alert = blockIdx.x / BANDS, top = blockIdx.x % BANDS * BAND_ROWS;
    int channel = threadIdx.x / 4;
    float first_bias = weights->bias[0][channel], second_bias = weights->bias[1][channel];
    uint32_t first[SL_BTSBOT1_FIRST_STEPS][4];
#pragma unroll
    for (int step = 0; step < SL_BTSBOT1_FIRST_STEPS; step++)
        sl_load_operand(first[step], &weights->first[step][threadIdx.x]);
    second_weights second = load_second(weights, 0);

    stage_image(on_chip, images + (size_t)alert * SL_IMAGE_FLOATS, top);
    sl_products_publish();
    __syncthreads();
#pragma unroll 1
    for (int pair = 0; pair < SL_STAMP_STRIDE / 2; pair += 8)
        run_first_layer(on_chip, first, first_bias, top, pair);
    sl_products_publish();
    __syncthreads();
#pragma unroll 1
    for (int row = 0; row < BAND_ROWS; row += 8)
        run_second_layer(on_chip, weights, second, second_bias, top, row, pooled + alert);
}

cudaError_t sl_btsbot1_front_configure(void)
{
    return cudaFuncSetAttribute(btsbot1_front, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                sizeof(front_shared));
}

cudaError_t sl_btsbot1_front_launch(const sl_btsbot1_weights *weights, const float *images,
                                    sl_btsbot1_pooled *pooled, int count, cudaStream_t stream)
{
    btsbot1_front<<<count * BANDS, THREADS, sizeof(front_shared), stream>>>(weights, images,
                                                                            pooled);
    return cudaGetLastError();
}
