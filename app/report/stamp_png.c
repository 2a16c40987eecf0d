#include "report/stamp_png.h"

#include "science/median.h"

#include <arpa/inet.h>
#include <libdeflate.h>
#include <math.h>
#include <openssl/evp.h>
#include <stdlib.h>

/* The eye needs no more greys in noise, and each further bit costs a fifth of the page. */
enum { GREYS = 52, GREY_STEPS = 64, NOISE_SAMPLES = 512 };

/* ZTF also marks missing pixels with the most negative float. */
static bool has_value(float pixel) { return fabsf(pixel) < 1e30f; }

/* The pixel value at which each grey begins. Black is 3 sigma under the sky, and white is the
 * fourth brightest pixel, or 9 sigma if that is more. */
static void find_steps(const sl_cutout *stamp, float steps[GREY_STEPS])
{
    int pixel_count = stamp->rows * stamp->columns, count = 0;
    double sample[NOISE_SAMPLES] = {0};
    float brightest[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (int i = 0, next = 0; i < pixel_count; i++) {
        float pixel = stamp->pixels[i];
        if (!has_value(pixel))
            continue;
        if (i >= next) {
            sample[count++] = pixel;
            next = i + 1 + pixel_count / NOISE_SAMPLES;
        }
        for (int k = 0; k < 4 && pixel > brightest[k]; k++) /* they ascend */
            brightest[k] = k < 3 ? fminf(pixel, brightest[k + 1]) : pixel;
    }
    double sky = sl_value_of_rank(sample, (size_t)count, (size_t)count / 2);
    double unit =
        3 * fmax(sky - sl_value_of_rank(sample, (size_t)count, (size_t)count * 16 / 100), 1e-30);
    double black = asinh(-1), white = asinh(fmax((brightest[0] - sky) / unit, 3));
    for (int grey = 0; grey < GREY_STEPS; grey++)
        steps[grey] =
            grey < GREYS
                ? (float)(sky + unit * sinh(black + (white - black) * (grey - 0.5) / (GREYS - 1)))
                : INFINITY;
}

/* Gives PNG's scanlines, each led by its filter: none. */
static void stretch(const sl_cutout *stamp, uint8_t *out)
{
    float steps[GREY_STEPS];
    find_steps(stamp, steps);
    for (int row = 0; row < stamp->rows; row++) {
        *out++ = 0;
        for (int column = 0; column < stamp->columns; column++) {
            float pixel = stamp->pixels[row * stamp->columns + column];
            int grey = 0;
#pragma GCC unroll 6
            for (int step = GREY_STEPS / 2; step; step /= 2)
                grey += step * (pixel > steps[grey + step]);
            *out++ = has_value(pixel) ? (uint8_t)(grey * (255 / (GREYS - 1))) : 0;
        }
    }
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

void sl_stamp_png_url(sl_buffer *out, const sl_cutout *stamp)
{
    size_t size = (size_t)stamp->rows * (size_t)(stamp->columns + 1);
    size_t room = libdeflate_zlib_compress_bound(NULL, size);
    uint8_t *lines = malloc(size + room);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1); /* it is noise */
    sl_buffer png = {.failed = !lines || !compressor};
    if (!png.failed) {
        stretch(stamp, lines);
        uint8_t *packed = lines + size;
        size = libdeflate_zlib_compress(compressor, lines, size, packed, room);
        /* Width, height and eight bits of grey. */
        const uint8_t header[13] = {[2] = (uint8_t)(stamp->columns >> 8),
                                    (uint8_t)stamp->columns,
                                    [6] = (uint8_t)(stamp->rows >> 8),
                                    (uint8_t)stamp->rows,
                                    [8] = 8};
        sl_buffer_text(&png, "\x89PNG\r\n\x1a\n");
        append_chunk(&png, "IHDR", header, sizeof header);
        append_chunk(&png, "IDAT", packed, size);
        append_chunk(&png, "IEND", packed, 0);
    }
    libdeflate_free_compressor(compressor);
    free(lines);

    sl_buffer_text(out, "data:image/png;base64,");
    out->failed |= png.failed;
    uint8_t *text = sl_buffer_extend(out, (png.size + 2) / 3 * 4);
    if (text)
        EVP_EncodeBlock(text, png.data, (int)png.size);
    sl_buffer_free(&png);
}
