/* Noise and FITS files for simulated stamps. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"

/* The sum of four uniform numbers: near enough to normal, and twenty times quicker. */
static inline float sl_sim_quick_normal(sl_random *random)
{
    uint64_t bits = sl_random_bits(random);
    int sum = (int)((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48));
    return (float)(sum - 2 * 0xffff) / 37837.0f;
}

typedef struct {
    const float *pixels;
    int columns, rows, stride; /* in pixels */
} sl_sim_image;

/* Appends an image, as an extension unless `fits` is empty. `cards` ends with a NULL. */
void sl_sim_fits_append(sl_buffer *fits, sl_sim_image image, const char *const *cards);
