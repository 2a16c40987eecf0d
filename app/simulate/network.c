/* Networks of the released shapes with seeded random weights. */
#include "simulate/network.h"
#include "base/random.h"

#include <stdlib.h>

/* A layer's gain is the RMS of its outputs over that of its inputs. */
#define RELU_GAIN M_SQRT2
#define IMAGE_GAIN 40.0      /* the RMS of a normalised stamp is 1/63 */
#define FEATURE_SPREAD 500.0 /* raw features hold -999 and counts in the thousands */

typedef struct {
    sl_network *network;
    sl_random random;
    bool failed;
} generator;

static const float *uniform(generator *g, int count, double low, double high)
{
    float *values = sl_network_floats(g->network, (size_t)count);
    g->failed |= !values;
    for (int i = 0; values && i < count; i++)
        values[i] = (float)sl_random_uniform(&g->random, low, high);
    return values;
}

static const float *weights(generator *g, int outputs, int fan_in, double gain)
{
    double bound = gain * sqrt(3.0 / fan_in);
    return uniform(g, outputs * fan_in, -bound, bound);
}

/* Mostly positive, so that few ReLUs are dead. */
static const float *biases(generator *g, int count) { return uniform(g, count, -0.1, 0.3); }

static sl_conv make_conv(generator *g, int inputs, int outputs, int kernel, double gain)
{
    sl_conv conv = {inputs, outputs, kernel, NULL, NULL};
    conv.weight = weights(g, outputs, inputs * kernel * kernel, gain);
    conv.bias = biases(g, outputs);
    return conv;
}

static sl_conv make_depthwise(generator *g, int channels, int kernel, double gain)
{
    sl_conv conv = make_conv(g, 1, channels, kernel, gain);
    conv.inputs = channels;
    return conv;
}

static sl_layer_norm make_norm(generator *g, int channels)
{
    sl_layer_norm norm = {.epsilon = 1e-6f};
    norm.scale = uniform(g, channels, 0.7, 1.3);
    norm.shift = uniform(g, channels, -0.2, 0.2);
    return norm;
}

static void add_dense(generator *g, sl_mlp *mlp, int inputs, int outputs, double gain,
                      sl_activation activation)
{
    sl_conv conv = make_conv(g, inputs, outputs, 1, gain);
    mlp->layers[mlp->count++] = (sl_dense){inputs, outputs, conv.weight, conv.bias, activation};
}

static void scale_features(generator *g)
{
    sl_head *head = &g->network->head;
    for (int i = 0; i < SL_FEATURE_COUNT; i++) {
        head->scale[i] = (float)(sl_random_uniform(&g->random, 0.5, 1.5) / FEATURE_SPREAD);
        head->shift[i] = (float)sl_random_uniform(&g->random, -0.5, 0.5);
    }
}

/* The first joint layer. It gives the image and the features an equal say, whatever their widths;
 * `image_gain` also undoes the size of the trunk's outputs. */
static void add_junction(generator *g, int outputs, double image_gain)
{
    sl_head *head = &g->network->head;
    int image = g->network->embedding_size;
    int features = head->features.layers[head->features.count - 1].outputs;
    float *weight = sl_network_floats(g->network, (size_t)outputs * (size_t)(image + features));
    g->failed |= !weight;
    for (int i = 0; weight && i < outputs * (image + features); i++) {
        double bound =
            i % (image + features) < image ? image_gain * sqrt(3.0 / image) : sqrt(3.0 / features);
        weight[i] = (float)sl_random_uniform(&g->random, -bound, bound);
    }
    head->joint.layers[head->joint.count++] = (sl_dense){
        image + features, outputs, weight, uniform(g, outputs, 0, 1), SL_ACTIVATION_RELU};
}

static void generate_acai(generator *g)
{
    static const int widths[] = {SL_STAMP_COUNT, 16, 16, 32, 32};
    sl_network *network = g->network;
    for (int i = 0; i < 4; i++) {
        network->acai.depthwise[i] = make_depthwise(g, widths[i], 3, i == 0 ? IMAGE_GAIN : 1);
        network->acai.depthwise[i].bias = uniform(g, widths[i], 0, 0);
        network->acai.pointwise[i] = make_conv(g, widths[i], widths[i + 1], 1, RELU_GAIN);
    }
    network->embedding_size = 32;
    sl_head *head = &network->head;
    for (int i = 0; i < SL_FEATURE_COUNT; i++)
        head->scale[i] = 1;
    add_dense(g, &head->features, SL_FEATURE_COUNT, 64, 1 / FEATURE_SPREAD, SL_ACTIVATION_RELU);
    add_dense(g, &head->features, 64, 32, RELU_GAIN, SL_ACTIVATION_RELU);
    add_junction(g, 16, 1);
    add_dense(g, &head->joint, 16, 1, 1, SL_ACTIVATION_NONE);
}

static void generate_btsbot1(generator *g)
{
    static const int widths[] = {SL_STAMP_COUNT, 32, 32, 64, 64};
    sl_network *network = g->network;
    for (int i = 0; i < 4; i++)
        network->btsbot1.convs[i] =
            make_conv(g, widths[i], widths[i + 1], 5, i == 0 ? IMAGE_GAIN : RELU_GAIN);
    network->embedding_size = 7 * 7 * 64;
    sl_head *head = &network->head;
    scale_features(g);
    add_dense(g, &head->features, SL_FEATURE_COUNT, 128, 1, SL_ACTIVATION_RELU);
    add_dense(g, &head->features, 128, 128, RELU_GAIN, SL_ACTIVATION_RELU);
    add_junction(g, 8, 1);
    add_dense(g, &head->joint, 8, 1, 1, SL_ACTIVATION_NONE);
}

static void generate_convnext(generator *g)
{
    static const int widths[] = {SL_STAMP_COUNT, 64, 128, 256, 512}, depths[] = {2, 2, 6, 2};
    sl_network *network = g->network;
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        sl_convnext_stage *stage = &network->convnext.stages[s];
        int width = widths[s + 1];
        stage->entry = make_conv(g, widths[s], width, s == 0 ? 4 : 2, s == 0 ? IMAGE_GAIN : 1);
        stage->norm = make_norm(g, s == 0 ? width : widths[s]);
        stage->block_count = depths[s];
        for (int b = 0; b < depths[s]; b++) {
            sl_convnext_block *block = &stage->blocks[b];
            block->depthwise = make_depthwise(g, width, 7, 2);
            block->norm = make_norm(g, width);
            block->expand = make_conv(g, width, 4 * width, 1, 1);
            block->project = make_conv(g, 4 * width, width, 1, 1);
            block->gamma = uniform(g, width, 0.1, 1);
        }
    }
    network->convnext.final_norm = make_norm(g, 512);
    network->embedding_size = 512;
    sl_head *head = &network->head;
    scale_features(g);
    add_dense(g, &head->features, SL_FEATURE_COUNT, 128, 1, SL_ACTIVATION_RELU);
    add_dense(g, &head->features, 128, 8, RELU_GAIN, SL_ACTIVATION_NONE);
    add_junction(g, 512, 1);
    add_dense(g, &head->joint, 512, 16, RELU_GAIN, SL_ACTIVATION_RELU);
    add_dense(g, &head->joint, 16, 1, 1, SL_ACTIVATION_NONE);
}

sl_network *sl_network_generate(sl_architecture architecture, uint64_t seed)
{
    generator g = {calloc(1, sizeof(sl_network)), {sl_mix64(seed)}, false};
    if (!g.network)
        return NULL;
    g.network->architecture = architecture;
    if (architecture == SL_ARCHITECTURE_ACAI)
        generate_acai(&g);
    else if (architecture == SL_ARCHITECTURE_BTSBOT1)
        generate_btsbot1(&g);
    else
        generate_convnext(&g);
    if (!g.failed)
        return g.network;
    sl_network_free(g.network);
    return NULL;
}
