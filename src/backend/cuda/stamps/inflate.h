/* One team inflates one stamp's dynamic deflate blocks (RFC 1951), in shared memory.
 *
 * Each thread starts at a bit of its own. Most of those are wrong, but Huffman codes soon fall back
 * into step, so its end is usually right. Threads start again from their neighbour's end until
 * nothing moves. Literals are then written side by side, and one warp makes the copies in order.
 *
 * Whatever is unusual is refused, and left to the host. No loop depends on the data being sound. */
#pragma once

#include "backend/cuda/stamps/team.h"
#include "codec/packed_stamp.h"

enum {
    INFLATE_MOST_BLOCKS = 8,
    INFLATE_TABLE_BITS = 10,
    INFLATE_LENGTHS = 16,   /* of a code: 0 to 15 bits */
    INFLATE_LITERALS = 286, /* with the end of the block and the lengths */
    INFLATE_DISTANCES = 30,
    INFLATE_HEADER_SYMBOLS = 19,
    INFLATE_END_OF_BLOCK = 256,
    INFLATE_NO_SYMBOL = 511,
    INFLATE_INPUT_WORDS = SL_MOST_PACKED_BYTES / 4 + 4
};

typedef struct {
    uint16_t table[1 << INFLATE_TABLE_BITS]; /* see inflate_search; 0 for a longer code */
    uint16_t counts[INFLATE_LENGTHS];
    uint16_t symbols[INFLATE_LITERALS]; /* in the order of their codes */
} inflate_code;

/* One thread's stretch of a block. Positions are bits of the input. */
typedef struct {
    uint32_t start, end;
    uint32_t bytes;     /* that it gives, up to its stop */
    uint32_t block_end; /* 0 unless its stop is the end of the block */
    uint32_t stopped;   /* at that, or at something that is no code */
} inflate_stretch;

typedef struct {
    uint32_t input[INFLATE_INPUT_WORDS];
    uint32_t output[SL_MOST_PACKED_FITS_BYTES / 4];
    /* A bit for each byte at which a copy starts. Its first three bytes hold its size and distance
     * until it is made. */
    uint32_t copies[SL_MOST_PACKED_FITS_BYTES / 32];
    inflate_code literals, distances; /* the header's own code borrows the second */
    inflate_stretch stretches[TEAM_THREADS];
    uint8_t lengths[INFLATE_LITERALS + INFLATE_DISTANCES];
    uint32_t input_bits, bit, size; /* `size` bytes are in the output */
    uint32_t literal_count, distance_count, last_block;
    uint32_t moved, last_thread, refused;
} inflate_state;

/* 32 bits. `bit` may lie up to 64 past the input. */
TEAM_FUNCTION uint32_t inflate_peek(const inflate_state *state, uint32_t bit)
{
    const uint32_t *word = state->input + bit / 32;
    return (uint32_t)((word[0] | (uint64_t)word[1] << 32) >> bit % 32);
}

TEAM_FUNCTION uint32_t inflate_low(uint32_t bits, unsigned count)
{
    return bits & ((1u << count) - 1);
}

/* The symbol times 16, plus the length of its code; 0 if there is none of up to `longest` bits. */
TEAM_FUNCTION unsigned inflate_search(const inflate_code *code, uint32_t bits, unsigned longest)
{
    unsigned rank = 0, shorter = 0; /* among the codes of this length; symbols before them */
    for (unsigned length = 1; length <= longest; length++, bits >>= 1) {
        unsigned count = code->counts[length];
        rank = 2 * rank + (bits & 1);
        if (rank < count)
            return code->symbols[shorter + rank] * 16u + length;
        rank -= count;
        shorter += count;
    }
    return 0;
}

/* As inflate_search, but what is no code takes one bit, as INFLATE_NO_SYMBOL. */
TEAM_FUNCTION unsigned inflate_entry(const inflate_code *code, uint32_t bits)
{
    unsigned entry = code->table[inflate_low(bits, INFLATE_TABLE_BITS)];
    if (!entry)
        entry = inflate_search(code, bits, INFLATE_LENGTHS - 1);
    return entry ? entry : INFLATE_NO_SYMBOL * 16 + 1;
}

/* Refuses a code that is not complete. One distance of one bit is the exception. */
TEAM_FUNCTION void inflate_build(inflate_state *state, inflate_code *code, const uint8_t *lengths,
                                 unsigned count, unsigned table_bits, bool may_be_single)
{
    EACH_THREAD (length) {
        unsigned found = 0;
        for (unsigned i = 0; length < INFLATE_LENGTHS && i < count; i++)
            found += lengths[i] == length;
        if (length < INFLATE_LENGTHS)
            code->counts[length] = (uint16_t)found;
    }
    EACH_THREAD (length) {
        if (length == 0) {
            unsigned sum = 0;
            for (unsigned i = 1; i < INFLATE_LENGTHS; i++)
                sum += code->counts[i] * (0x8000u >> i);
            bool single = may_be_single && sum == 0x4000 && code->counts[1] == 1;
            state->refused |= sum != 0x8000 && !single;
        } else if (length < INFLATE_LENGTHS) {
            unsigned at = 0;
            for (unsigned i = 1; i < length; i++)
                at += code->counts[i];
            for (unsigned i = 0; i < count; i++)
                if (lengths[i] == length)
                    code->symbols[at++] = (uint16_t)i;
        }
    }
    EACH_THREAD (thread)
        SHARE_OF (bits, 1u << table_bits, thread)
            code->table[bits] = (uint16_t)inflate_search(code, bits, table_bits);
}

/* Leaves the lengths of the header's own code. */
TEAM_FUNCTION bool inflate_block_start(inflate_state *state)
{
    const char *order = "\20\21\22\0\10\7\11\6\12\5\13\4\14\3\15\2\16\1\17";
    uint32_t bits = inflate_peek(state, state->bit);
    state->last_block = bits & 1;
    state->literal_count = 257 + (bits >> 3 & 31);
    state->distance_count = 1 + (bits >> 8 & 31);
    unsigned count = 4 + (bits >> 13 & 15), first = state->bit + 17;
    state->bit = first + 3 * count;
    if ((bits >> 1 & 3) != 2 || state->literal_count > INFLATE_LITERALS ||
        state->distance_count > INFLATE_DISTANCES || state->bit > state->input_bits)
        return false;
    for (unsigned i = 0; i < INFLATE_HEADER_SYMBOLS; i++)
        state->lengths[(int)order[i]] = i < count ? inflate_peek(state, first + 3 * i) & 7 : 0;
    return true;
}

TEAM_FUNCTION bool inflate_lengths(inflate_state *state)
{
    unsigned count = state->literal_count + state->distance_count, at = 0, length = 0;
    uint32_t bit = state->bit, end = state->input_bits;
    while (at < count && bit < end) {
        uint32_t bits = inflate_peek(state, bit);
        unsigned entry = state->distances.table[bits & 127], symbol = entry / 16;
        bit += entry % 16;
        if (symbol < 16) {
            state->lengths[at++] = (uint8_t)(length = symbol);
            continue;
        }
        unsigned extra_bits = symbol == 18 ? 7 : symbol - 14;
        unsigned run = (symbol == 18 ? 11 : 3) + inflate_low(bits >> entry % 16, extra_bits);
        if (run > count - at || (symbol == 16 && at == 0))
            return false;
        bit += extra_bits;
        for (length = symbol == 16 ? length : 0; run > 0; run--)
            state->lengths[at++] = (uint8_t)length;
    }
    state->bit = bit;
    return at == count && bit < end;
}

TEAM_FUNCTION void inflate_header(inflate_state *state)
{
    EACH_THREAD (thread)
        if (thread == 0)
            state->refused |= !inflate_block_start(state);
    if (state->refused)
        return;
    inflate_build(state, &state->distances, state->lengths, INFLATE_HEADER_SYMBOLS, 7, false);
    EACH_THREAD (thread)
        if (thread == 0 && !state->refused)
            state->refused = !inflate_lengths(state);
    if (state->refused)
        return;
    inflate_build(state, &state->literals, state->lengths, state->literal_count, INFLATE_TABLE_BITS,
                  false);
    inflate_build(state, &state->distances, state->lengths + state->literal_count,
                  state->distance_count, INFLATE_TABLE_BITS, true);
}

typedef struct {
    unsigned symbol;
    unsigned bytes, distance; /* no bytes: the end of the block, or no code */
} inflate_token;

/* Takes from 1 to 48 bits. */
TEAM_FUNCTION inflate_token inflate_next(const inflate_state *state, uint32_t *bit)
{
    uint32_t bits = inflate_peek(state, *bit);
    unsigned entry = inflate_entry(&state->literals, bits);
    inflate_token token = {entry / 16, entry / 16 < INFLATE_END_OF_BLOCK, 0};
    *bit += entry % 16;
    unsigned code = token.symbol - 257;
    if (code > 28)
        return token;
    unsigned extra_bits = code < 8 || code == 28 ? 0 : code / 4 - 1;
    unsigned least = code == 28 ? 255 : (code - 4 * extra_bits) << extra_bits;
    token.bytes = 3 + least + inflate_low(bits >> entry % 16, extra_bits);
    *bit += extra_bits;

    bits = inflate_peek(state, *bit);
    entry = inflate_entry(&state->distances, bits);
    *bit += entry % 16;
    code = entry / 16;
    if (code >= INFLATE_DISTANCES) {
        token.bytes = 0;
        return token;
    }
    extra_bits = code < 4 ? 0 : code / 2 - 1;
    token.distance =
        1 + ((code - 2 * extra_bits) << extra_bits) + inflate_low(bits >> entry % 16, extra_bits);
    *bit += extra_bits;
    return token;
}

/* The bit at which a thread's stretch would start if codes were not in the way. */
TEAM_FUNCTION uint32_t inflate_border(const inflate_state *state, unsigned thread)
{
    return state->bit + (state->input_bits - state->bit) * thread / TEAM_THREADS;
}

/* Reads on past a stop, since after a wrong start the stop is wrong too. */
TEAM_FUNCTION void inflate_measure(inflate_state *state, unsigned thread)
{
    inflate_stretch stretch = {state->stretches[thread].start, 0, 0, 0, 0};
    uint32_t border = inflate_border(state, thread + 1);
    for (stretch.end = stretch.start; stretch.end < border;) {
        inflate_token token = inflate_next(state, &stretch.end);
        if (!stretch.stopped && token.symbol == INFLATE_END_OF_BLOCK)
            stretch.block_end = stretch.end;
        stretch.stopped |= !token.bytes;
        stretch.bytes += stretch.stopped ? 0 : token.bytes;
    }
    state->stretches[thread] = stretch;
}

/* Each round settles at least one more thread. */
TEAM_FUNCTION void inflate_find_stretches(inflate_state *state)
{
    enum { UNMEASURED = 2 };
    EACH_THREAD (thread) {
        state->stretches[thread].start = inflate_border(state, thread);
        state->stretches[thread].stopped = UNMEASURED;
    }
    do {
        EACH_THREAD (thread) {
            if (thread == 0)
                state->moved = 0;
            if (state->stretches[thread].stopped == UNMEASURED)
                inflate_measure(state, thread);
        }
        EACH_THREAD (thread) {
            inflate_stretch *stretch = &state->stretches[thread];
            if (thread > 0 && stretch->start != stretch[-1].end) {
                stretch->start = stretch[-1].end;
                stretch->stopped = UNMEASURED;
                team_or(&state->moved, 1);
            }
        }
    } while (state->moved);
}

TEAM_FUNCTION void inflate_write(inflate_state *state, unsigned thread)
{
    uint8_t *output = (uint8_t *)state->output;
    uint32_t at = state->size, bit = state->stretches[thread].start;
    for (unsigned i = 0; i < thread; i++)
        at += state->stretches[i].bytes;
    uint32_t end = at + state->stretches[thread].bytes;
    bool sound = end <= SL_MOST_PACKED_FITS_BYTES;
    while (sound && at < end) {
        inflate_token token = inflate_next(state, &bit);
        output[at] = (uint8_t)(token.distance ? token.bytes - 3 : token.symbol);
        if (token.distance) {
            sound = token.distance <= at;
            output[at + 1] = (uint8_t)token.distance;
            output[at + 2] = (uint8_t)(token.distance >> 8);
            team_or(&state->copies[at / 32], 1u << at % 32);
        }
        at += token.bytes;
    }
    if (!sound)
        team_or(&state->refused, 1);
}

TEAM_FUNCTION void inflate_block(inflate_state *state)
{
    inflate_find_stretches(state);
    EACH_THREAD (thread)
        if (thread == 0)
            state->last_thread = TEAM_THREADS - 1;
    EACH_THREAD (thread)
        if (state->stretches[thread].stopped)
            team_min(&state->last_thread, thread);
    EACH_THREAD (thread)
        if (thread <= state->last_thread)
            inflate_write(state, thread);
    EACH_THREAD (thread) {
        if (thread == 0) {
            for (unsigned i = 0; i <= state->last_thread; i++)
                state->size += state->stretches[i].bytes;
            state->bit = state->stretches[state->last_thread].block_end;
            state->refused |= state->bit == 0 || state->bit > state->input_bits;
        }
    }
}

TEAM_FUNCTION void inflate_copy(inflate_state *state)
{
    uint8_t *output = (uint8_t *)state->output;
    FIRST_WARP
    for (uint32_t word = 0; word < (state->size + 31) / 32; word++) {
        for (uint32_t starts = state->copies[word]; starts; starts &= starts - 1) {
            uint8_t *to = output + 32 * word + lowest_bit(starts);
            unsigned bytes = to[0] + 3u, distance = to[1] | to[2] << 8;
            const uint8_t *from = to - distance;
            team_sync_lanes(); /* all have read the three bytes */
            EACH_LANE (lane)
                for (unsigned i = lane; i < bytes; i += TEAM_LANES)
                    to[i] = from[i < distance ? i : i % distance];
        }
    }
}

/* `packed` has SL_MOST_PACKED_BYTES, of which `deflate_bytes` must be exactly the blocks. Leaves
 * all of it in `input`. False if it is refused. */
TEAM_FUNCTION bool inflate_all(inflate_state *state, const uint32_t *packed, uint32_t deflate_bytes)
{
    EACH_THREAD (thread) {
        SHARE_OF (word, INFLATE_INPUT_WORDS, thread)
            state->input[word] = word < SL_MOST_PACKED_BYTES / 4 ? packed[word] : 0;
        SHARE_OF (word, SL_MOST_PACKED_FITS_BYTES / 32, thread)
            state->copies[word] = 0;
        if (thread == 0) {
            state->input_bits = 8 * deflate_bytes;
            state->bit = state->size = state->last_block = state->refused = 0;
        }
    }
    for (int block = 0; block < INFLATE_MOST_BLOCKS && !state->last_block && !state->refused;
         block++) {
        inflate_header(state);
        if (!state->refused)
            inflate_block(state);
    }
    if (state->refused || !state->last_block || (state->bit + 7) / 8 != deflate_bytes)
        return false;
    inflate_copy(state);
    return true;
}
