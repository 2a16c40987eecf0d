/* ACAI's trunk weights, in the order that its kernel's lanes read them.
 *
 * The 1x1 convolutions run on tensor cores with each operand split into two float16s, high and low,
 * which keeps about 21 bits. Every layer is scaled by a power of two, so that no image with pixels
 * in [-1, 1] can overflow a float16. */
#pragma once

#include "backend/cuda/head.cuh"
#include "backend/cuda/ptx.cuh"

enum { SL_ACAI_TAPS = 9, SL_ACAI_EMBEDDING = 32, SL_ACAI_BIAS_INPUT = 1 << 15 };

/* A 3x3 depthwise layer's weights for a tile of 8 channels. */
struct alignas(16) sl_acai_depthwise {
    float taps[2][4][2 * SL_ACAI_TAPS + 2]; /* [mirrored][member]: two channels' taps, padded */
};

/* A 1x1 layer's weights for a tile of 8 outputs. */
template <int INPUT_GROUPS> struct alignas(16) sl_acai_pointwise {
    uint32_t b[INPUT_GROUPS][32][4]; /* [16 inputs][lane]: b0, b1 of the high parts, then the low */
    float bias[4][4];                /* [member]: a sum's starting values */
};

struct sl_acai_weights {
    float depthwise1[SL_STAMP_COUNT][SL_ACAI_TAPS];
    float embedding_scale; /* undoes the layers' scales and takes the mean */
    /* [tile][lane]. Member i has the high and low parts of input i, of which the fourth is
     * SL_ACAI_BIAS_INPUT. b0 is the weight's high part twice, and b1 its low part twice. */
    alignas(8) uint32_t pointwise1[2][32][2];
    sl_acai_depthwise depthwise2[2], depthwise3[2], depthwise4[4];
    sl_acai_pointwise<1> pointwise2[2], pointwise3[4];
    sl_acai_pointwise<2> pointwise4[4];
};

/* `packed` starts as zeros. */
void sl_acai_pack(const sl_acai_trunk *trunk, sl_acai_weights *packed);
