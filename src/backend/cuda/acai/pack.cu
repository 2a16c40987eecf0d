/* Scales and splits ACAI's trunk weights, on the host. */
#include <math.h>

#include "backend/cuda/acai/acai.cuh"

enum {
    LAYERS = 4,
    POOLED_PIXELS = 12 * 12,
    ACTIVATION_EXPONENT = 15, /* scaled values stay below 2 to this power */
    WEIGHT_EXPONENT = 10,
};

/* Powers of two. */
typedef struct {
    float depthwise, pointwise; /* multiply the weights */
    float output;               /* what the layer's output is then multiplied by */
} layer_scales;

typedef struct {
    double low, high;
} interval;

static void add_product(interval *sum, double weight, interval x)
{
    sum->low += fmin(weight * x.low, weight * x.high);
    sum->high += fmax(weight * x.low, weight * x.high);
}

/* Without padding, a depthwise bias is the same as a change in the next layer's. */
static double folded_bias(const sl_acai_trunk *trunk, int layer, int output)
{
    const sl_conv *conv = &trunk->pointwise[layer];
    double bias = conv->bias[output];
    for (int c = 0; c < conv->inputs; c++)
        bias += (double)conv->weight[output * conv->inputs + c] * trunk->depthwise[layer].bias[c];
    return bias;
}

static double scale_below(double largest, int exponent)
{
    return isnormal(largest) ? ldexp(1, exponent - 1 - ilogb(largest)) : 1;
}

/* Bounds every channel by interval arithmetic, from pixels in [-1, 1]. */
static void choose_scales(const sl_acai_trunk *trunk, layer_scales scales[LAYERS])
{
    interval inputs[SL_ACAI_EMBEDDING] = {{-1, 1}, {-1, 1}, {-1, 1}};
    double input_scale = 1;
    for (int layer = 0; layer < LAYERS; layer++) {
        const sl_conv *conv = &trunk->pointwise[layer];
        interval filtered[SL_ACAI_EMBEDDING] = {};
        double largest_value = 0, largest_weight = 0;
        for (int c = 0; c < conv->inputs; c++) {
            for (int tap = 0; tap < SL_ACAI_TAPS; tap++)
                add_product(&filtered[c], trunk->depthwise[layer].weight[c * SL_ACAI_TAPS + tap],
                            inputs[c]);
            largest_value = fmax(largest_value, fmax(-filtered[c].low, filtered[c].high));
        }
        double value_scale = scale_below(largest_value, ACTIVATION_EXPONENT);
        for (int output = 0; output < conv->outputs; output++) {
            double bias = folded_bias(trunk, layer, output);
            if (layer == 0) /* whose bias is one more weight */
                largest_weight =
                    fmax(largest_weight, fabs(bias) * value_scale / SL_ACAI_BIAS_INPUT);
            interval sum = {bias, bias};
            for (int c = 0; c < conv->inputs; c++) {
                double weight = conv->weight[output * conv->inputs + c];
                add_product(&sum, weight, filtered[c]);
                largest_weight = fmax(largest_weight, fabs(weight));
            }
            inputs[output] = {fmax(sum.low, 0), fmax(sum.high, 0)};
        }
        double weight_scale = scale_below(largest_weight, WEIGHT_EXPONENT);
        scales[layer] = {(float)(value_scale / input_scale), (float)weight_scale,
                         (float)(value_scale * weight_scale)};
        input_scale = value_scale * weight_scale;
    }
}

static void pack_depthwise(const sl_conv *conv, float scale, sl_acai_depthwise *tiles)
{
    for (int channel = 0; channel < conv->outputs; channel++)
        for (int tap = 0; tap < SL_ACAI_TAPS; tap++) {
            const float *taps = conv->weight + channel * SL_ACAI_TAPS;
            int member = channel % 8 / 2, at = channel % 2 * SL_ACAI_TAPS + tap;
            tiles[channel / 8].taps[0][member][at] = scale * taps[tap];
            tiles[channel / 8].taps[1][member][at] = scale * taps[tap + 2 - 2 * (tap % 3)];
        }
}

static void split_pair(float first, float second, uint32_t *high, uint32_t *low)
{
    *high = sl_half_bits(first) | sl_half_bits(second) << 16;
    *low = sl_half_bits(first - __half2float(__float2half_rn(first))) |
           sl_half_bits(second - __half2float(__float2half_rn(second))) << 16;
}

static void pack_first_pointwise(const sl_acai_trunk *trunk, layer_scales scales,
                                 uint32_t b[2][32][2])
{
    const sl_conv *conv = &trunk->pointwise[0];
    for (int output = 0; output < conv->outputs; output++)
        for (int member = 0; member < 4; member++) {
            float weight =
                member < SL_STAMP_COUNT
                    ? scales.pointwise * conv->weight[output * SL_STAMP_COUNT + member]
                    : (float)(scales.output * folded_bias(trunk, 0, output) / SL_ACAI_BIAS_INPUT);
            uint32_t *lane = b[output / 8][output % 8 * 4 + member];
            split_pair(weight, weight, &lane[0], &lane[1]);
        }
}

template <int INPUT_GROUPS>
static void pack_pointwise(const sl_acai_trunk *trunk, int layer, layer_scales scales,
                           sl_acai_pointwise<INPUT_GROUPS> *tiles)
{
    const sl_conv *conv = &trunk->pointwise[layer];
    for (int output = 0; output < conv->outputs; output++) {
        sl_acai_pointwise<INPUT_GROUPS> *tile = &tiles[output / 8];
        int column = output % 8;
        float *bias = &tile->bias[column / 2][column % 2];
        bias[0] = bias[2] = (float)(scales.output * folded_bias(trunk, layer, output));
        for (int input = 0; input < conv->inputs; input += 2) {
            const float *pair = conv->weight + output * conv->inputs + input;
            uint32_t *b = &tile->b[input / 16][4 * column + input % 8 / 2][input % 16 / 8];
            split_pair(scales.pointwise * pair[0], scales.pointwise * pair[1], &b[0], &b[2]);
        }
    }
}

void sl_acai_pack(const sl_acai_trunk *trunk, sl_acai_weights *packed)
{
    layer_scales scales[LAYERS];
    choose_scales(trunk, scales);
    for (int i = 0; i < SL_STAMP_COUNT * SL_ACAI_TAPS; i++)
        packed->depthwise1[i / SL_ACAI_TAPS][i % SL_ACAI_TAPS] =
            scales[0].depthwise * trunk->depthwise[0].weight[i];
    pack_depthwise(&trunk->depthwise[1], scales[1].depthwise, packed->depthwise2);
    pack_depthwise(&trunk->depthwise[2], scales[2].depthwise, packed->depthwise3);
    pack_depthwise(&trunk->depthwise[3], scales[3].depthwise, packed->depthwise4);
    pack_first_pointwise(trunk, scales[0], packed->pointwise1);
    pack_pointwise(trunk, 1, scales[1], packed->pointwise2);
    pack_pointwise(trunk, 2, scales[2], packed->pointwise3);
    pack_pointwise(trunk, 3, scales[3], packed->pointwise4);
    packed->embedding_scale = 1 / (scales[3].output * POOLED_PIXELS);
}
