/* One team turns a packed stamp into its plane of the image: it inflates the stamp, checks its
 * CRC-32, reads its FITS header and normalises its pixels. The plain definition is sl_image_decode.
 * Sums are taken in the order of the host's AVX2 code, so the two agree to the bit. */
#pragma once

#include "backend/cuda/stamps/inflate.h"

#include <zlib.h>

enum {
    /* Of each thread: an odd number of words, so that threads read different banks. */
    STAMP_CRC_BYTES = 4 * ((SL_MOST_PACKED_FITS_BYTES / 4 / TEAM_THREADS + 1) | 1),
    STAMP_CARD_BYTES = 80,
    STAMP_CARDS_PER_BLOCK = 36,
    STAMP_FIXED_CARDS = 5 /* SIMPLE, BITPIX, NAXIS, NAXIS1 and NAXIS2 */
};

/* What the host works out once. */
typedef struct {
    uint32_t crc_table[256];
    uint32_t crc_shifts[TEAM_THREADS]; /* move a CRC past that many threads' bytes */
} stamp_constants;

typedef struct {
    inflate_state inflate; /* its input becomes the plane */
    uint32_t crc, end_card;
    uint32_t values[STAMP_FIXED_CARDS];
    float sums[TEAM_LANES];
} stamp_state;

static inline void stamp_constants_fill(stamp_constants *constants)
{
    memcpy(constants->crc_table, get_crc_table(), sizeof constants->crc_table);
    for (int i = 0; i < TEAM_THREADS; i++)
        constants->crc_shifts[i] = (uint32_t)crc32_combine_gen((z_off_t)i * STAMP_CRC_BYTES);
}

/* Of two polynomials, modulo the CRC's own. */
TEAM_FUNCTION uint32_t stamp_crc_product(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int i = 0; i < 32; i++, a <<= 1) {
        product ^= a >> 31 ? b : 0;
        b = b >> 1 ^ (b & 1 ? 0xedb88320u : 0);
    }
    return product;
}

/* Thread 0 takes the last bytes. The table takes the place of the copies' bits. */
TEAM_FUNCTION bool stamp_passes_check(stamp_state *state, const stamp_constants *constants)
{
    inflate_state *inflate = &state->inflate;
    const uint8_t *file = (const uint8_t *)inflate->output;
    uint32_t *table = inflate->copies;
    EACH_THREAD (thread) {
        SHARE_OF (i, 256, thread)
            table[i] = constants->crc_table[i];
        if (thread == 0)
            state->crc = 0;
    }
    EACH_THREAD (thread) {
        int end = (int)inflate->size - (int)thread * STAMP_CRC_BYTES;
        uint32_t crc = ~0u;
        for (int at = end > STAMP_CRC_BYTES ? end - STAMP_CRC_BYTES : 0; at < end; at++)
            crc = table[(crc ^ file[at]) & 0xff] ^ crc >> 8;
        team_xor(&state->crc, stamp_crc_product(~crc, constants->crc_shifts[thread]));
    }
    return state->crc == inflate->trailer[0] && inflate->size == inflate->trailer[1];
}

TEAM_FUNCTION bool stamp_starts_with(const uint8_t *card, const char *text)
{
    for (; *text; text++)
        if (*card++ != (uint8_t)*text)
            return false;
    return true;
}

/* The value of one of the first cards: a side, or else 1. 0 if it is not as expected. Numbers are
 * in FITS's fixed format, but ZTF's T is not. */
TEAM_FUNCTION uint32_t stamp_card_value(const uint8_t *card, unsigned number)
{
    const char *start = number == 0   ? "SIMPLE  = "
                        : number == 1 ? "BITPIX  =                  -32 "
                        : number == 2 ? "NAXIS   =                    2 "
                        : number == 3 ? "NAXIS1  =                   "
                                      : "NAXIS2  =                   ";
    if (!stamp_starts_with(card, start))
        return 0;
    unsigned flag_at = 10;
    while (flag_at < 29 && card[flag_at] == ' ')
        flag_at++;
    if (number < 3)
        return number > 0 || card[flag_at] == 'T';
    unsigned tens = card[28] == ' ' ? 0 : card[28] - (unsigned)'0', ones = card[29] - (unsigned)'0';
    bool sound = tens < 10 && ones < 10 && card[30] == ' ' && 10 * tens + ones <= SL_STAMP_SIDE;
    return sound ? 10 * tens + ones : 0;
}

/* The word at which the pixels start, or 0 if the header is not the usual one. */
TEAM_FUNCTION uint32_t stamp_read_header(stamp_state *state)
{
    inflate_state *inflate = &state->inflate;
    const uint8_t *file = (const uint8_t *)inflate->output;
    unsigned cards = inflate->size / STAMP_CARD_BYTES;
    if (cards <= STAMP_FIXED_CARDS)
        return 0;
    EACH_THREAD (card) {
        if (card == 0)
            state->end_card = cards;
        if (card < STAMP_FIXED_CARDS &&
            !(state->values[card] = stamp_card_value(file + card * STAMP_CARD_BYTES, card)))
            team_or(&inflate->refused, 1);
    }
    EACH_THREAD (card)
        if (card < cards && stamp_starts_with(file + card * STAMP_CARD_BYTES, "END     "))
            team_min(&state->end_card, card);
    /* Later cards must neither repeat the first nor scale the pixels. */
    EACH_THREAD (card) {
        const uint8_t *text = file + card * STAMP_CARD_BYTES;
        if (card >= STAMP_FIXED_CARDS && card < state->end_card &&
            (stamp_starts_with(text, "BITPIX") || stamp_starts_with(text, "NAXIS") ||
             stamp_starts_with(text, "BSCALE") || stamp_starts_with(text, "BZERO")))
            team_or(&inflate->refused, 1);
    }
    uint32_t blocks = state->end_card / STAMP_CARDS_PER_BLOCK + 1;
    uint32_t first = blocks * STAMP_CARDS_PER_BLOCK * STAMP_CARD_BYTES / 4;
    bool whole = 4 * (first + state->values[3] * state->values[4]) <= inflate->size;
    return whole && !inflate->refused ? first : 0;
}

TEAM_FUNCTION float stamp_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Leaves the plane's bits in the input, and gives the sum of its squares. */
TEAM_FUNCTION float stamp_place(stamp_state *state, uint32_t first_pixel, bool centre)
{
    enum { INFINITE = 0x7f800000 };
    uint32_t *plane = state->inflate.input;
    unsigned columns = state->values[3], rows = state->values[4];
    unsigned top = centre ? (SL_STAMP_SIDE - rows + 1) / 2 : 0;
    unsigned left = centre ? (SL_STAMP_SIDE - columns + 1) / 2 : 0;
    EACH_THREAD (thread) {
        SHARE_OF (i, SL_STAMP_FLOATS, thread) {
            unsigned row = i / SL_STAMP_STRIDE - top, column = i % SL_STAMP_STRIDE - left;
            uint32_t bits = 0;
            if (row < rows && column < columns)
                bits = swap_bytes(state->inflate.output[first_pixel + row * columns + column]);
            uint32_t size = bits & 0x7fffffff;
            /* NaN becomes zero, and an infinity the largest number. */
            plane[i] = size > INFINITE ? 0 : bits - (size == INFINITE);
        }
    }
    EACH_THREAD (lane) {
        float sum = 0;
        for (unsigned i = lane; lane < TEAM_LANES && i < SL_STAMP_FLOATS; i += TEAM_LANES)
            sum = fmaf(stamp_float(plane[i]), stamp_float(plane[i]), sum);
        if (lane < TEAM_LANES)
            state->sums[lane] = sum;
    }
    float sum = 0;
    for (const float *sums = state->sums; sums < state->sums + 8; sums++)
        sum += (sums[0] + sums[8]) + (sums[16] + sums[24]);
    return sum;
}

/* `packed` is the plane, as sl_stamp_pack left it with `bytes` of them, and `plane` may be the same
 * memory. False, with zeros in the plane, if the stamp is damaged, blank or unusual. */
TEAM_FUNCTION bool stamp_decode(stamp_state *state, const stamp_constants *constants,
                                const uint32_t *packed, uint32_t bytes, bool centre, float *plane)
{
    uint32_t first_pixel = 0;
    if (bytes > SL_GZIP_TRAILER_BYTES && bytes <= SL_MOST_PACKED_BYTES &&
        inflate_all(&state->inflate, packed, bytes - SL_GZIP_TRAILER_BYTES) &&
        stamp_passes_check(state, constants))
        first_pixel = stamp_read_header(state);
    float norm = first_pixel ? sqrtf(stamp_place(state, first_pixel, centre)) : 0;
    EACH_THREAD (thread)
        SHARE_OF (i, SL_STAMP_FLOATS, thread)
            plane[i] = norm > 0 ? stamp_float(state->inflate.input[i]) / norm : 0;
    return norm > 0;
}
