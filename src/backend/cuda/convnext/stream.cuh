/* Multiplies rows held in registers by weights that stream through a ring in shared memory.
 *
 * Each warp holds 16 rows as mma fragments, which is also how wgmma takes them, so this is the
 * only place where Hopper's path differs from that of other GPUs. */
#pragma once

#include "backend/cuda/convnext/instructions.cuh"
#include "backend/cuda/convnext/layout.cuh"

namespace convnext
{

constexpr int GROUP_THREADS = SL_WARPGROUP_THREADS, GROUP_ROWS = 64; /* of a warpgroup */
constexpr int PIECE_BYTES = 8192; /* of a tile, copied at a time before Hopper */

/* A product's inputs, 16 to a step. `low` is touched only if the product splits its rows. */
template <int STEPS> struct operand {
    uint32_t high[STEPS][4], low[STEPS][4];
};

/* Hopper keeps these behind the tiles. */
struct slot_state {
    uint64_t arrival;
    unsigned readers_done;
};

/* Hopper's ring holds SLOTS tiles, that of other GPUs PIECES pieces. */
template <int TILE_BYTES_, int SLOTS_, int PIECES_> struct weight_stream {
    static constexpr int TILE_BYTES = TILE_BYTES_, SLOTS = SLOTS_, PIECES = PIECES_;

    char *ring;
    const char *tiles;
    unsigned length;    /* in tiles; after the last comes the first again */
    unsigned total;     /* tiles that will be read */
    int threads;        /* that read each tile: whole warpgroups, starting at a multiple of this */
    int barrier;        /* a number that only these threads use */
    unsigned next;      /* tile or piece */
    unsigned slot, lap; /* Hopper: where the next tile lies, and the parity of its arrival */

    __host__ __device__ static constexpr int ring_bytes(bool hopper)
    {
        return hopper ? SLOTS * TILE_BYTES + sl_round_up(SLOTS * sizeof(slot_state), 128)
                      : PIECES * PIECE_BYTES;
    }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

constexpr bool HOPPER = true;

template <class stream> SL_DEVICE slot_state *state_of(const stream &s, unsigned slot)
{
    return (slot_state *)(s.ring + stream::SLOTS * stream::TILE_BYTES) + slot;
}

template <class stream> SL_DEVICE void fetch(const stream &s, unsigned tile, unsigned slot)
{
    bulk_copy(s.ring + slot * stream::TILE_BYTES,
              s.tiles + (s.total == s.length ? tile : tile % s.length) * stream::TILE_BYTES,
              stream::TILE_BYTES, &state_of(s, slot)->arrival);
}

template <class stream> SL_DEVICE void start(stream &s)
{
    if (s.length <= stream::SLOTS)
        s.total = s.length; /* they all fit, and stay */
    unsigned slot = threadIdx.x % s.threads;
    bool fills = slot < stream::SLOTS && slot < s.total;
    if (fills) {
        state_of(s, slot)->readers_done = 0;
        arrival_init(&state_of(s, slot)->arrival);
    }
    sync_threads(s.barrier, s.threads);
    if (fills)
        fetch(s, slot, slot);
    __syncwarp();
}

/* Runs while the tensor cores work on a tile: hands back the one before, and awaits the one after.
 * The last warp to hand a slot back refills it, so no warp has to be set aside for copying. */
template <class stream> SL_DEVICE void advance(stream &s)
{
    if (s.next > 0 && s.next - 1 + stream::SLOTS < s.total) {
        unsigned slot = (s.slot ? s.slot : stream::SLOTS) - 1, last = s.threads / 32 - 1;
        if (threadIdx.x % 32 == 0 && atomicInc(&state_of(s, slot)->readers_done, last) == last)
            fetch(s, s.next - 1 + stream::SLOTS, slot);
        __syncwarp();
    }
    if (++s.slot == min(s.length, stream::SLOTS)) {
        s.slot = 0;
        s.lap ^= 1;
    }
    if (++s.next < s.total)
        arrival_wait(&state_of(s, s.slot)->arrival, s.lap);
}

/* sums (+)= rows x the stream's next matrix, which has 16 * STEPS inputs and 8 * GROUPS outputs and
 * takes a whole number of tiles. Each side has one or two halves; low x low is left out. */
template <int ROW_HALVES, int WEIGHT_HALVES, bool ACCUMULATE = true, int STEPS, int GROUPS,
          class stream>
SL_DEVICE void multiply(float (&sums)[GROUPS][4], operand<STEPS> &rows, stream &s)
{
    constexpr int TILE_STEPS = SL_MIN(STEPS, stream::TILE_BYTES / (GROUPS * 256));
    constexpr int WIDTH = SL_MIN(GROUPS, 16);
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        pin(rows.high[step]);
        if (ROW_HALVES > 1)
            pin(rows.low[step]);
    }
    pin(sums);
    if (s.next == 0)
        arrival_wait(&state_of(s, 0)->arrival, 0);
#pragma unroll
    for (int first = 0; first < WEIGHT_HALVES * STEPS; first += TILE_STEPS) {
        uint64_t tile = tile_descriptor(s.ring + s.slot * stream::TILE_BYTES);
        sl_products_begin();
#pragma unroll
        for (int at = 0; at < TILE_STEPS * GROUPS; at += WIDTH) {
            int step = first + at / GROUPS;
            wgmma<8 * WIDTH>(sums + at % GROUPS, rows.high[step % STEPS], tile + at * 256 / 16,
                             ACCUMULATE || step > 0);
            if (ROW_HALVES > 1 && step < STEPS)
                wgmma<8 * WIDTH>(sums + at % GROUPS, rows.low[step], tile + at * 256 / 16, true);
        }
        sl_products_commit();
        if (first > 0)
            sl_products_wait<1>();
        advance(s);
    }
    sl_products_wait<0>();
    pin(sums);
}

#else

constexpr bool HOPPER = false;

template <class stream> SL_DEVICE void fetch(const stream &s, unsigned piece)
{
    constexpr int PER_TILE = stream::TILE_BYTES / PIECE_BYTES;
    if (piece < s.total * PER_TILE) {
        unsigned wrapped = s.total == s.length ? piece : piece % (s.length * PER_TILE);
        const char *from = s.tiles + wrapped * PIECE_BYTES;
        char *to = s.ring + piece % stream::PIECES * PIECE_BYTES;
        for (int at = threadIdx.x % s.threads * 16; at < PIECE_BYTES; at += s.threads * 16)
            sl_copy_async(sl_shared_address(to + at), from + at);
    }
    sl_copy_commit();
}

template <class stream> SL_DEVICE void start(stream &s)
{
    for (int piece = 0; piece < stream::PIECES - 1; piece++)
        fetch(s, piece);
}

template <int ROW_HALVES, int WEIGHT_HALVES, bool ACCUMULATE = true, int STEPS, int GROUPS,
          class stream>
SL_DEVICE void multiply(float (&sums)[GROUPS][4], operand<STEPS> &rows, stream &s)
{
    constexpr int PIECE_STEPS = PIECE_BYTES / (GROUPS * 256);
    if (!ACCUMULATE)
        memset(sums, 0, sizeof sums);
    const char *piece = NULL;
#pragma unroll
    for (int at = 0; at < WEIGHT_HALVES * STEPS; at++) {
        int step = at % STEPS;
        if (step % PIECE_STEPS == 0) {
            sl_copy_wait<stream::PIECES - 2>();
            sync_threads(s.barrier, s.threads);
            fetch(s, s.next + stream::PIECES - 1);
            piece = s.ring + s.next++ % stream::PIECES * PIECE_BYTES + threadIdx.x % 32 * 16;
        }
#pragma unroll
        for (int group = 0; group < GROUPS; group += 2) {
            uint32_t weights[4];
            sl_load_matrices(
                weights, sl_shared_address(piece + (step % PIECE_STEPS * GROUPS + group) * 256));
#pragma unroll
            for (int i = 0; i < 2; i++) {
                sl_mma(sums[group + i], rows.high[step], weights[2 * i], weights[2 * i + 1]);
                if (ROW_HALVES > 1 && at < STEPS)
                    sl_mma(sums[group + i], rows.low[step], weights[2 * i], weights[2 * i + 1]);
            }
        }
    }
}

#endif

} // namespace convnext
