/* The 7x7 and 3x3 stages, each from its downsample to the norm before the next one.
 *
 * A team has as many threads as the stage has channels, and as many alerts as fit 64 rows. At 7x7
 * that is one warpgroup and one alert, and three teams share a stream of weights. At 3x3 it is two
 * warpgroups with the same seven alerts, each taking half of every sum: the residual is what the
 * two hold together. It is held without its biases, whose running total is added where it is read.
 */
#pragma once

#include "backend/cuda/convnext/rows.cuh"

namespace convnext::middle_stage
{

template <int STAGE> struct shape {
    static constexpr int CHANNELS = stage_channels(STAGE), GROUPS = CHANNELS / 8;
    static constexpr int SIDE = stage_side(STAGE), PIXELS = SIDE * SIDE;
    static constexpr int PARTS = stage_parts(STAGE), TEAMS = STAGE == 1 ? 3 : 1;
    static constexpr int TEAM_ALERTS = GROUP_ROWS / PIXELS;
    static constexpr int ALERTS = TEAMS * TEAM_ALERTS, THREADS = TEAMS * CHANNELS;
    static_assert(CHANNELS == PARTS * GROUP_THREADS);

    /* A team's shared memory: float16 [row][PITCH] for the depthwise convolution, then biases. */
    static constexpr int PITCH = CHANNELS + 8;
    static constexpr int BIASES_AT = GROUP_ROWS * PITCH * 2;
    static constexpr int TEAM_BYTES = (BIASES_AT + EXPANSION * CHANNELS * 4 + 127) / 128 * 128;

    using stream = weight_stream<16384, STAGE == 1 ? 8 : 5, 3>;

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
    int alerts;    /* of its team */

    __device__ int row(int which) const { return first_row + which * 8 + threadIdx.x % 32 / 4; }
};

template <class S> SL_DEVICE void sync_team(const place &me)
{
    sync_threads(1 + S::PARTS + me.team, S::CHANNELS);
}

/* The address that this thread gives for its warp's first 16 channels. */
template <class S> SL_DEVICE half *own_matrices(const place &me)
{
    int lane = threadIdx.x % 32;
    return (half *)me.shared + (me.first_row + lane % 16) * S::PITCH + lane / 16 * 8;
}

template <class S>
SL_DEVICE void add_step(float (&x)[S::GROUPS][4], int step, const uint32_t (&pairs)[4], float sign)
{
#pragma unroll
    for (int i = 0; i < 4; i++) {
        float2 pair = unpack_pair(pairs[i]);
        x[2 * step + i / 2][i % 2 * 2] += sign * pair.x;
        x[2 * step + i / 2][i % 2 * 2 + 1] += sign * pair.y;
    }
}

/* Moves the second part's share of the residual to the first, through shared memory. The second
 * keeps what float16 cannot carry, so their total loses nothing. */
template <class S> SL_DEVICE void gather(float (&x)[S::GROUPS][4], const place &me)
{
    uint32_t moved[4];
    if (me.part == 1)
#pragma unroll
        for (int step = 0; step < S::GROUPS / 2; step++) {
            round_step(moved, x, step);
            sl_store_matrices<false>(moved, own_matrices<S>(me) + step * 16);
            add_step<S>(x, step, moved, -1);
        }
    sync_team<S>(me);
    if (me.part == 0)
#pragma unroll
        for (int step = 0; step < S::GROUPS / 2; step++) {
            sl_load_matrices(moved, sl_shared_address(own_matrices<S>(me) + step * 16));
            add_step<S>(x, step, moved, 1);
        }
    __syncwarp();
}

/* Leaves the residual in shared memory. */
template <class S> SL_DEVICE void share_rows(float (&x)[S::GROUPS][4], const place &me)
{
    if (S::PARTS > 1)
        gather<S>(x, me);
    if (me.part == 0)
#pragma unroll
        for (int step = 0; step < S::GROUPS / 2; step++) {
            uint32_t rounded[4];
            round_step(rounded, x, step);
            sl_store_matrices<false>(rounded, own_matrices<S>(me) + step * 16);
        }
    sync_team<S>(me);
}

/* One thread convolves one channel of one alert in place, in float32, adding `offset` to its
 * pixels. It finishes a band of rows at a time and keeps them rounded, since registers would not
 * hold all the sums. */
template <class S>
SL_DEVICE void convolve_channel(half *pixels, float offset, const float (&taps)[BIAS_TAP + 1])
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
            float value = __half2float(pixels[from * S::PITCH]) + offset;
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
    int channel = threadIdx.x % S::CHANNELS;
    float taps[BIAS_TAP + 1], bias[EXPANSION + 1];
#pragma unroll
    for (int i = 0; i <= BIAS_TAP; i++)
        taps[i] = stage.taps[block * block_taps(STAGE) + i * S::CHANNELS + channel];
#pragma unroll
    for (int i = 0; i <= EXPANSION; i++)
        bias[i] = stage.biases[block * block_biases(STAGE) + i * S::CHANNELS + channel];
    share_rows<S>(x, me);

    float *biases = (float *)(me.shared + S::BIASES_AT);
    half *rows = (half *)me.shared;
#pragma unroll
    for (int i = 0; i < EXPANSION; i++)
        biases[i * S::CHANNELS + channel] = bias[i];
#pragma unroll 1
    for (int alert = 0; alert < (S::TEAM_ALERTS > 1 ? me.alerts : 1); alert++)
        convolve_channel<S>(rows + alert * S::PIXELS * S::PITCH + channel, bias[EXPANSION], taps);
    sync_team<S>(me);

    operand<S::GROUPS / 2> convolved;
#pragma unroll
    for (int step = 0; step < S::GROUPS / 2; step++)
        sl_load_matrices(convolved.high[step], sl_shared_address(own_matrices<S>(me) + step * 16));
    if (S::PARTS > 1)
        sync_team<S>(me); /* the second part will write over these rows */
    add_mlp(x, convolved, stage.norms[block], biases + me.part * (HIDDEN / S::PARTS),
            HIDDEN / S::PARTS, weights);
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
    int first_alert = blockIdx.x * S::ALERTS + team * S::TEAM_ALERTS;
    if (first_alert >= a.count)
        return;
    place me = {shared + team * S::TEAM_BYTES, team, part, warp % 4 * 16,
                min(a.count - first_alert, S::TEAM_ALERTS)};
    int rows = me.alerts * S::PIXELS;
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
    float x[S::GROUPS][4] = {};
#pragma unroll
    for (int first = 0; first < INPUTS; first += SLICE) {
        operand<SLICE / 16> slice;
#pragma unroll
        for (int row = 0; row < 2; row++) {
            size_t patch = (size_t)first_alert * S::PIXELS + min(me.row(row), rows - 1);
            const half *from = a.entering + patch * 2 * entry_inputs(STAGE);
            load_from_patch<STAGE>(slice, from + part * INPUTS + first, row);
        }
        multiply<2, 2>(x, slice, weights);
    }

    for (int block = 0; block < a.stage.blocks; block++)
        run_block<STAGE>(x, a.stage, block, me, weights);
    if (S::PARTS > 1) {
        gather<S>(x, me);
        if (part > 0)
            return;
    }
    add_bias(x, a.stage.stage_bias);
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
