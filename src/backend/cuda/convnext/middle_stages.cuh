/* The 7x7 and 3x3 stages, each from its downsample to the norm before the next one.
 *
 * A team has as many threads as the stage has channels, and as many alerts as fit 64 rows. At 7x7
 * that is one warpgroup and one alert, and three teams share a stream of weights. At 3x3 it is two
 * warpgroups with the same seven alerts, each taking half of every sum. */
#pragma once

#include "backend/cuda/convnext/rows.cuh"

namespace convnext::middle_stage
{

template <int STAGE> struct shape {
    static constexpr int CHANNELS = stage_channels(STAGE), GROUPS = CHANNELS / 8;
    static constexpr int SIDE = stage_side(STAGE), PIXELS = SIDE * SIDE;
    static constexpr int PARTS = stage_parts(STAGE), TEAMS = STAGE == 1 ? 3 : 1;
    static constexpr int TEAM_ALERTS = GROUP_ROWS / PIXELS, ROWS = TEAM_ALERTS * PIXELS;
    static constexpr int ALERTS = TEAMS * TEAM_ALERTS, THREADS = TEAMS * CHANNELS;
    static_assert(CHANNELS == PARTS * GROUP_THREADS);

    /* A team's shared memory: float16 [row][PITCH] for the depthwise convolution, then biases. */
    static constexpr int PITCH = CHANNELS + 8;
    static constexpr int BIASES_AT = ROWS * PITCH * 2;
    static constexpr int TEAM_BYTES = (BIASES_AT + block_biases(STAGE) * 4 + 127) / 128 * 128;

    using stream = weight_stream<16384, STAGE == 1 ? 8 : 5, STAGE == 1 ? 4 : 3>;

    static constexpr int shared_bytes(bool hopper)
    {
        return TEAMS * TEAM_BYTES + PARTS * stream::ring_bytes(hopper);
    }
};

struct arguments {
    stage_view stage;
    const half *entering; /* [alert][pixel][2x2 patch of the stage before] */
    half *patches;
    int count;
};

/* Where a thread stands. */
struct place {
    char *shared; /* its team's */
    int team, part;
    int first_row; /* of its warp */

    __device__ int row(int which) const { return first_row + which * 8 + threadIdx.x % 32 / 4; }
};

template <class S> SL_DEVICE void sync_team(const place &me)
{
    sync_threads(1 + S::PARTS + me.team, S::CHANNELS);
}

template <class S> SL_DEVICE uint32_t *own_pairs(const place &me, int row)
{
    return (uint32_t *)me.shared + me.row(row) * (S::PITCH / 2) + threadIdx.x % 4;
}

template <class S> SL_DEVICE void share_rows(const float (&x)[S::GROUPS][4], const place &me)
{
#pragma unroll
    for (int row = 0; row < 2; row++)
        if (me.row(row) < S::ROWS)
#pragma unroll
            for (int group = 0; group < S::GROUPS; group++)
                own_pairs<S>(me, row)[group * 4] =
                    sl_pack_halves(x[group][row * 2], x[group][row * 2 + 1]);
}

/* Leaves the whole sum, with its bias, in the first part, and zeros in the second. A branch around
 * the zeros would make ptxas run every wgmma alone. */
template <class S>
SL_DEVICE void merge_parts(float (&x)[S::GROUPS][4], const float *bias, const place &me)
{
    if (me.part == 1)
        share_rows<S>(x, me);
    add_bias(x, bias);
    if (S::PARTS == 1)
        return;
    sync_team<S>(me);
    float keep = me.part == 0;
#pragma unroll
    for (int row = 0; row < 2; row++)
#pragma unroll
        for (int group = 0; group < S::GROUPS; group++) {
            bool adds = me.part == 0 && me.row(row) < S::ROWS;
            float2 pair = unpack_pair(adds ? own_pairs<S>(me, row)[group * 4] : 0);
            x[group][row * 2] = x[group][row * 2] * keep + pair.x;
            x[group][row * 2 + 1] = x[group][row * 2 + 1] * keep + pair.y;
        }
}

/* One thread convolves one channel of one alert in place, in float32. It finishes a band of rows
 * at a time and keeps them rounded, since registers would not hold all the sums. */
template <class S> SL_DEVICE void convolve_channel(half *pixels, const float (&taps)[BIAS_TAP + 1])
{
    constexpr int SIDE = S::SIDE, REACH = TAPS_SIDE / 2, BAND = 4;
    half2 done[(S::PIXELS + 1) / 2];
#pragma unroll
    for (int top = 0; top < SIDE; top += BAND) {
        float sums[BAND * SIDE];
#pragma unroll
        for (int i = 0; i < BAND * SIDE; i++)
            sums[i] = taps[BIAS_TAP];
#pragma unroll
        for (int from = max(top - REACH, 0) * SIDE; from < S::PIXELS; from++) {
            float value = __half2float(pixels[from * S::PITCH]);
#pragma unroll
            for (int i = 0; i < BAND * SIDE; i++) {
                int dy = from / SIDE - (top + i / SIDE), dx = from % SIDE - i % SIDE;
                if (dy >= -REACH && dy <= REACH && dx >= -REACH && dx <= REACH)
                    sums[i] += value * taps[(dy + REACH) * TAPS_SIDE + dx + REACH];
            }
        }
#pragma unroll
        for (int i = 0; i < BAND * SIDE; i += 2)
            if (top * SIDE + i < S::PIXELS)
                done[(top * SIDE + i) / 2] = __floats2half2_rn(sums[i], sums[i + 1]);
        asm volatile("" ::: "memory"); /* the next band loads its pixels again */
    }
#pragma unroll
    for (int i = 0; i < S::PIXELS; i++)
        pixels[i * S::PITCH] = i % 2 ? done[i / 2].y : done[i / 2].x;
}

template <int STAGE, class S = shape<STAGE>>
SL_DEVICE void run_block(float (&x)[S::GROUPS][4], const stage_view &stage, int block,
                         const place &me, typename S::stream &weights)
{
    constexpr int HIDDEN = EXPANSION * S::CHANNELS;
    int channel = threadIdx.x % S::CHANNELS, lane = threadIdx.x % 32;
    float taps[BIAS_TAP + 1], bias[EXPANSION + 1];
#pragma unroll
    for (int i = 0; i <= BIAS_TAP; i++)
        taps[i] = stage.taps[block * block_taps(STAGE) + i * S::CHANNELS + channel];
#pragma unroll
    for (int i = 0; i <= EXPANSION; i++)
        bias[i] = stage.biases[block * block_biases(STAGE) + i * S::CHANNELS + channel];
    if (me.part == 0)
        share_rows<S>(x, me);
    sync_team<S>(me);

    float *biases = (float *)(me.shared + S::BIASES_AT);
    half *rows = (half *)me.shared;
#pragma unroll
    for (int i = 0; i <= EXPANSION; i++)
        biases[i * S::CHANNELS + channel] = bias[i];
#pragma unroll 1
    for (int alert = 0; alert < S::TEAM_ALERTS; alert++)
        convolve_channel<S>(rows + alert * S::PIXELS * S::PITCH + channel, taps);
    sync_team<S>(me);

    uint32_t convolved[S::GROUPS / 2][4];
    const half *own = rows + min(me.first_row + lane % 16, S::ROWS - 1) * S::PITCH + lane / 16 * 8;
#pragma unroll
    for (int step = 0; step < S::GROUPS / 2; step++)
        sl_load_matrices(convolved[step], sl_shared_address(own + step * 16));
    if (S::PARTS > 1)
        sync_team<S>(me); /* the second part will write over these rows */
    add_mlp(x, convolved, stage.norms[block], biases + me.part * (HIDDEN / S::PARTS),
            HIDDEN / S::PARTS, weights);
    merge_parts<S>(x, biases + HIDDEN, me);
}

template <int STAGE>
static __global__ void __launch_bounds__(shape<STAGE>::THREADS, 1)
    kernel(const __grid_constant__ arguments a)
{
    using S = shape<STAGE>;
    using stream = typename S::stream;
    extern __shared__ __align__(128) char shared[];
    int warp = __shfl_sync(SL_WHOLE_WARP, threadIdx.x / 32, 0);
    int team = S::TEAMS > 1 ? warp / 4 : 0, part = S::PARTS > 1 ? warp / 4 : 0;
    place me = {shared + team * S::TEAM_BYTES, team, part, warp % 4 * 16};
    int first_alert = blockIdx.x * S::ALERTS + team * S::TEAM_ALERTS;
    if (first_alert >= a.count)
        return;
    int rows = min(a.count - first_alert, S::TEAM_ALERTS) * S::PIXELS;
    int teams = S::TEAMS > 1 ? min(a.count - (int)blockIdx.x * S::ALERTS, S::TEAMS) : 1;

    unsigned tiles = stage_weights(STAGE, a.stage.blocks) * 2 / stream::TILE_BYTES / S::PARTS;
    stream weights = {shared + S::TEAMS * S::TEAM_BYTES + part * stream::ring_bytes(HOPPER),
                      a.stage.tiles + part * tiles * stream::TILE_BYTES,
                      tiles,
                      tiles,
                      teams * GROUP_THREADS,
                      1 + part};
    start(weights);
    follow_previous_kernel();

    constexpr int INPUTS = entry_inputs(STAGE) / S::PARTS;
    uint32_t patches[INPUTS / 16][4];
#pragma unroll
    for (int row = 0; row < 2; row++) {
        size_t patch = (size_t)first_alert * S::PIXELS + min(me.row(row), rows - 1);
        load_row(patches, a.entering + (patch * S::PARTS + part) * INPUTS, row);
    }
    float x[S::GROUPS][4] = {};
    multiply<INPUTS / 16, false>(x, patches, weights);
    merge_parts<S>(x, a.stage.entry_bias, me);

    for (int block = 0; block < a.stage.blocks; block++)
        run_block<STAGE>(x, a.stage, block, me, weights);
    if (part > 0)
        return;
    normalise(x, a.stage.norms[a.stage.blocks]);
#pragma unroll
    for (int row = 0; row < 2; row++) {
        int at = me.row(row);
        if (at < rows)
            store_in_patch<STAGE>(a.patches, first_alert + at / S::PIXELS, at % S::PIXELS / S::SIDE,
                                  at % S::SIDE, x, row);
    }
}

} // namespace convnext::middle_stage
