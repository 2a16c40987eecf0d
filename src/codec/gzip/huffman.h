/* The codes of one deflate block (RFC 1951). Nothing is accepted here that zlib refuses. */
#pragma once

#include "base/base.h"

#include <endian.h>
#include <string.h>

enum {
    SL_DEFLATE_WINDOW = 1 << 15,
    SL_DEFLATE_LONGEST_MATCH = 258,
    SL_DEFLATE_END_OF_BLOCK = 256,
    SL_DEFLATE_LENGTH_CODES = 29,
    SL_DEFLATE_DISTANCE_CODES = 30,
    SL_DEFLATE_LONGEST_CODE = 15,  /* bits */
    SL_DEFLATE_HEADER_BYTES = 600, /* no block's header is longer, even a damaged one */
    SL_HUFFMAN_MOST_SYMBOLS = 288,
    SL_HUFFMAN_TABLE_BITS = 11,
    SL_HUFFMAN_DISTANCE_BITS = 8
};

enum { SL_DEFLATE_STORED, SL_DEFLATE_FIXED, SL_DEFLATE_DYNAMIC }; /* types of block */

typedef struct {
    uint16_t table[1 << SL_HUFFMAN_TABLE_BITS]; /* by the next bits of the stream */
    uint16_t counts[SL_DEFLATE_LONGEST_CODE + 1];
    uint16_t symbols[SL_HUFFMAN_MOST_SYMBOLS]; /* in the order of their codes */
} sl_huffman_code;

typedef struct {
    sl_huffman_code literals, distances;
} sl_deflate_codes;

/* A table's entry. For a symbol under 256 it is the symbol times 256, plus the length of its code.
 * For any other the low six bits are zero, so that a shift by the entry goes nowhere. All zeros
 * stands for a code that is too long for the table, or for none. */
static inline unsigned sl_huffman_entry(unsigned symbol, unsigned length)
{
    return symbol < 256 ? symbol << 8 | length : (symbol - 256) << 10 | length << 6;
}

/* The length of the code of a symbol under 256; else 0. */
static inline unsigned sl_huffman_byte_bits(unsigned entry) { return entry % 64; }
static inline unsigned sl_huffman_other_bits(unsigned entry) { return entry >> 6 & 15; }

/* At least 57 bits, from `bit` on. Reads 8 bytes. */
static inline uint64_t sl_bits_at(const uint8_t *data, size_t bit)
{
    uint64_t word;
    memcpy(&word, data + bit / 8, sizeof word);
    return le64toh(word) >> bit % 8;
}

/* The entry for a code of any length, found without the table. */
unsigned sl_huffman_search(const sl_huffman_code *code, uint64_t bits);

void sl_deflate_fixed_codes(sl_deflate_codes *codes);

/* Reads a dynamic block's codes, which start at `*bit`, and moves past them. False if they are no
 * valid codes. SL_DEFLATE_HEADER_BYTES can be read there. */
bool sl_deflate_read_codes(sl_deflate_codes *codes, const uint8_t *data, size_t *bit);

/* The first bit from `bit` on, and before `end`, that looks like the start of a dynamic block; else
 * `end`. SL_DEFLATE_HEADER_BYTES can be read after `end`. `scratch` is overwritten. */
size_t sl_deflate_find_block(sl_deflate_codes *scratch, const uint8_t *data, size_t bit,
                             size_t end);
