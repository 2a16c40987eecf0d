/* The plain definition of each architecture. */
#include "support/network_reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Owned activations, [row][column][channel]. Each layer frees its input and returns its output.
 * `values` is NULL once memory has run out, and later layers pass that on. */
typedef struct {
    int side, channels;
    float *values;
} feature_map;

static size_t map_size(feature_map map)
{
    return (size_t)map.side * (size_t)map.side * (size_t)map.channels;
}

static float *pixel(feature_map map, int row, int column)
{
    return map.values + (size_t)(row * map.side + column) * (size_t)map.channels;
}

static feature_map map_after(feature_map in, int side, int channels)
{
    feature_map out = {side, channels, NULL};
    if (in.values)
        out.values = calloc(map_size(out), sizeof(float));
    return out;
}

static feature_map copy_of(feature_map in)
{
    feature_map out = map_after(in, in.side, in.channels);
    if (out.values)
        memcpy(out.values, in.values, map_size(in) * sizeof(float));
    return out;
}

static float activate(double x, sl_activation activation)
{
    if (activation == SL_ACTIVATION_RELU)
        return x < 0 ? 0 : (float)x;
    if (activation == SL_ACTIVATION_GELU)
        return (float)(0.5 * x * (1 + erf(x * M_SQRT1_2)));
    return (float)x;
}

/* Four running sums, so that additions do not wait for each other. */
static double dot(const float *a, const float *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += (double)a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += (double)a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Writes the square at (top, left) as [channel][row][column], with zeros outside the map. */
static void gather_patch(feature_map in, int top, int left, int kernel, float *patch)
{
    for (int channel = 0; channel < in.channels; channel++)
        for (int row = top; row < top + kernel; row++)
            for (int column = left; column < left + kernel; column++) {
                bool inside = row >= 0 && row < in.side && column >= 0 && column < in.side;
                *patch++ = inside ? pixel(in, row, column)[channel] : 0;
            }
}

typedef struct {
    int stride, padding;
    bool depthwise;
    sl_activation activation;
} conv_form;

static feature_map convolve(feature_map in, const sl_conv *conv, conv_form form)
{
    size_t taps = (size_t)conv->kernel * (size_t)conv->kernel;
    size_t span = form.depthwise ? taps : taps * (size_t)in.channels;
    int side = (in.side + 2 * form.padding - conv->kernel) / form.stride + 1;
    float *patch = calloc(taps * (size_t)in.channels, sizeof(float));
    feature_map out = patch ? map_after(in, side, conv->outputs) : (feature_map){1, 1, NULL};
    for (int row = 0; out.values && row < side; row++)
        for (int column = 0; column < side; column++) {
            gather_patch(in, row * form.stride - form.padding, column * form.stride - form.padding,
                         conv->kernel, patch);
            for (size_t o = 0; o < (size_t)conv->outputs; o++) {
                const float *seen = form.depthwise ? patch + o * taps : patch;
                double sum = conv->bias[o] + dot(seen, conv->weight + o * span, span);
                pixel(out, row, column)[o] = activate(sum, form.activation);
            }
        }
    free(patch);
    free(in.values);
    return out;
}

/* Rows and columns that do not fill a window are dropped. */
static feature_map max_pool(feature_map in, int window)
{
    feature_map out = map_after(in, in.side / window, in.channels);
    for (int row = 0; out.values && row < out.side * window; row++)
        for (int column = 0; column < out.side * window; column++) {
            bool first = row % window == 0 && column % window == 0;
            float *best = pixel(out, row / window, column / window);
            for (int c = 0; c < in.channels; c++)
                if (first || pixel(in, row, column)[c] > best[c])
                    best[c] = pixel(in, row, column)[c];
        }
    free(in.values);
    return out;
}

static feature_map mean_over_pixels(feature_map in)
{
    feature_map out = map_after(in, 1, in.channels);
    for (int c = 0; out.values && c < in.channels; c++) {
        double sum = 0;
        for (int row = 0; row < in.side; row++)
            for (int column = 0; column < in.side; column++)
                sum += pixel(in, row, column)[c];
        out.values[c] = (float)(sum / (in.side * in.side));
    }
    free(in.values);
    return out;
}

static feature_map normalise(feature_map map, const sl_layer_norm *norm)
{
    for (size_t at = 0; map.values && at < map_size(map); at += (size_t)map.channels) {
        float *x = map.values + at;
        double mean = 0, variance = 0;
        for (int c = 0; c < map.channels; c++)
            mean += (double)x[c] / map.channels;
        for (int c = 0; c < map.channels; c++)
            variance += (x[c] - mean) * (x[c] - mean) / map.channels;
        double spread = sqrt(variance + norm->epsilon);
        for (int c = 0; c < map.channels; c++)
            x[c] = (float)((x[c] - mean) / spread * norm->scale[c] + norm->shift[c]);
    }
    return map;
}

static feature_map run_acai(feature_map map, const sl_acai_trunk *trunk)
{
    for (int i = 0; i < 4; i++) {
        map = convolve(map, &trunk->depthwise[i], (conv_form){1, 0, true, SL_ACTIVATION_NONE});
        map = convolve(map, &trunk->pointwise[i], (conv_form){1, 0, false, SL_ACTIVATION_RELU});
        if (i % 2 == 1)
            map = max_pool(map, 2);
    }
    return mean_over_pixels(map);
}

static feature_map run_btsbot1(feature_map map, const sl_btsbot1_trunk *trunk)
{
    for (int i = 0; i < 4; i++) {
        map = convolve(map, &trunk->convs[i], (conv_form){1, 2, false, SL_ACTIVATION_RELU});
        if (i % 2 == 1)
            map = max_pool(map, i == 1 ? 2 : 4);
    }
    return map;
}

static feature_map run_block(feature_map in, const sl_convnext_block *block)
{
    feature_map map =
        convolve(copy_of(in), &block->depthwise, (conv_form){1, 3, true, SL_ACTIVATION_NONE});
    map = normalise(map, &block->norm);
    map = convolve(map, &block->expand, (conv_form){1, 0, false, SL_ACTIVATION_GELU});
    map = convolve(map, &block->project, (conv_form){1, 0, false, SL_ACTIVATION_NONE});
    for (size_t i = 0; map.values && in.values && i < map_size(map); i++)
        map.values[i] = in.values[i] + block->gamma[i % (size_t)map.channels] * map.values[i];
    free(in.values);
    return map;
}

static feature_map run_convnext(feature_map map, const sl_convnext_trunk *trunk)
{
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        const sl_convnext_stage *stage = &trunk->stages[s];
        conv_form entry = {stage->entry.kernel, 0, false, SL_ACTIVATION_NONE};
        map = s == 0 ? normalise(convolve(map, &stage->entry, entry), &stage->norm)
                     : convolve(normalise(map, &stage->norm), &stage->entry, entry);
        for (int b = 0; b < stage->block_count; b++)
            map = run_block(map, &stage->blocks[b]);
    }
    return normalise(mean_over_pixels(map), &trunk->final_norm);
}

bool sl_network_embed_ref(const sl_network *network, const float image[SL_IMAGE_FLOATS],
                          float *embedding)
{
    feature_map map = {SL_STAMP_SIDE, SL_STAMP_COUNT, NULL};
    map.values = calloc(map_size(map), sizeof(float));
    for (int c = 0; map.values && c < SL_STAMP_COUNT; c++)
        for (int row = 0; row < SL_STAMP_SIDE; row++)
            for (int column = 0; column < SL_STAMP_SIDE; column++)
                pixel(map, row, column)[c] =
                    image[c * SL_STAMP_FLOATS + row * SL_STAMP_STRIDE + column];

    if (network->architecture == SL_ARCHITECTURE_ACAI)
        map = run_acai(map, &network->acai);
    else if (network->architecture == SL_ARCHITECTURE_BTSBOT1)
        map = run_btsbot1(map, &network->btsbot1);
    else
        map = run_convnext(map, &network->convnext);
    if (!map.values)
        return false;
    memcpy(embedding, map.values, map_size(map) * sizeof(float));
    free(map.values);
    return true;
}

/* A dense layer is a 1x1 convolution of one pixel. */
static feature_map run_mlp(feature_map map, const sl_mlp *mlp)
{
    for (int i = 0; i < mlp->count; i++) {
        const sl_dense *layer = &mlp->layers[i];
        sl_conv conv = {layer->inputs, layer->outputs, 1, layer->weight, layer->bias};
        map = convolve(map, &conv, (conv_form){1, 0, false, layer->activation});
    }
    return map;
}

bool sl_network_logit_ref(const sl_network *network, const float *embedding,
                          const float features[SL_FEATURE_COUNT], float *logit)
{
    const sl_head *head = &network->head;
    feature_map branch = {1, SL_FEATURE_COUNT, calloc(SL_FEATURE_COUNT, sizeof(float))};
    for (int i = 0; branch.values && i < SL_FEATURE_COUNT; i++)
        branch.values[i] = (float)((double)features[i] * head->scale[i] + head->shift[i]);
    branch = run_mlp(branch, &head->features);

    size_t image_part = (size_t)network->embedding_size;
    feature_map joint = map_after(branch, 1, network->embedding_size + branch.channels);
    if (joint.values) {
        memcpy(joint.values, embedding, image_part * sizeof(float));
        memcpy(joint.values + image_part, branch.values, map_size(branch) * sizeof(float));
    }
    free(branch.values);
    joint = run_mlp(joint, &head->joint);
    if (!joint.values)
        return false;
    *logit = joint.values[0];
    free(joint.values);
    return true;
}
