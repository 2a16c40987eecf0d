#include "report/stamp_png.h"

#include "base/order.h"

#include <arpa/inet.h>
#include <libdeflate.h>
#include <math.h>
#include <openssl/evp.h>
#include <stdlib.h>

/* The eye needs no more greys in noise, and each further bit costs a fifth of the page. */
enum { GREYS = 52, MAX_PIXELS = SL_STAMP_SIDE * SL_STAMP_SIDE };

/* ZTF also marks missing pixels with the most negative float. */
static bool has_value(float pixel) { return fabsf(pixel) < 1e30f; }

/* Gives PNG's scanlines, each led by its filter: none. */
static size_t stretch(const sl_stamp *stamp, uint8_t *lines)
{
    float sorted[MAX_PIXELS] = {0};
    size_t count = 0;
    for (int i = 0; i < stamp->rows * stamp->columns; i++)
        if (has_value(stamp->pixels[i]))
            sorted[count++] = stamp->pixels[i];
    qsort(sorted, count, sizeof *sorted, sl_order_floats);
    double sky = sorted[count / 2], noise = fmax(sky - sorted[count * 16 / 100], 1e-30);
    double black = asinh(-1),
           white = asinh(fmax((sorted[count * 999 / 1000] - sky) / (3 * noise), 3));

    uint8_t *out = lines;
    for (int row = 0; row < stamp->rows; row++) {
        *out++ = 0;
        for (int column = 0; column < stamp->columns; column++) {
            float pixel = stamp->pixels[row * stamp->columns + column];
            double grey = (asinh((pixel - sky) / (3 * noise)) - black) / (white - black);
            grey = has_value(pixel) ? fmin(fmax(grey, 0), 1) : 0;
            *out++ = (uint8_t)(lround(grey * (GREYS - 1)) * (255 / (GREYS - 1)));
        }
    }
    return (size_t)(out - lines);
}

static void append_word(sl_buffer *png, uint32_t value)
{
    value = htonl(value);
    sl_buffer_append(png, &value, sizeof value);
}

static void append_chunk(sl_buffer *png, const char type[4], const uint8_t *data, size_t size)
{
    append_word(png, (uint32_t)size);
    sl_buffer_append(png, type, 4);
    sl_buffer_append(png, data, size);
    append_word(png, libdeflate_crc32(libdeflate_crc32(0, type, 4), data, size));
}

void sl_stamp_png_url(sl_buffer *out, const sl_stamp *stamp)
{
    uint8_t lines[MAX_PIXELS + SL_STAMP_SIDE], packed[2 * sizeof lines];
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
    if (!compressor) {
        out->failed = true;
        return;
    }
    size_t size = stretch(stamp, lines);
    size = libdeflate_zlib_compress(compressor, lines, size, packed, sizeof packed);
    libdeflate_free_compressor(compressor);

    /* Width, height and eight bits of grey. */
    const uint8_t header[13] = {[3] = (uint8_t)stamp->columns, [7] = (uint8_t)stamp->rows, [8] = 8};
    sl_buffer png = {0};
    sl_buffer_text(&png, "\x89PNG\r\n\x1a\n");
    append_chunk(&png, "IHDR", header, sizeof header);
    append_chunk(&png, "IDAT", packed, size);
    append_chunk(&png, "IEND", packed, 0);

    sl_buffer_text(out, "data:image/png;base64,");
    out->failed |= png.failed;
    uint8_t *text = sl_buffer_extend(out, (png.size + 2) / 3 * 4);
    if (text)
        EVP_EncodeBlock(text, png.data, (int)png.size);
    sl_buffer_free(&png);
}
