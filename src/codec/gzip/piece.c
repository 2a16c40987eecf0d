#include "codec/gzip/piece.h"

#include "base/buffer.h"
#include "base/simd/simd.h"
#include "codec/gzip/member.h"

#include <libdeflate.h>
#include <stdlib.h>

#define INLINE static inline __attribute__((always_inline))

enum {
    LITERALS_PER_STEP = 57 / SL_HUFFMAN_TABLE_BITS,
    COPY_BYTES = 16,
    /* The most that a step takes and writes. */
    STEP_BITS = LITERALS_PER_STEP * SL_HUFFMAN_TABLE_BITS + 48,
    STEP_BYTES = LITERALS_PER_STEP + SL_DEFLATE_LONGEST_MATCH + 2 * COPY_BYTES,
    MOST_STEPS = 2048 /* between two checks of the bounds */
};

typedef enum { RUNNING, BLOCK_ENDED, NO_DEFLATE, FINISHED } lane_state;

/* One piece under way. */
typedef struct {
    const uint8_t *input;
    uint8_t *output;
    sl_piece_mark now;
    lane_state state;
    bool last_block; /* of its member */
    sl_gzip_piece *piece;
    uint8_t *unknown; /* a bit for each byte of the output that may still be wrong */
    size_t marked;    /* bytes of `unknown` that may have such bits */
    sl_deflate_codes codes;
} lane;

struct sl_piece_inflater {
    lane lanes[SL_PIECES_AT_ONCE];
};

sl_piece_inflater *sl_piece_inflater_new(size_t most_output_bytes)
{
    size_t bytes = most_output_bytes / 8 + sizeof(uint64_t);
    sl_piece_inflater *inflater = calloc(1, sizeof *inflater + SL_PIECES_AT_ONCE * bytes);
    for (size_t i = 0; inflater && i < SL_PIECES_AT_ONCE; i++) {
        inflater->lanes[i].unknown = (uint8_t *)(inflater + 1) + i * bytes;
        memset(inflater->lanes[i].unknown, 0xff, SL_DEFLATE_WINDOW / 8);
    }
    return inflater;
}

void sl_piece_inflater_free(sl_piece_inflater *inflater) { free(inflater); }

INLINE uint64_t low_bits(uint64_t bits, unsigned count) { return bits & ~(~UINT64_C(0) << count); }

/* Gives the copy's bytes the marks of those that it reads, and notes it if any is set. */
static void defer_if_unknown(lane *self, size_t to, unsigned length, unsigned distance)
{
    uint64_t any = 0;
    for (unsigned done = 0, count; done < length; done += count) {
        count = SL_MIN(length - done, 56);
        size_t at = to + done;
        uint64_t marks = low_bits(sl_bits_at(self->unknown, at - distance), count);
        if (marks && distance < count)
            marks = low_bits(~UINT64_C(0), count);
        uint64_t word = htole64(sl_bits_at(self->unknown, at / 8 * 8) | marks << at % 8);
        memcpy(self->unknown + at / 8, &word, sizeof word);
        any |= marks;
    }
    if (!any)
        return;
    self->marked = (to + length) / 8 + 1;
    self->now.oldest = SL_MIN(self->now.oldest, to - distance);
    self->piece->copies[self->now.copy_count++] =
        (sl_deferred_copy){(uint32_t)to, (uint16_t)length, (uint16_t)distance};
}

/* May write up to 2 * COPY_BYTES too many. */
INLINE void copy_match(uint8_t *to, unsigned length, unsigned distance)
{
    const uint8_t *from = to - distance;
    if (distance >= COPY_BYTES) {
        memcpy(to, from, COPY_BYTES);
        memcpy(to + COPY_BYTES, from + COPY_BYTES, COPY_BYTES);
        for (unsigned at = 2 * COPY_BYTES; at < length; at += COPY_BYTES)
            memcpy(to + at, from + at, COPY_BYTES);
    } else if (distance == 1) {
        memset(to, *from, length);
    } else {
        for (unsigned at = 0; at < length; at++)
            to[at] = from[at];
    }
}

/* A code that is no short literal's: `entry` is what the table has for it. */
INLINE void read_other(lane *self, size_t bit, size_t end, unsigned entry)
{
    static const uint16_t least_length[SL_DEFLATE_LENGTH_CODES] = {
        3,  4,  5,  6,  7,  8,  9,  10, 11,  13,  15,  17,  19,  23, 27,
        31, 35, 43, 51, 59, 67, 83, 99, 115, 131, 163, 195, 227, 258};
    static const uint8_t length_bits[SL_DEFLATE_LENGTH_CODES] = {
        0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 0};
    uint64_t bits = sl_bits_at(self->input, bit);
    if (__builtin_expect(!entry, 0))
        entry = sl_huffman_search(&self->codes.literals, bits);
    unsigned used = sl_huffman_byte_bits(entry), code = (entry >> 10) - 1;
    if (__builtin_expect(used, 0)) {
        self->output[end] = (uint8_t)(entry >> 8);
        self->now.bit = bit + used;
        self->now.end = end + 1;
        return;
    }
    used = sl_huffman_other_bits(entry);
    if (__builtin_expect(code >= SL_DEFLATE_LENGTH_CODES, 0)) {
        self->state = entry == sl_huffman_entry(SL_DEFLATE_END_OF_BLOCK, used) && used ? BLOCK_ENDED
                                                                                       : NO_DEFLATE;
        self->now.bit = bit + used;
        self->now.end = end;
        return;
    }
    unsigned length = least_length[code] + low_bits(bits >> used, length_bits[code]);
    used += length_bits[code];

    entry = self->codes.distances.table[low_bits(bits >> used, SL_HUFFMAN_DISTANCE_BITS)];
    if (__builtin_expect(!entry, 0))
        entry = sl_huffman_search(&self->codes.distances, bits >> used);
    used += sl_huffman_byte_bits(entry);
    code = entry >> 8;
    unsigned extra_bits = SL_MAX(code / 2, 1) - 1;
    unsigned distance =
        1 + ((code - 2 * extra_bits) << extra_bits) + low_bits(bits >> used, extra_bits);
    self->now.bit = bit + used + extra_bits;
    self->now.end = end + length;
    if (__builtin_expect(!entry || distance > end - self->now.last_member, 0)) {
        self->state = NO_DEFLATE;
        return;
    }
    copy_match(self->output + end, length, distance);
    if (length > 56 || low_bits(sl_bits_at(self->unknown, end - distance), length))
        defer_if_unknown(self, end, length, distance);
}

/* The next bits. The top one is never used, and so shows how far the others have been shifted. */
INLINE uint64_t load_bits(const lane *self)
{
    return sl_bits_at(self->input, self->now.bit) | UINT64_C(1) << 63;
}

/* Stays where it is unless the next code is a short literal's. Returns the code's entry. */
INLINE unsigned read_literal(const lane *self, uint64_t *bits, uint8_t *to)
{
    unsigned entry = self->codes.literals.table[low_bits(*bits, SL_HUFFMAN_TABLE_BITS)];
    *bits >>= sl_huffman_byte_bits(entry);
    *to = (uint8_t)(entry >> 8);
    return entry;
}

/* A few literals, and one other code if it comes among them. True while the lane is running. */
INLINE bool step(lane *self)
{
    uint64_t bits = load_bits(self);
    size_t end = self->now.end;
    uint8_t *output = self->output;
    unsigned entry = 0;
#pragma GCC unroll 5
    for (int i = 0; i < LITERALS_PER_STEP; i++) {
        entry = read_literal(self, &bits, output + end);
        end += sl_huffman_byte_bits(entry) != 0;
    }
    size_t bit = self->now.bit + (size_t)__builtin_clzll(bits);
    if (!sl_huffman_byte_bits(entry)) {
        read_other(self, bit, end, entry);
        return self->state == RUNNING;
    }
    self->now.bit = bit;
    self->now.end = end;
    return true;
}

/* A step of every lane, with their literals side by side. True while all are running. */
INLINE bool step_together(lane lanes[SL_PIECES_AT_ONCE])
{
    uint64_t bits[SL_PIECES_AT_ONCE];
    uint8_t *to[SL_PIECES_AT_ONCE];
    unsigned entries[SL_PIECES_AT_ONCE];
#pragma GCC unroll 4
    for (int i = 0; i < SL_PIECES_AT_ONCE; i++) {
        bits[i] = load_bits(&lanes[i]);
        to[i] = lanes[i].output + lanes[i].now.end;
    }
#pragma GCC unroll 5
    for (int literal = 0; literal < LITERALS_PER_STEP; literal++)
#pragma GCC unroll 4
        for (int i = 0; i < SL_PIECES_AT_ONCE; i++)
            entries[i] = read_literal(&lanes[i], &bits[i], to[i] + literal);
    bool running = true;
#pragma GCC unroll 4
    for (int i = 0; i < SL_PIECES_AT_ONCE; i++) {
        if (__builtin_expect(sl_huffman_byte_bits(entries[i]) != 0, 1)) {
            lanes[i].now.bit += (size_t)__builtin_clzll(bits[i]);
            lanes[i].now.end += LITERALS_PER_STEP;
        } else {
            running &= step(&lanes[i]);
        }
    }
    return running;
}

/* Ends early when a lane stops running. */
INLINE void step_lanes(lane *const *lanes, int count, size_t steps)
{
    if (count == SL_PIECES_AT_ONCE) {
        for (lane *all = lanes[0]; steps > 0 && step_together(all);)
            steps--;
        return;
    }
    for (; steps > 0; steps--)
        for (int i = 0; i < count; i++)
            if (!step(lanes[i]))
                return;
}

static void step_generic(lane *const *lanes, int count, size_t steps)
{
    step_lanes(lanes, count, steps);
}

SL_AVX2 static void step_avx2(lane *const *lanes, int count, size_t steps)
{
    step_lanes(lanes, count, steps);
}

static size_t input_bits(const lane *self) { return 8 * self->piece->input.size; }

/* How many steps are sure to stay within the buffers. The last may read into the padding. */
static size_t safe_steps(lane *self)
{
    sl_gzip_piece *piece = self->piece;
    if (self->now.bit >= input_bits(self) ||
        !sl_reserve((void *)&piece->copies, &piece->copy_capacity,
                    self->now.copy_count + MOST_STEPS, sizeof *piece->copies))
        return 0;
    size_t steps = SL_MIN((input_bits(self) - self->now.bit) / STEP_BITS + 1,
                          (piece->output_bytes - self->now.end) / STEP_BYTES);
    return SL_MIN(steps, MOST_STEPS);
}

static lane_state copy_stored(lane *self)
{
    size_t at = (self->now.bit + 7) / 8 + 4;
    uint32_t sizes = (uint32_t)sl_bits_at(self->input, 8 * (at - 4)), size = sizes & 0xffff;
    if (at + size > self->piece->input.size || size > self->piece->output_bytes - self->now.end)
        return FINISHED;
    if (size != ~sizes >> 16)
        return NO_DEFLATE;
    memcpy(self->output + self->now.end, self->input + at, size);
    self->now.end += size;
    self->now.bit = 8 * (at + size);
    return BLOCK_ENDED;
}

/* The piece ends where the next one will start: at a dynamic block beyond its range. */
static lane_state start_block(lane *self)
{
    sl_gzip_piece *piece = self->piece;
    piece->done = self->now;
    unsigned header = sl_bits_at(self->input, self->now.bit) & 7, type = header >> 1;
    if (self->now.bit >= 8 * piece->until && type == SL_DEFLATE_DYNAMIC)
        return FINISHED;
    self->last_block = header & 1;
    self->now.bit += 3;
    if (type == SL_DEFLATE_STORED)
        return copy_stored(self);
    if (type == SL_DEFLATE_FIXED)
        sl_deflate_fixed_codes(&self->codes);
    else if (type != SL_DEFLATE_DYNAMIC ||
             !sl_deflate_read_codes(&self->codes, self->input, &self->now.bit))
        return NO_DEFLATE;
    return RUNNING;
}

/* False unless a sound trailer and another member's header follow. */
static bool cross_members(lane *self)
{
    sl_piece_mark *now = &self->now;
    size_t trailer = (now->bit + 7) / 8, header = trailer + SL_GZIP_TRAILER_BYTES;
    size_t size = self->piece->input.size;
    size_t header_bytes =
        header < size ? sl_gzip_header_bytes((sl_bytes){self->input + header, size - header}) : 0;
    if (!header_bytes)
        return false;
    uint32_t crc = (uint32_t)sl_bits_at(self->input, 8 * trailer);
    uint32_t member_size = (uint32_t)sl_bits_at(self->input, 8 * trailer + 32);
    if (!now->member_ended) {
        now->member_ended = true;
        now->member_end = now->end;
        now->trailer_crc = crc;
        now->trailer_size = member_size;
    } else if (member_size != now->end - now->last_member ||
               crc != libdeflate_crc32(0, self->output + now->last_member, member_size)) {
        return false;
    }
    now->last_member = now->end;
    now->bit = 8 * (header + header_bytes);
    return true;
}

static lane_state end_block(lane *self)
{
    if (self->now.bit > input_bits(self))
        return FINISHED;
    return self->last_block && !cross_members(self) ? NO_DEFLATE : start_block(self);
}

/* Starts the piece anew, further on. If nothing is found there, what it has done stands. */
static lane_state guess_start(lane *self)
{
    size_t end = 8 * self->piece->until;
    size_t bit = sl_deflate_find_block(&self->codes, self->input, self->now.bit, end);
    if (bit == end)
        return FINISHED;
    enum { WINDOW_MARKS = SL_DEFLATE_WINDOW / 8 };
    memset(self->unknown + WINDOW_MARKS, 0, SL_MAX(self->marked, WINDOW_MARKS) - WINDOW_MARKS);
    self->marked = 0;
    self->piece->first_bit = bit;
    self->now = (sl_piece_mark){bit, .end = SL_DEFLATE_WINDOW, .oldest = SL_DEFLATE_WINDOW};
    return start_block(self);
}

void sl_pieces_inflate(sl_piece_inflater *inflater, sl_gzip_piece *pieces, int count)
{
    for (int i = 0; i < count; i++) {
        lane *self = &inflater->lanes[i];
        self->piece = &pieces[i];
        self->input = pieces[i].input.data;
        self->output = pieces[i].output;
        self->now.bit = pieces[i].first_bit = pieces[i].done.bit = 8 * pieces[i].from;
        self->state = NO_DEFLATE;
    }
    for (;;) {
        lane *running[SL_PIECES_AT_ONCE];
        int running_count = 0;
        size_t steps = MOST_STEPS;
        for (lane *self = inflater->lanes; self < inflater->lanes + count; self++) {
            while (self->state == BLOCK_ENDED || self->state == NO_DEFLATE)
                self->state = self->state == BLOCK_ENDED ? end_block(self) : guess_start(self);
            size_t safe = self->state == RUNNING ? safe_steps(self) : 0;
            if (safe) {
                running[running_count++] = self;
                steps = SL_MIN(steps, safe);
            } else {
                self->state = FINISHED;
            }
        }
        if (!running_count)
            return;
        (sl_cpu_has_avx2() ? step_avx2 : step_generic)(running, running_count, steps);
    }
}

void sl_piece_complete(const sl_gzip_piece *piece)
{
    for (size_t i = 0; i < piece->done.copy_count; i++) {
        sl_deferred_copy copy = piece->copies[i];
        uint8_t *to = piece->output + copy.to;
        const uint8_t *from = to - copy.distance;
        if (copy.distance >= copy.length)
            memcpy(to, from, copy.length);
        else
            for (unsigned at = 0; at < copy.length; at++)
                to[at] = from[at];
    }
}
