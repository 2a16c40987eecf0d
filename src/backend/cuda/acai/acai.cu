/* ACAI's whole trunk in one kernel: a block of four warps for each alert and model.
 *
 * A warp walks down its share of the image two rows at a time. The 16 rows of an sl_mma are those
 * two image rows in each of eight strips of columns, one strip for each group of lanes. A lane thus
 * holds whole neighbourhoods of a few channels, and goes from a 1x1 layer through the next 3x3
 * depthwise one to the next 1x1 without leaving its registers. Strips are an odd number of columns
 * wide, so odd groups run mirrored: every lane then pools its last column with lane ^ 4's. */
#include "backend/cuda/acai/lane.cuh"
#include "backend/cuda/chain.cuh"

enum {
    WARPS = 4,
    THREADS = 32 * WARPS,
    /* Only the pixels that reach the score are computed: 60, 58, 56, 28, 26, 24 and 12 a side. */
    STEM_SIDE = 58,
    POOLED_SIDE = 28,
    WIDE_STRIP = 7,   /* columns of the second layer's output for a group */
    NARROW_STRIP = 3, /* and of the fourth's */
    WIDE_STEPS = 7,   /* pairs of rows of the second layer's output for a warp */
    NARROW_STEPS = 3,
    POOLED_PITCH = 30, /* spreads members over the banks */
};

/* Four channels for each member and column. The third depthwise layer replaces each two rows by
 * the high and the low parts of its output. */
typedef uint4 pooled_row[4][POOLED_PITCH];

/* The first depthwise layer's output for two rows; a word is one value's high and low parts. */
typedef uint2 stem_rows[SL_STAMP_COUNT][STEM_SIDE];

/* A warp's stem rows lie at the end of its pooled rows, and are read before those reach them. */
enum {
    WARP_BYTES = WIDE_STEPS * sizeof(pooled_row),
    STEM_OFFSET = WARP_BYTES - (WIDE_STEPS + 1) * sizeof(stem_rows),
    SHARED_BYTES = WARPS * WARP_BYTES + WARPS * (SL_ACAI_EMBEDDING * sizeof(float) + sizeof(uint2)),
};
static_assert(sizeof(pooled_row) >= sizeof(stem_rows) && STEM_OFFSET % sizeof(uint4) == 0, "");

typedef struct {
    const sl_acai_weights *weights[SL_MAX_MODELS];
    const float *images;
    float *embeddings; /* [alert][model][SL_ACAI_EMBEDDING] */
    int model_count;
} trunk_arguments;

/* The image column of the i-th that this lane reads, for a strip of `width` outputs. */
SL_DEVICE int strip_column(int width, int i)
{
    return lane_index() / 4 * width + (is_mirrored() ? width + 1 - i : i);
}

SL_DEVICE uint32_t both_parts(float x) { return sl_pack_halves(high_part(x), x - high_part(x)); }

/* The first depthwise layer, from `image`'s first row on. A lane takes two columns. */
SL_DEVICE void run_stem(const sl_acai_weights *weights, const float *image, stem_rows *stem)
{
    int x = 2 * lane_index();
    if (x >= STEM_SIDE)
        return;
#pragma unroll 1
    for (int channel = 0; channel < SL_STAMP_COUNT; channel++) {
        float taps[SL_ACAI_TAPS], begun[4] = {};
#pragma unroll
        for (int tap = 0; tap < SL_ACAI_TAPS; tap++)
            taps[tap] = __ldg(&weights->depthwise1[channel][tap]);
        const float2 *pixels = (const float2 *)(image + channel * SL_STAMP_FLOATS + x);
#pragma unroll
        for (int step = 0; step < WIDE_STEPS + 2; step++) {
            const float2 *upper = pixels + step * SL_STAMP_STRIDE;
            const float2 *lower = upper + SL_STAMP_STRIDE / 2;
            float2 a = __ldg(upper), b = __ldg(upper + 1), c = __ldg(lower), d = __ldg(lower + 1);
            float out[4];
            filter_rows(taps, {a.x, a.y, b.x}, {c.x, c.y, d.x}, begun[0], begun[1], out[0], out[1]);
            filter_rows(taps, {a.y, b.x, b.y}, {c.y, d.x, d.y}, begun[2], begun[3], out[2], out[3]);
            if (step > 0)
                *(uint4 *)&stem[step - 1][channel][x] = {both_parts(out[0]), both_parts(out[1]),
                                                         both_parts(out[2]), both_parts(out[3])};
        }
    }
}

struct wide_state {
    uint2 first[2]; /* b0 and b1 */
    mixer<1> second[2];
    filters depthwise[2];
    patch begun[2][WIDE_STRIP];
};

/* Two rows from the first 1x1 layer to the first pool. A warp's first two complete no output. */
template <bool COMPLETES>
SL_DEVICE void wide_step(wide_state &state, const uint2 *inputs, int direction, pooled_row &pooled)
{
    enum { WIDTH = WIDE_STRIP + 2, FIRST_STORE = 3 };
    patch mixed[2][WIDTH], out[2][WIDE_STRIP];
    uint2 rows[WIDTH];
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        if (i <= FIRST_STORE)
            rows[i] = inputs[i * direction];
#pragma unroll
        for (int tile = 0; tile < 2; tile++) {
            mixed[tile][i] = {};
            sl_mma(mixed[tile][i].at, {rows[i].x, rows[i].y, rows[i].x, rows[i].y},
                   state.first[tile].x, state.first[tile].y);
            rectify(mixed[tile][i]);
        }
        int x = i - 2;
        if (x < 0)
            continue;
        split_column filtered;
#pragma unroll
        for (int tile = 0; tile < 2; tile++) {
            split(filter_patch(state.depthwise[tile], &mixed[tile][x], state.begun[tile][x]), tile,
                  filtered);
        }
        if (i == FIRST_STORE) { /* which may land on these stem rows */
#pragma unroll
            for (int later = i + 1; later < WIDTH; later++)
                rows[later] = inputs[later * direction];
            __syncwarp();
        }
        if (!COMPLETES)
            continue;
        out[0][x] = mix(&filtered, state.second[0]);
        out[1][x] = mix(&filtered, state.second[1]);
        bool last = x == WIDE_STRIP - 1;
        if (x % 2 == 0 && !last)
            continue;
        float largest[4];
#pragma unroll
        for (int c = 0; c < 4; c++)
            largest[c] = last ? pool_across(out[c / 2][x], c % 2)
                              : pool(out[c / 2][x - 1], out[c / 2][x], c % 2);
        int pooled_x =
            lane_index() / 8 * WIDE_STRIP + (is_mirrored() ? WIDE_STRIP - 1 - x / 2 : x / 2);
        if (!last || !is_mirrored())
            *(float4 *)&pooled[member_index()][pooled_x] = {largest[0], largest[1], largest[2],
                                                            largest[3]};
    }
}

/* Member i reads stamp i, and the fourth member reads `bias_input` throughout. */
SL_DEVICE void run_wide_layers(const sl_acai_weights *weights, const stem_rows *stem,
                               const uint2 *bias_input, pooled_row *pooled)
{
    wide_state state = {};
#pragma unroll
    for (int tile = 0; tile < 2; tile++) {
        state.first[tile] = *(const uint2 *)weights->pointwise1[tile][lane_index()];
        state.second[tile] = load_mixer(&weights->pointwise2[tile]);
        state.depthwise[tile] =
            load_filters(&weights->depthwise2[tile], member_index(), is_mirrored());
    }
    bool is_stamp = member_index() < SL_STAMP_COUNT;
    const uint2 *inputs =
        is_stamp ? &stem[0][member_index()][strip_column(WIDE_STRIP, 0)] : bias_input;
    int direction = !is_stamp ? 0 : is_mirrored() ? -1 : 1;
    int stride = is_stamp ? sizeof(stem_rows) / sizeof(uint2) : 0;

    wide_step<false>(state, inputs, direction, pooled[0]);
#pragma unroll 1
    for (int step = 1; step < WIDE_STEPS; step++)
        wide_step<true>(state, inputs + step * stride, direction, pooled[step - 1]);
    /* Out of the loop, the compiler drops the outputs that the last step begins. */
    wide_step<true>(state, inputs + WIDE_STEPS * stride, direction, pooled[WIDE_STEPS - 1]);
}

/* The third depthwise layer, in place. A warp takes one member's channels, a lane one column. */
SL_DEVICE void run_third_depthwise(const sl_acai_weights *weights, pooled_row *pooled)
{
    int member = threadIdx.x / 32, x = min(lane_index(), POOLED_SIDE - 3);
    filters depthwise[2] = {load_filters(&weights->depthwise3[0], member, false),
                            load_filters(&weights->depthwise3[1], member, false)};
    patch begun[2] = {};
#pragma unroll 2
    for (int row = 0; row < POOLED_SIDE; row += 2) {
        patch inputs[2][3];
#pragma unroll
        for (int i = 0; i < 3; i++) {
            float4 upper = *(const float4 *)&pooled[row][member][x + i];
            float4 lower = *(const float4 *)&pooled[row + 1][member][x + i];
            inputs[0][i] = {{upper.x, upper.y, lower.x, lower.y}};
            inputs[1][i] = {{upper.z, upper.w, lower.z, lower.w}};
        }
        __syncwarp();
        split_column out;
        split(filter_patch(depthwise[0], inputs[0], begun[0]), 0, out);
        split(filter_patch(depthwise[1], inputs[1], begun[1]), 1, out);
        if (row > 0 && x == lane_index()) {
            pooled[row - 2][member][x] = {out.high[0], out.high[1], out.high[2], out.high[3]};
            pooled[row - 1][member][x] = {out.low[0], out.low[1], out.low[2], out.low[3]};
        }
    }
}

struct narrow_state {
    patch begun[4][NARROW_STRIP];
    float totals[4][2]; /* of pooled values */
};

/* Two rows from the third 1x1 layer to the second pool. The weights of 32 channels would fill the
 * registers, so they are read for one tile at a time. */
template <bool COMPLETES>
SL_DEVICE void narrow_step(narrow_state &state, const sl_acai_weights *weights,
                           const pooled_row *parts)
{
    split_column filtered[NARROW_STRIP][2];
#pragma unroll
    for (int tile = 0; tile < 4; tile++) {
        __syncwarp(); /* keeps the compiler from holding what it has read before */
        mixer<1> third = load_mixer(&weights->pointwise3[tile]);
        filters depthwise = load_filters(&weights->depthwise4[tile], member_index(), is_mirrored());
        patch mixed[NARROW_STRIP + 2];
#pragma unroll
        for (int i = 0; i < NARROW_STRIP + 2; i++) {
            int x = strip_column(NARROW_STRIP, i);
            uint4 high = parts[0][member_index()][x], low = parts[1][member_index()][x];
            split_column input = {{high.x, high.y, high.z, high.w}, {low.x, low.y, low.z, low.w}};
            mixed[i] = mix(&input, third);
            rectify(mixed[i]);
        }
#pragma unroll
        for (int x = 0; x < NARROW_STRIP; x++)
            split(filter_patch(depthwise, &mixed[x], state.begun[tile][x]), tile % 2,
                  filtered[x][tile / 2]);
    }
    if constexpr (COMPLETES) {
#pragma unroll
        for (int tile = 0; tile < 4; tile++) {
            mixer<2> fourth = load_mixer(&weights->pointwise4[tile]);
            patch out[NARROW_STRIP];
#pragma unroll
            for (int x = 0; x < NARROW_STRIP; x++)
                out[x] = mix(filtered[x], fourth);
#pragma unroll
            for (int c = 0; c < 2; c++) /* two lanes each add half of the pool that they share */
                state.totals[tile][c] +=
                    fmaf(0.5f, pool_across(out[2], c), pool(out[0], out[1], c));
        }
    }
}

/* Leaves the sum over this warp's pooled pixels in `totals`. */
SL_DEVICE void run_narrow_layers(const sl_acai_weights *weights, const pooled_row *parts,
                                 float totals[SL_ACAI_EMBEDDING])
{
    narrow_state state = {};
    narrow_step<false>(state, weights, parts);
#pragma unroll 1
    for (int step = 1; step < NARROW_STEPS; step++)
        narrow_step<true>(state, weights, parts + 2 * step);
    narrow_step<true>(state, weights, parts + 2 * NARROW_STEPS);
#pragma unroll
    for (int i = 0; i < 8; i++) {
        float total = state.totals[i / 2][i % 2];
#pragma unroll
        for (int distance = 4; distance < 32; distance *= 2)
            total += __shfl_xor_sync(SL_WHOLE_WARP, total, distance);
        if (lane_index() < 4)
            totals[i / 2 * 8 + 2 * member_index() + i % 2] = total;
    }
}

static __global__ void __launch_bounds__(THREADS, 3)
    acai_trunk(const __grid_constant__ trunk_arguments arguments)
{
    extern __shared__ uint4 shared[];
    sl_chain_release();
    pooled_row *pooled = (pooled_row *)shared;
    float *totals = (float *)(pooled + POOLED_SIDE);
    int warp = threadIdx.x / 32;
    const sl_acai_weights *weights = arguments.weights[blockIdx.x % arguments.model_count];
    const float *image =
        arguments.images + (size_t)(blockIdx.x / arguments.model_count) * SL_IMAGE_FLOATS;

    pooled_row *own_rows = pooled + warp * WIDE_STEPS;
    stem_rows *stem = (stem_rows *)((char *)own_rows + STEM_OFFSET);
    run_stem(weights, image + warp * 2 * WIDE_STEPS * SL_STAMP_STRIDE, stem);
    uint2 *bias_input = (uint2 *)(totals + WARPS * SL_ACAI_EMBEDDING) + warp;
    if (lane_index() == 0)
        *bias_input = {both_parts(SL_ACAI_BIAS_INPUT), both_parts(SL_ACAI_BIAS_INPUT)};
    __syncwarp();
    run_wide_layers(weights, stem, bias_input, own_rows);
    __syncthreads();
    run_third_depthwise(weights, pooled);
    __syncthreads();
    run_narrow_layers(weights, pooled + warp * 2 * NARROW_STEPS, totals + warp * SL_ACAI_EMBEDDING);
    __syncthreads();
    if (threadIdx.x < SL_ACAI_EMBEDDING) {
        float total = 0;
        for (int i = 0; i < WARPS; i++)
            total += totals[i * SL_ACAI_EMBEDDING + threadIdx.x];
        arguments.embeddings[(size_t)blockIdx.x * SL_ACAI_EMBEDDING + threadIdx.x] =
            total * weights->embedding_scale;
    }
}

static bool covers(const sl_network *network, starling_error *why)
{
    static const int widths[4] = {16, 16, 32, SL_ACAI_EMBEDDING};
    return sl_widths_are(network->acai.pointwise, widths, why) &&
           sl_head_covers(network, SL_HEAD_EMBEDDING, why);
}

static size_t weight_bytes(const sl_network *network)
{
    return sl_head_weight_bytes(network, SL_HEAD_EMBEDDING) + sizeof(sl_acai_weights);
}

static void pack(const sl_network *network, void *host_weights)
{
    sl_head_pack(network, SL_HEAD_EMBEDDING, host_weights);
    char *trunk = (char *)host_weights + sl_head_weight_bytes(network, SL_HEAD_EMBEDDING);
    sl_acai_pack(&network->acai, (sl_acai_weights *)trunk);
}

static size_t scratch_bytes(const sl_network *, int batch_size)
{
    return (size_t)batch_size * SL_ACAI_EMBEDDING * sizeof(float);
}

static cudaError_t configure(void)
{
    SL_CUDA_PASS(sl_head_configure());
    return cudaFuncSetAttribute(acai_trunk, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                SHARED_BYTES);
}

static cudaError_t launch(const sl_classifier_launch *work, cudaStream_t stream)
{
    trunk_arguments arguments = {{}, work->images, (float *)work->scratch, work->model_count};
    for (int model = 0; model < work->model_count; model++)
        arguments.weights[model] =
            (const sl_acai_weights *)((const char *)work->weights[model] +
                                      sl_head_weight_bytes(work->networks[model],
                                                           SL_HEAD_EMBEDDING));
    acai_trunk<<<work->count * work->model_count, THREADS, SHARED_BYTES, stream>>>(arguments);
    SL_CUDA_PASS(cudaGetLastError());
    return sl_head_launch(work, SL_HEAD_EMBEDDING, arguments.embeddings, SL_ACAI_EMBEDDING,
                          (size_t)work->model_count * SL_ACAI_EMBEDDING, stream);
}

const sl_classifier_kernels sl_acai_kernels = {covers,        weight_bytes, pack,
                                               scratch_bytes, configure,    launch};
