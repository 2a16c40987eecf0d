#include "codec/fits.h"

#include "base/simd/simd.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* FITS 4.0, section 4: a header is 80-byte cards, padded to whole blocks. */
enum { BLOCK_BYTES = 2880, CARD_BYTES = 80, KEYWORD_BYTES = 8, VALUE_AT = 10 };

enum { BITPIX, NAXIS, NAXIS1, NAXIS2, KEYWORD_COUNT };

static const struct {
    const char *name, *card;
    long min, max;
    const char *expected;
} keywords[KEYWORD_COUNT] = {
    [BITPIX] = {"BITPIX", "BITPIX  =", -32, -32, "-32"},
    [NAXIS] = {"NAXIS", "NAXIS   =", 2, 2, "2"},
    [NAXIS1] = {"NAXIS1", "NAXIS1  =", 1, SL_STAMP_SIDE, "1 to 63"},
    [NAXIS2] = {"NAXIS2", "NAXIS2  =", 1, SL_STAMP_SIDE, "1 to 63"},
};

static starling_status read_integer(const uint8_t *card, int keyword, long *value,
                                    starling_error *err)
{
    char text[CARD_BYTES - VALUE_AT + 1] = {0}, *end;
    memcpy(text, card + VALUE_AT, CARD_BYTES - VALUE_AT);
    *value = strtol(text, &end, 10);
    if (end == text || (*end && *end != ' ' && *end != '/'))
        return sl_fail(err, STARLING_BAD_INPUT, "%s is not an integer", keywords[keyword].name);
    if (*value < keywords[keyword].min || *value > keywords[keyword].max)
        return sl_fail(err, STARLING_BAD_INPUT, "%s is %ld, expected %s", keywords[keyword].name,
                       *value, keywords[keyword].expected);
    return STARLING_OK;
}

/* BSCALE and BZERO would change what the pixels mean. No ZTF stamp has either. */
static starling_status refuse_scaling(const uint8_t *card, starling_error *err)
{
    bool scale = memcmp(card, "BSCALE  =", KEYWORD_BYTES + 1) == 0;
    if (!scale && memcmp(card, "BZERO   =", KEYWORD_BYTES + 1) != 0)
        return STARLING_OK;
    char text[CARD_BYTES - VALUE_AT + 1] = {0};
    for (int i = VALUE_AT; i < CARD_BYTES; i++)
        text[i - VALUE_AT] = (char)(card[i] == 'D' ? 'E' : card[i]); /* either marks an exponent */
    if (sl_strtod(text, NULL) != (scale ? 1 : 0))
        return sl_fail(err, STARLING_BAD_INPUT, scale ? "BSCALE is not 1" : "BZERO is not 0");
    return STARLING_OK;
}

static starling_status read_header(sl_bytes file, long values[KEYWORD_COUNT], size_t *header_bytes,
                                   starling_error *err)
{
    if (file.size < CARD_BYTES || memcmp(file.data, "SIMPLE  ", KEYWORD_BYTES) != 0)
        return sl_fail(err, STARLING_BAD_INPUT, "not a FITS file");
    size_t flag_at = VALUE_AT;
    while (flag_at < CARD_BYTES - 1 && file.data[flag_at] == ' ')
        flag_at++;
    if (file.data[flag_at] != 'T') /* its numbers could then be in any format */
        return sl_fail(err, STARLING_BAD_INPUT, "SIMPLE is not T");
    for (size_t at = CARD_BYTES; at + CARD_BYTES <= file.size; at += CARD_BYTES) {
        const uint8_t *card = file.data + at;
        if (memcmp(card, "END     ", KEYWORD_BYTES) == 0) {
            *header_bytes = (at / BLOCK_BYTES + 1) * BLOCK_BYTES;
            return STARLING_OK;
        }
        SL_TRY(refuse_scaling(card, err));
        for (int keyword = 0; keyword < KEYWORD_COUNT; keyword++)
            if (memcmp(card, keywords[keyword].card, KEYWORD_BYTES + 1) == 0)
                SL_TRY(read_integer(card, keyword, &values[keyword], err));
    }
    return sl_fail(err, STARLING_BAD_INPUT, "the FITS header has no END");
}

starling_status sl_fits_read(sl_bytes file, sl_stamp *stamp, starling_error *err)
{
    long values[KEYWORD_COUNT] = {0}; /* no keyword may be 0 */
    size_t header_bytes;
    SL_TRY(read_header(file, values, &header_bytes, err));
    for (int keyword = 0; keyword < KEYWORD_COUNT; keyword++)
        if (!values[keyword])
            return sl_fail(err, STARLING_BAD_INPUT, "the FITS header has no %s",
                           keywords[keyword].name);
    stamp->columns = (int)values[NAXIS1];
    stamp->rows = (int)values[NAXIS2];
    size_t count = (size_t)stamp->rows * (size_t)stamp->columns;
    if (file.size < header_bytes + count * sizeof(float))
        return sl_fail(err, STARLING_BAD_INPUT, "the FITS data ends before its %d x %d pixels",
                       stamp->columns, stamp->rows);
    sl_simd()->swap_floats(stamp->pixels, file.data + header_bytes, count);
    return STARLING_OK;
}
