#include "simulate/fits.h"

#include <string.h>

enum { FITS_BLOCK = 2880 };

static void pad(sl_buffer *fits, int filler)
{
    size_t missing = (FITS_BLOCK - fits->size % FITS_BLOCK) % FITS_BLOCK;
    uint8_t *rest = sl_buffer_extend(fits, missing);
    if (rest)
        memset(rest, filler, missing);
}

void sl_sim_fits_append(sl_buffer *fits, sl_sim_image image, const char *const *cards)
{
    const struct {
        const char *name;
        int value;
    } numbers[] = {{"BITPIX", -32},        {"NAXIS", 2},  {"NAXIS1", image.columns},
                   {"NAXIS2", image.rows}, {"PCOUNT", 0}, {"GCOUNT", 1}};
    bool first = fits->size == 0;
    sl_buffer_printf(fits, "%-80s",
                     first ? "SIMPLE  =                    T" : "XTENSION= 'IMAGE   '");
    for (size_t i = 0; i < SL_COUNT(numbers) - (first ? 2 : 0); i++)
        sl_buffer_printf(fits, "%-8s= %20d%50s", numbers[i].name, numbers[i].value, "");
    for (; *cards; cards++)
        sl_buffer_printf(fits, "%-80s", *cards);
    sl_buffer_printf(fits, "%-80s", "END");
    pad(fits, ' ');

    uint8_t *out =
        sl_buffer_extend(fits, (size_t)image.rows * (size_t)image.columns * sizeof(float));
    for (int row = 0; out && row < image.rows; row++) {
        for (int column = 0; column < image.columns; column++, out += sizeof(float)) {
            uint32_t bits;
            memcpy(&bits, &image.pixels[row * image.stride + column], sizeof bits);
            bits = __builtin_bswap32(bits);
            memcpy(out, &bits, sizeof bits);
        }
    }
    pad(fits, 0);
}
