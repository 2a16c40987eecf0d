/* One team inflates one stamp's dynamic deflate blocks (RFC 1951), in shared memory.
 *
 * Each thread starts at a bit of its own. Most of those are wrong, but Huffman codes soon fall back
 * into step, so its end is usually right. Threads start again from their neighbour's end until
 * nothing moves. Literals are then written side by side, and copies are made in
 * rounds, each as soon as its source is there.
 *
 * Whatever is unusual is refused, and left to the host. No loop depends on the data being sound. */
#pragma once

#include "backend/cuda/stamps/team.h"
#include "codec/packed_stamp.h"

enum {
    INFLATE_MOST_BLOCKS = 8,
    INFLATE_LITERAL_BITS = 10, /* of a table's index */
    INFLATE_DISTANCE_BITS = 8,
    INFLATE_HEADER_BITS = 7,
    INFLATE_LONGEST = 15,   /* of a code */
    INFLATE_LITERALS = 286, /* with the end of the block and the lengths */
    INFLATE_DISTANCES = 30,
    INFLATE_HEADER_SYMBOLS = 19,
    INFLATE_END_OF_BLOCK = 256,
    INFLATE_NO_SYMBOL = 511,
    INFLATE_INPUT_WORDS = SL_MOST_PACKED_BYTES / 4 + 4,
    INFLATE_MASK_WORDS = SL_MOST_PACKED_FITS_BYTES / 32 /* of a bit for each byte of the output */
};

/* A canonical Huffman code. Arrays are indexed by the length of a code. */
typedef struct {
    uint32_t counts[INFLATE_LONGEST + 1];
    uint16_t ends[INFLATE_LONGEST + 1];   /* the first code that is longer, padded to 15 bits */
    uint16_t firsts[INFLATE_LONGEST + 1]; /* the place in `symbols` of the first code */
    uint16_t symbols[INFLATE_LITERALS];
} inflate_code;

enum { INFLATE_NO_STOP = 0, INFLATE_BAD_STOP = 0xffff, INFLATE_UNMEASURED = 0xfffe };

/* One thread's stretch of a block. */
typedef struct {
    uint32_t bytes;     /* that it gives, up to its stop */
    uint16_t stop;      /* one of the above, or the bits from its border to the end of the block */
    uint8_t start, end; /* bits past its border, and past the next */
} inflate_stretch;

typedef struct {
    uint32_t input[INFLATE_INPUT_WORDS];
    uint32_t output[SL_MOST_PACKED_FITS_BYTES / 4];
    /* Marks where each copy starts. Its first three bytes hold its size and distance until it is
     * made. */
    uint32_t copies[INFLATE_MASK_WORDS];
    /* See inflate_search; 0 for a longer code. The header's own code borrows the distances'. */
    uint16_t literal_table[1 << INFLATE_LITERAL_BITS], distance_table[1 << INFLATE_DISTANCE_BITS];
    inflate_code literals, distances;
    inflate_stretch stretches[TEAM_THREADS];
    uint8_t lengths[INFLATE_LITERALS + INFLATE_DISTANCES];
    uint32_t input_bits, bit, size; /* `size` bytes are in the output */
    uint32_t literal_count, distance_count, last_block;
    uint32_t moved, last_thread, refused;
    uint32_t trailer[2];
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

/* The symbol times 16, plus the length of its code, which is known to be `shortest` bits or more.
 * What is no code takes one bit, as INFLATE_NO_SYMBOL. */
TEAM_FUNCTION unsigned inflate_search(const inflate_code *code, uint32_t bits, unsigned shortest)
{
    unsigned padded = reverse_bits(bits) >> (32 - INFLATE_LONGEST), length = shortest;
    for (unsigned i = shortest; i <= INFLATE_LONGEST; i++)
        length += padded >= code->ends[i];
    if (length > INFLATE_LONGEST)
        return INFLATE_NO_SYMBOL * 16 + 1;
    unsigned rank = (padded - code->ends[length - 1]) >> (INFLATE_LONGEST - length);
    return code->symbols[code->firsts[length] + rank] * 16u + length;
}

TEAM_FUNCTION unsigned inflate_entry(const inflate_code *code, const uint16_t *table,
                                     unsigned table_bits, uint32_t bits)
{
    unsigned entry = table[inflate_low(bits, table_bits)];
    return entry ? entry : inflate_search(code, bits, table_bits + 1);
}

/* Refuses a code that is not complete. One distance of one bit is the exception. */
TEAM_FUNCTION void inflate_build(inflate_state *state, inflate_code *code, uint16_t *table,
                                 unsigned table_bits, const uint8_t *lengths, unsigned count,
                                 bool may_be_single)
{
    EACH_THREAD (length)
        if (length <= INFLATE_LONGEST)
            code->counts[length] = 0;
    EACH_THREAD (thread)
        SHARE_OF (symbol, count, thread)
            if (lengths[symbol])
                team_add(&code->counts[lengths[symbol]], 1);
    EACH_THREAD (length) {
        if (length > INFLATE_LONGEST)
            continue;
        uint32_t end = 0, first = 0;
        for (unsigned i = 1; i <= INFLATE_LONGEST; i++) {
            end += i <= length ? code->counts[i] << (INFLATE_LONGEST - i) : 0;
            first += i < length ? code->counts[i] : 0;
        }
        code->ends[length] = (uint16_t)end;
        code->firsts[length] = (uint16_t)first;
        bool single = may_be_single && end == 0x4000 && code->counts[1] == 1;
        if (length == INFLATE_LONGEST && end != 0x8000 && !single)
            state->refused = 1;
    }
    if (state->refused)
        return;
    EACH_THREAD (thread) {
        SHARE_OF (symbol, count, thread) {
            unsigned length = lengths[symbol], place = code->firsts[length];
            for (unsigned i = 0; i < symbol; i++)
                place += lengths[i] == length;
            if (length)
                code->symbols[place] = (uint16_t)symbol;
        }
    }
    EACH_THREAD (thread) {
        SHARE_OF (bits, 1u << table_bits, thread) {
            unsigned entry = inflate_search(code, bits, 1);
            table[bits] = (uint16_t)(entry % 16 <= table_bits ? entry : 0);
        }
    }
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
        unsigned entry = 0, symbol = 0;
        for (int i = 0; i < 3 && symbol < 16 && at < count;
             i++) { /* 32 bits hold three and a run */
            bits >>= entry % 16;
            entry = state->distance_table[inflate_low(bits, INFLATE_HEADER_BITS)];
            bit += entry % 16;
            if ((symbol = entry / 16) < 16)
                state->lengths[at++] = (uint8_t)(length = symbol);
        }
        if (symbol < 16)
            continue;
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
    inflate_build(state, &state->distances, state->distance_table, INFLATE_HEADER_BITS,
                  state->lengths, INFLATE_HEADER_SYMBOLS, false);
    EACH_THREAD (thread)
        if (thread == 0 && !state->refused)
            state->refused = !inflate_lengths(state);
    if (state->refused)
        return;
    inflate_build(state, &state->literals, state->literal_table, INFLATE_LITERAL_BITS,
                  state->lengths, state->literal_count, false);
    inflate_build(state, &state->distances, state->distance_table, INFLATE_DISTANCE_BITS,
                  state->lengths + state->literal_count, state->distance_count, true);
}

/* Takes up to three literals that start before `border`, and gives how many. A thread that meets
 * anything else holds up its whole warp, so that is done less often. `output` may be NULL. */
TEAM_FUNCTION unsigned inflate_literals(const inflate_state *state, uint32_t *bit, uint32_t border,
                                        uint8_t *output)
{
    uint32_t bits = inflate_peek(state, *bit);
    unsigned count = 0;
    for (; count < 32 / INFLATE_LITERAL_BITS && *bit < border; count++) {
        unsigned entry = state->literal_table[inflate_low(bits, INFLATE_LITERAL_BITS)];
        if (entry - 1 >= 16 * INFLATE_END_OF_BLOCK)
            break;
        if (output)
            output[count] = (uint8_t)(entry / 16);
        bits >>= entry % 16;
        *bit += entry % 16;
    }
    return count;
}

typedef struct {
    unsigned symbol;
    unsigned bytes, distance; /* no bytes: the end of the block, or no code */
} inflate_token;

/* Takes from 1 to 48 bits. */
TEAM_FUNCTION inflate_token inflate_next(const inflate_state *state, uint32_t *bit)
{
    uint32_t bits = inflate_peek(state, *bit);
    unsigned entry =
        inflate_entry(&state->literals, state->literal_table, INFLATE_LITERAL_BITS, bits);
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
    entry = inflate_entry(&state->distances, state->distance_table, INFLATE_DISTANCE_BITS, bits);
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
    inflate_stretch *stretch = &state->stretches[thread];
    uint32_t own = inflate_border(state, thread), border = inflate_border(state, thread + 1);
    uint32_t bit = own + stretch->start, bytes = 0, stop = INFLATE_NO_STOP;
    while (bit < border) {
        unsigned literals = inflate_literals(state, &bit, border, NULL);
        bytes += stop ? 0 : literals;
        if (bit >= border)
            break;
        inflate_token token = inflate_next(state, &bit);
        if (!stop && !token.bytes)
            stop = token.symbol == INFLATE_END_OF_BLOCK ? bit - own : (uint32_t)INFLATE_BAD_STOP;
        bytes += stop ? 0 : token.bytes;
    }
    stretch->bytes = bytes;
    stretch->stop = (uint16_t)stop;
    stretch->end = (uint8_t)(bit - border);
}

/* Each round settles at least one more thread. */
TEAM_FUNCTION void inflate_find_stretches(inflate_state *state)
{
    EACH_THREAD (thread) {
        state->stretches[thread].start = 0;
        state->stretches[thread].stop = INFLATE_UNMEASURED;
    }
    do {
        EACH_THREAD (thread) {
            if (thread == 0)
                state->moved = 0;
            if (state->stretches[thread].stop == INFLATE_UNMEASURED)
                inflate_measure(state, thread);
        }
        EACH_THREAD (thread) {
            inflate_stretch *stretch = &state->stretches[thread];
            if (thread > 0 && stretch->start != stretch[-1].end) {
                stretch->start = stretch[-1].end;
                stretch->stop = INFLATE_UNMEASURED;
                team_or(&state->moved, 1);
            }
        }
    } while (state->moved);
}

TEAM_FUNCTION uint32_t inflate_bytes_before(const inflate_state *state, unsigned thread)
{
    uint32_t bytes = state->size;
    for (unsigned i = 0; i < thread; i++)
        bytes += state->stretches[i].bytes;
    return bytes;
}

TEAM_FUNCTION void inflate_write(inflate_state *state, unsigned thread)
{
    uint8_t *output = (uint8_t *)state->output;
    uint32_t bit = inflate_border(state, thread) + state->stretches[thread].start;
    uint32_t border = inflate_border(state, thread + 1);
    uint32_t at = inflate_bytes_before(state, thread), end = at + state->stretches[thread].bytes;
    bool sound = end <= SL_MOST_PACKED_FITS_BYTES;
    while (sound && at < end) {
        at += inflate_literals(state, &bit, border, output + at);
        if (at >= end)
            break;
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
        if (state->stretches[thread].stop)
            team_min(&state->last_thread, thread);
    EACH_THREAD (thread)
        if (thread <= state->last_thread)
            inflate_write(state, thread);
    EACH_THREAD (thread) {
        if (thread == 0) {
            uint32_t stop = state->stretches[state->last_thread].stop;
            state->size = inflate_bytes_before(state, state->last_thread + 1);
            state->bit = inflate_border(state, state->last_thread) + stop;
            state->refused |= stop == INFLATE_NO_STOP || stop == INFLATE_BAD_STOP ||
                              state->bit > state->input_bits;
        }
    }
}

typedef struct {
    uint32_t at, bytes, distance;
} inflate_copy;

/* The first of those that start in one word of a mask. */
TEAM_FUNCTION inflate_copy inflate_copy_at(const inflate_state *state, unsigned word,
                                           uint32_t starts)
{
    uint32_t at = 32 * word + lowest_bit(starts);
    const uint8_t *note = (const uint8_t *)state->output + at;
    inflate_copy copy = {at, note[0] + 3u, note[1] | (uint32_t)note[2] << 8};
    return copy;
}

/* The bits of one word of a mask that stand for the bytes from `first` to `last`. */
TEAM_FUNCTION uint32_t inflate_span(unsigned word, uint32_t first, uint32_t last)
{
    return (word == first / 32 ? ~0u << first % 32 : ~0u) &
           (word == last / 32 ? ~0u >> (31 - last % 32) : ~0u);
}

TEAM_FUNCTION void inflate_flip(uint32_t *mask, inflate_copy copy)
{
    uint32_t last = copy.at + copy.bytes - 1;
    for (unsigned word = copy.at / 32; word <= last / 32; word++)
        team_xor(&mask[word], inflate_span(word, copy.at, last));
}

TEAM_FUNCTION bool inflate_can_copy(const uint32_t *missing, inflate_copy copy)
{
    uint32_t first = copy.at - copy.distance, absent = 0;
    uint32_t last = first + (copy.bytes < copy.distance ? copy.bytes : copy.distance) - 1;
    for (unsigned word = first / 32; word <= last / 32; word++)
        absent |= missing[word] & inflate_span(word, first, last);
    return !absent;
}

/* It never reads what it has written, so several loads can be under way at once. */
TEAM_FUNCTION void inflate_make_copy(inflate_state *state, inflate_copy copy)
{
    enum { AT_ONCE = 4 };
    uint8_t *to = (uint8_t *)state->output + copy.at;
    const uint8_t *from = to - copy.distance;
    for (unsigned done = 0, source = 0; done < copy.bytes; done += AT_ONCE) {
        uint8_t bytes[AT_ONCE];
        for (unsigned i = 0; i < AT_ONCE; i++) {
            bytes[i] = done + i < copy.bytes ? from[source] : 0;
            source = source + 1 == copy.distance ? 0 : source + 1;
        }
        for (unsigned i = 0; i < AT_ONCE; i++)
            if (done + i < copy.bytes)
                to[done + i] = bytes[i];
    }
}

/* Each round makes at least the first copy that is left. Two masks take the input's place. */
TEAM_FUNCTION void inflate_make_copies(inflate_state *state)
{
    uint32_t *missing = state->input, *ready = missing + INFLATE_MASK_WORDS;
    EACH_THREAD (thread)
        SHARE_OF (word, INFLATE_MASK_WORDS, thread)
            missing[word] = 0;
    EACH_THREAD (thread)
        SHARE_OF (word, INFLATE_MASK_WORDS, thread)
            for (uint32_t starts = state->copies[word]; starts; starts &= starts - 1)
                inflate_flip(missing, inflate_copy_at(state, word, starts));
    do {
        EACH_THREAD (thread) {
            if (thread == 0)
                state->moved = 0;
            SHARE_OF (word, INFLATE_MASK_WORDS, thread) {
                uint32_t found = 0;
                for (uint32_t starts = state->copies[word]; starts; starts &= starts - 1)
                    if (inflate_can_copy(missing, inflate_copy_at(state, word, starts)))
                        found |= 1u << lowest_bit(starts);
                ready[word] = found;
            }
        }
        EACH_THREAD (thread) {
            SHARE_OF (word, INFLATE_MASK_WORDS, thread) {
                if ((state->copies[word] ^= ready[word]))
                    team_or(&state->moved, 1);
                for (uint32_t starts = ready[word]; starts; starts &= starts - 1) {
                    inflate_copy copy = inflate_copy_at(state, word, starts);
                    inflate_make_copy(state, copy);
                    inflate_flip(missing, copy);
                }
            }
        }
    } while (state->moved);
}

/* `packed` has SL_MOST_PACKED_BYTES, of which `deflate_bytes` must be exactly the blocks. The
 * eight bytes after them become `trailer`. False if it is refused. */
TEAM_FUNCTION bool inflate_all(inflate_state *state, const uint32_t *packed, uint32_t deflate_bytes)
{
    EACH_THREAD (thread) {
        SHARE_OF (word, INFLATE_INPUT_WORDS, thread)
            state->input[word] = word < SL_MOST_PACKED_BYTES / 4 ? packed[word] : 0;
        SHARE_OF (word, INFLATE_MASK_WORDS, thread)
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
    EACH_THREAD (word)
        if (word < 2)
            state->trailer[word] = inflate_peek(state, state->input_bits + 32 * word);
    inflate_make_copies(state);
    return true;
}
