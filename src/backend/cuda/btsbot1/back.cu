/* BTSbot v1's last two layers and 4x4 pool. A block stays on its multiprocessor and takes alerts in
 * turn, each as an upper and a lower band of rows. Its two warpgroups take half of the columns
 * each, as two strips of eight, so that one load of the weights serves a whole band. */
#include "backend/cuda/btsbot1/btsbot1.cuh"

enum {
    THREADS = 2 * SL_WARPGROUP_THREADS,
    WARPS = THREADS / 32,
    STRIPS = 2,
    STAGES = SL_BTSBOT1_NARROW_STAGES + SL_BTSBOT1_WIDE_STAGES,
    /* Only 28 rows and columns of the fourth layer reach the pool, and so 30 of the third. */
    UPPER_ROWS = 16,
    LOWER_ROWS = 12,
    OUTPUT_SIDE = 7,
    HALO = SL_BTSBOT1_TAPS - 1,
    INPUT_CHUNKS = SL_BTSBOT1_NARROW / 8,
    INPUT_COLUMNS = 36, /* from four left of the image */
    INPUT_PITCH = INPUT_CHUNKS * INPUT_COLUMNS,
    INPUT_CELLS = (UPPER_ROWS + 2 + HALO) * INPUT_PITCH,
    MIDDLE_COLUMNS = 32, /* from two left of the image */
    MIDDLE_PITCH = SL_BTSBOT1_WIDE / 8 * MIDDLE_COLUMNS,
    MIDDLE_CELLS = (UPPER_ROWS + HALO) * MIDDLE_PITCH + 8, /* unused columns read past the end */
};
static_assert(MIDDLE_CELLS * SL_CELL_BYTES <= SL_CUDA_SHARED_LIMIT, "");
static_assert(INPUT_CELLS <= UPPER_ROWS * MIDDLE_PITCH, "an overlapping input spares the halo");

/* Both are [row][chunk][column]. Where shared memory is short they overlap, and the next input
 * cannot be fetched during the fourth layer. */
typedef struct {
    uint4 *input, *middle;
    bool overlap;
} buffers;

struct stage_weights {
    uint32_t a[SL_BTSBOT1_TAPS][4];
};

SL_DEVICE int first_column(int strip)
{
    return 8 * (threadIdx.x / SL_WARPGROUP_THREADS * STRIPS + strip);
}

/* The lane's first channel; its other is eight on. */
SL_DEVICE int own_channel(void) { return threadIdx.x / 32 % 4 * 16 + threadIdx.x % 32 / 4; }

SL_DEVICE stage_weights load_stage(const sl_btsbot1_weights *weights, int stage)
{
    stage_weights loaded;
#pragma unroll
    for (int tap = 0; tap < SL_BTSBOT1_TAPS; tap++)
        sl_load_operand(loaded.a[tap],
                        &weights->back[stage][tap][threadIdx.x % SL_WARPGROUP_THREADS]);
    return loaded;
}

/* Starts copying what the third layer needs for one band. */
SL_DEVICE void fetch_band(uint4 *input, const sl_btsbot1_pooled *pooled, bool upper)
{
    int top = upper ? -2 : UPPER_ROWS, rows = (upper ? UPPER_ROWS + 2 : LOWER_ROWS) + HALO;
    int lane = threadIdx.x % 32, chunk = threadIdx.x / 32 % INPUT_CHUNKS;
#pragma unroll 1
    for (int i = 0; i < rows; i += WARPS / INPUT_CHUNKS) {
        int row = i + threadIdx.x / 32 / INPUT_CHUNKS, y = top + row;
        bool outside = y < 0 || y >= SL_BTSBOT1_POOLED_SIDE;
        uint4 *line = input + row * INPUT_PITCH + chunk * INPUT_COLUMNS;
        sl_copy_async(sl_shared_address(line + HALO + lane),
                      &pooled->cells[outside ? 0 : y][chunk][lane], outside);
        if (lane < HALO)
            line[lane] = {};
    }
    sl_copy_commit();
}

/* The third (LAYER 2) or fourth (3) layer. `next` holds its first stage, and then the other's. */
template <int LAYER, int N>
SL_DEVICE void convolve(sl_sums<N> (&sums)[STRIPS], const uint4 *source,
                        const sl_btsbot1_weights *weights, stage_weights &next)
{
    constexpr int groups = (LAYER == 2 ? SL_BTSBOT1_NARROW : SL_BTSBOT1_WIDE) / 16;
    constexpr int first_stage = LAYER == 2 ? 0 : SL_BTSBOT1_NARROW_STAGES;
    constexpr uint32_t columns = LAYER == 2 ? INPUT_COLUMNS : MIDDLE_COLUMNS;
    constexpr uint32_t pitch = 2 * groups * columns;
    const float *bias = &weights->bias[LAYER][own_channel()];
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        sl_sums_fill(sums[strip], __ldg(bias), __ldg(bias + 8));
        sl_sums_pin(sums[strip]);
    }
    sl_products_publish();
    __syncthreads();
    uint32_t corner = __shfl_sync(SL_WHOLE_WARP, sl_shared_cell(source + first_column(0)), 0);
    sl_btsbot1_run_stages<SL_BTSBOT1_TAPS * groups>(
        next,
        [&](int stage) {
            return load_stage(weights, first_stage + stage == STAGES ? 0 : first_stage + stage);
        },
        [&](int stage, const stage_weights &a) {
            uint32_t cell = corner + stage * 2 * columns;
#pragma unroll
            for (int tap = 0; tap < SL_BTSBOT1_TAPS; tap++)
#pragma unroll
                for (int strip = 0; strip < STRIPS; strip++)
                    sl_product(sums[strip], a.a[tap], {cell + 8 * strip + tap, columns, pitch});
        });
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
        sl_sums_pin(sums[strip]);
}

template <int N> SL_DEVICE void store_rectified(const sl_sums<N> &sums, int strip, uint4 *rows)
{
    int warp = threadIdx.x / 32 % 4, lane = threadIdx.x % 32;
    bool is_padding = first_column(strip) == 0 && lane % 4 == 0;
    uint4 *cell = rows + lane / 16 * MIDDLE_PITCH + (2 * warp + lane / 8 % 2) * MIDDLE_COLUMNS +
                  first_column(strip) + lane % 8;
#pragma unroll
    for (int row = 0; row < N / 8; row += 2) {
        uint32_t matrices[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const float *two = &sums.at[row + i / 2][2 * (i % 2)];
            matrices[i] = is_padding ? 0 : sl_pack_relu_halves(two[0], two[1]);
        }
        sl_store_matrices<true>(matrices, cell + row * MIDDLE_PITCH);
    }
}

/* Two neighbouring lanes share each square; each writes one of their two channels. */
template <int N> SL_DEVICE void store_pooled(const sl_sums<N> &sums, int strip, float *rows)
{
    int odd = threadIdx.x % 2, x = first_column(strip) / 4 + threadIdx.x % 4 / 2;
#pragma unroll
    for (int y = 0; y < N / 32; y++) {
        float largest[2] = {};
#pragma unroll
        for (int i = 0; i < 16; i++)
            largest[i % 4 / 2] = sl_max(largest[i % 4 / 2], sums.at[4 * y + i / 4][i % 4]);
        float theirs = __shfl_xor_sync(SL_WHOLE_WARP, odd ? largest[0] : largest[1], 1);
        if (x < OUTPUT_SIDE)
            rows[(y * OUTPUT_SIDE + x) * SL_BTSBOT1_WIDE + own_channel() + 8 * odd] =
                sl_max(odd ? largest[1] : largest[0], theirs);
    }
}

/* The band's input is on its way; fetches the other band of `following`, unless that is NULL. */
template <bool UPPER>
SL_DEVICE void run_band(buffers on_chip, const sl_btsbot1_weights *weights, stage_weights &next,
                        float *embedding, const sl_btsbot1_pooled *following)
{
    constexpr int rows = UPPER ? UPPER_ROWS : LOWER_ROWS;
    constexpr int known_rows = UPPER ? 2 : HALO; /* padding, or the upper band's last */
    sl_sums<8 * (rows + HALO - known_rows)> third[STRIPS];
    sl_copy_wait<0>();
    convolve<2>(third, on_chip.input, weights, next);
    __syncthreads();
    if (following && !on_chip.overlap)
        fetch_band(on_chip.input, following, !UPPER);
#pragma unroll
    for (int i = 0; i < known_rows * MIDDLE_PITCH; i += THREADS)
        on_chip.middle[i + threadIdx.x] =
            UPPER ? uint4{} : on_chip.middle[UPPER_ROWS * MIDDLE_PITCH + i + threadIdx.x];
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
        store_rectified(third[strip], strip, on_chip.middle + known_rows * MIDDLE_PITCH);

    sl_sums<8 * rows> fourth[STRIPS];
    convolve<3>(fourth, on_chip.middle, weights, next);
    if (following && on_chip.overlap) {
        __syncthreads();
        fetch_band(on_chip.input, following, !UPPER);
    }
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++)
        store_pooled(fourth[strip], strip,
                     embedding + (UPPER ? 0 : UPPER_ROWS / 4 * OUTPUT_SIDE * SL_BTSBOT1_WIDE));
}

static __global__ void __launch_bounds__(THREADS, 1)
    btsbot1_back(const sl_btsbot1_weights *__restrict__ weights, sl_btsbot1_pooled *pooled,
                 int count, bool overlap)
{
    extern __shared__ uint4 shared[];
    buffers on_chip = {overlap ? shared : shared + MIDDLE_CELLS, shared, overlap};
    stage_weights next = load_stage(weights, 0);
    sl_chain_wait();
    sl_chain_release();
    fetch_band(on_chip.input, pooled + blockIdx.x, true);
    for (int alert = blockIdx.x; alert < count; alert += gridDim.x) {
        float *embedding = (float *)(pooled + alert);
        int later = alert + gridDim.x;
        run_band<true>(on_chip, weights, next, embedding, pooled + alert);
        run_band<false>(on_chip, weights, next, embedding, later < count ? pooled + later : NULL);
    }
}

typedef struct {
    int multiprocessors, shared_bytes;
    bool overlap;
} device_fit;

static cudaError_t fit_to_device(device_fit *fit)
{
    int device, limit;
    SL_CUDA_PASS(cudaGetDevice(&device));
    SL_CUDA_PASS(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
    fit->overlap = limit < (MIDDLE_CELLS + INPUT_CELLS) * SL_CELL_BYTES;
    fit->shared_bytes = (MIDDLE_CELLS + (fit->overlap ? 0 : INPUT_CELLS)) * SL_CELL_BYTES;
    return cudaDeviceGetAttribute(&fit->multiprocessors, cudaDevAttrMultiProcessorCount, device);
}

cudaError_t sl_btsbot1_back_configure(void)
{
    device_fit fit;
    SL_CUDA_PASS(fit_to_device(&fit));
    return cudaFuncSetAttribute(btsbot1_back, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                fit.shared_bytes);
}

cudaError_t sl_btsbot1_back_launch(const sl_btsbot1_weights *weights, sl_btsbot1_pooled *pooled,
                                   int count, cudaStream_t stream)
{
    device_fit fit;
    SL_CUDA_PASS(fit_to_device(&fit));
    return sl_chain_launch(btsbot1_back, SL_MIN(count, fit.multiprocessors), THREADS,
                           fit.shared_bytes, stream, weights, pooled, count, fit.overlap);
}
