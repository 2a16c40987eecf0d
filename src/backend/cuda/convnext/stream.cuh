/* Multiplies rows held in registers by weights that stream through a ring in shared memory.
 *
 * Each warp holds 16 rows as mma fragments, which is also how wgmma takes them, so this is the
 * only place where Hopper's path differs from that of other GPUs. */
#pragma once

#include "backend/cuda/convnext/instructions.cuh"
#include "backend/cuda/convnext/layout.cuh"

namespace convnext
{

constexpr int GROUP_THREADS = 128, GROUP_ROWS = 64; /* of a warpgroup */
constexpr int PIECE_BYTES = 8192;                   /* of a tile, copied at a time before Hopper */

/* Hopper's ring holds SLOTS tiles, that of other GPUs PIECES pieces. */
template <int TILE_BYTES_, int SLOTS_, int PIECES_> struct weight_stream {
    static constexpr int TILE_BYTES = TILE_BYTES_, SLOTS = SLOTS_, PIECES = PIECES_;

    char *ring;
    const char *tiles;
    unsigned length; /* in tiles; after the last comes the first again */
    unsigned total;  /* tiles that will be read */
    int threads;     /* that read each tile: whole warpgroups, starting at a multiple of this */
    int barrier;     /* a number that only these threads use */
    unsigned next;   /* tile or piece */

    __host__ __device__ static constexpr int ring_bytes(bool hopper)
    {
        return hopper ? SLOTS * TILE_BYTES + 128 : PIECES * PIECE_BYTES;
    }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

constexpr bool HOPPER = true;

/* Behind the tiles. The last warp to finish with a slot refills it, so no warp waits for another
 * and none is set aside for copying. */
struct slot_state {
    uint64_t arrival;
    unsigned readers_done;
};

template <class stream> SL_DEVICE slot_state *states(const stream &s)
{
    static_assert(stream::SLOTS * sizeof(slot_state) <= 128);
    return (slot_state *)(s.ring + stream::SLOTS * stream::TILE_BYTES);
}

template <class stream> SL_DEVICE void fetch(const stream &s, unsigned tile, unsigned slot)
{
    if (tile < s.total)
        bulk_copy(s.ring + slot * stream::TILE_BYTES,
                  s.tiles + (s.total == s.length ? tile : tile % s.length) * stream::TILE_BYTES,
                  stream::TILE_BYTES, &states(s)[slot].arrival);
}

template <class stream> SL_DEVICE void start(stream &s)
{
    if (threadIdx.x % s.threads == 0)
#pragma unroll 1
        for (int slot = 0; slot < stream::SLOTS; slot++) {
            states(s)[slot].readers_done = 0;
            arrival_init(&states(s)[slot].arrival);
            fetch(s, slot, slot);
        }
    sync_threads(s.barrier, s.threads);
}

template <int STEPS, int GROUPS, class stream>
SL_DEVICE void multiply_tile(float (&sums)[GROUPS][4], uint32_t (*rows)[4], bool accumulate,
                             stream &s)
{
    constexpr bool WIDE = GROUPS % 16 == 0;
    unsigned slot = s.next % stream::SLOTS;
    slot_state *state = &states(s)[slot];
    uint64_t tile = tile_descriptor(s.ring + slot * stream::TILE_BYTES);
#pragma unroll
    for (int step = 0; step < STEPS; step++)
        pin(rows[step]);
    pin(sums);
    arrival_wait(&state->arrival, s.next / stream::SLOTS % 2);
    wgmma_begin();
#pragma unroll
    for (int step = 0; step < STEPS; step++)
#pragma unroll
        for (int group = 0; group < GROUPS; group += WIDE ? 16 : 8) {
            uint64_t part = tile + (step * GROUPS + group) * 256 / 16;
            if constexpr (WIDE)
                wgmma_128(sums + group, rows[step], part, accumulate || step > 0);
            else
                wgmma_64(sums + group, rows[step], part, accumulate || step > 0);
        }
    wgmma_finish();
    pin(sums);

    unsigned last = s.threads / 32 - 1;
    if (threadIdx.x % 32 == 0 && atomicInc(&state->readers_done, last) == last)
        fetch(s, s.next + stream::SLOTS, slot);
    __syncwarp();
    s.next++;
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

template <int STEPS, int GROUPS, class stream>
SL_DEVICE void multiply_tile(float (&sums)[GROUPS][4], uint32_t (*rows)[4], bool accumulate,
                             stream &s)
{
    constexpr int PIECE_STEPS = PIECE_BYTES / (GROUPS * 256);
    if (!accumulate)
        memset(sums, 0, sizeof sums);
    const char *piece = NULL;
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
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
            sl_mma(sums[group], rows[step], weights[0], weights[1]);
            sl_mma(sums[group + 1], rows[step], weights[2], weights[3]);
        }
    }
}

#endif

/* sums (+)= rows x the stream's next matrix, which has 16 * STEPS inputs and 8 * GROUPS outputs and
 * takes a whole number of tiles. */
template <int STEPS, bool ACCUMULATE = true, int GROUPS, class stream>
SL_DEVICE void multiply(float (&sums)[GROUPS][4], uint32_t (*rows)[4], stream &s)
{
    constexpr int TILE_STEPS = SL_MIN(STEPS, stream::TILE_BYTES / (GROUPS * 256));
#pragma unroll
    for (int step = 0; step < STEPS; step += TILE_STEPS)
        multiply_tile<TILE_STEPS>(sums, rows + step, ACCUMULATE || step > 0, s);
}

} // namespace convnext
