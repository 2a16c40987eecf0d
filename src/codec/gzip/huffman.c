#include "codec/gzip/huffman.h"

#include <pthread.h>

enum {
    LITERAL_CODES = SL_DEFLATE_END_OF_BLOCK + 1 + SL_DEFLATE_LENGTH_CODES,
    WHOLE_CODE = 1 << SL_DEFLATE_LONGEST_CODE, /* the sum of a complete code's shares */
    /* The header's own code, in which the lengths of the other two are written. */
    HEADER_SYMBOLS = 19,
    HEADER_CODE_BITS = 7,
    FIRST_REPEAT = 16
};

/* The table doubles with each length, so each symbol is written once. No code may be too full. */
static void build(sl_huffman_code *code, const uint8_t *lengths, unsigned count,
                  unsigned table_bits)
{
    memset(code->counts, 0, sizeof code->counts);
    for (unsigned i = 0; i < count; i++)
        code->counts[lengths[i]]++;
    uint16_t next[SL_DEFLATE_LONGEST_CODE + 1] = {(uint16_t)(count - code->counts[0])};
    for (int length = 1; length < SL_DEFLATE_LONGEST_CODE; length++)
        next[length + 1] = next[length] + code->counts[length];
    for (unsigned i = 0; i < count; i++)
        code->symbols[next[lengths[i]]++] = (uint16_t)i;

    code->table[0] = 0;
    const uint16_t *symbol = code->symbols;
    unsigned reversed = 0; /* the next code, with its first bit lowest */
    for (unsigned length = 1; length <= table_bits; length++) {
        unsigned half = 1u << (length - 1);
        memcpy(code->table + half, code->table, half * sizeof *code->table);
        for (unsigned left = code->counts[length]; left > 0; left--) {
            code->table[reversed] = (uint16_t)sl_huffman_entry(*symbol++, length);
            unsigned highest_zero = 1u << 31 >> __builtin_clz((reversed ^ (2 * half - 1)) | 1);
            reversed = (reversed & (highest_zero - 1)) | highest_zero;
        }
    }
}

unsigned sl_huffman_search(const sl_huffman_code *code, uint64_t bits)
{
    unsigned rank = 0, shorter = 0; /* among the codes of this length; symbols before them */
    for (unsigned length = 1; length <= SL_DEFLATE_LONGEST_CODE; length++, bits >>= 1) {
        rank = 2 * rank + (bits & 1);
        if (rank < code->counts[length])
            return sl_huffman_entry(code->symbols[shorter + rank], length);
        rank -= code->counts[length];
        shorter += code->counts[length];
    }
    return 0;
}

void sl_deflate_fixed_codes(sl_deflate_codes *codes)
{
    uint8_t lengths[SL_HUFFMAN_MOST_SYMBOLS];
    memset(lengths, 8, sizeof lengths);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    build(&codes->literals, lengths, sizeof lengths, SL_HUFFMAN_TABLE_BITS);
    memset(lengths, 5, SL_DEFLATE_DISTANCE_CODES);
    build(&codes->distances, lengths, SL_DEFLATE_DISTANCE_CODES, SL_HUFFMAN_DISTANCE_BITS);
}

static unsigned share(unsigned length) { return length ? WHOLE_CODE >> length : 0; }

static unsigned shares(const uint8_t *lengths, unsigned count)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += share(lengths[i]);
    return sum;
}

static bool read_header_code(sl_huffman_code *code, unsigned count, uint64_t bits)
{
    static const uint8_t order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[HEADER_SYMBOLS] = {0};
    for (unsigned i = 0; i < count; i++)
        lengths[order[i]] = bits >> 3 * i & 7;
    if (shares(lengths, HEADER_SYMBOLS) != WHOLE_CODE)
        return false;
    build(code, lengths, HEADER_SYMBOLS, HEADER_CODE_BITS);
    return true;
}

static bool read_lengths(const sl_huffman_code *code, const uint8_t *data, size_t *bit,
                         uint8_t *lengths, unsigned count)
{
    static const struct {
        uint8_t extra_bits, least;
    } repeats[] = {{2, 3}, {3, 3}, {7, 11}};
    /* What only looks like a header soon holds more than two whole codes. */
    for (unsigned at = 0, sum = 0; at < count;) {
        uint64_t bits = sl_bits_at(data, *bit);
        unsigned entry = code->table[bits % (1 << HEADER_CODE_BITS)];
        unsigned symbol = entry >> 8, used = sl_huffman_byte_bits(entry), length = symbol, run = 1;
        if (symbol >= FIRST_REPEAT) {
            unsigned extra_bits = repeats[symbol - FIRST_REPEAT].extra_bits;
            run = repeats[symbol - FIRST_REPEAT].least + (bits >> used) % (1u << extra_bits);
            if (run > count - at || (symbol == FIRST_REPEAT && at == 0))
                return false;
            used += extra_bits;
            length = symbol == FIRST_REPEAT ? lengths[at - 1] : 0;
            memset(lengths + at, (int)length, run);
        }
        lengths[at] = (uint8_t)length;
        at += run;
        *bit += used;
        if ((sum += run * share(length)) > 2 * WHOLE_CODE)
            return false;
    }
    return true;
}

bool sl_deflate_read_codes(sl_deflate_codes *codes, const uint8_t *data, size_t *bit)
{
    uint64_t bits = sl_bits_at(data, *bit);
    unsigned literals = 257 + (bits & 31), distances = 1 + (bits >> 5 & 31);
    unsigned header_symbols = 4 + (bits >> 10 & 15);
    if (literals > LITERAL_CODES || distances > SL_DEFLATE_DISTANCE_CODES ||
        !read_header_code(&codes->literals, header_symbols, sl_bits_at(data, *bit + 14)))
        return false;
    *bit += 14 + 3 * header_symbols;
    uint8_t lengths[LITERAL_CODES + SL_DEFLATE_DISTANCE_CODES] = {0};
    if (!read_lengths(&codes->literals, data, bit, lengths, literals + distances) ||
        !lengths[SL_DEFLATE_END_OF_BLOCK] || shares(lengths, literals) != WHOLE_CODE)
        return false;
    /* A block may have no distance at all, or a single one of one bit. */
    unsigned sum = shares(lengths + literals, distances);
    bool single = sum == share(1) && memchr(lengths + literals, 1, distances);
    if (sum != WHOLE_CODE && sum != 0 && !single)
        return false;
    build(&codes->literals, lengths, literals, SL_HUFFMAN_TABLE_BITS);
    build(&codes->distances, lengths + literals, distances, SL_HUFFMAN_DISTANCE_BITS);
    return true;
}

/* The summed shares of four lengths of the header's code, in units of the smallest. */
static uint16_t shares_of_four[1 << 12];

static void sum_shares_of_four(void)
{
    for (unsigned four = 0; four < SL_COUNT(shares_of_four); four++)
        for (int i = 0; i < 4; i++)
            shares_of_four[four] += share(four >> 3 * i & 7) / share(HEADER_CODE_BITS);
}

/* `bit` is where a block would start. */
static bool header_code_is_complete(const uint8_t *data, size_t bit)
{
    unsigned count = 4 + (sl_bits_at(data, bit + 13) & 15), sum = 0;
    uint64_t lengths = sl_bits_at(data, bit + 17) & ((UINT64_C(1) << 3 * count) - 1);
#pragma GCC unroll 5
    for (int i = 0; i < 5; i++)
        sum += shares_of_four[lengths >> 12 * i & 0xfff];
    return sum == 1 << HEADER_CODE_BITS;
}

size_t sl_deflate_find_block(sl_deflate_codes *scratch, const uint8_t *data, size_t bit, size_t end)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, sum_shares_of_four);
    enum { AT_ONCE = 44 }; /* starts whose first 13 bits lie within 57 */
    for (; bit < end; bit += AT_ONCE) {
        uint64_t bits = sl_bits_at(data, bit);
        uint64_t four_ones = bits & bits >> 1 & bits >> 2 & bits >> 3;
        /* The type is 2, and neither count of codes is 30 or 31. */
        uint64_t starts = ~bits >> 1 & bits >> 2 & ~(four_ones >> 4) & ~(four_ones >> 9);
        for (starts %= UINT64_C(1) << AT_ONCE; starts; starts &= starts - 1) {
            size_t start = bit + (size_t)__builtin_ctzll(starts), codes = start + 3;
            if (header_code_is_complete(data, start) &&
                sl_deflate_read_codes(scratch, data, &codes))
                return SL_MIN(start, end);
        }
    }
    return end;
}
