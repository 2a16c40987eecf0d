/* Walks from the score back to the inputs, taking the layers that each architecture has in turn.
 * Scales and shifts that follow a layer are folded into its weights. */
#include "model/match.h"

#include "model/graph/layers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FOLDED_STEPS = 16, MAX_NETWORK_FLOATS = SL_MAX_MODEL_BYTES / sizeof(float) };

typedef struct {
    const sl_layer *at; /* the next layer to take */
    sl_network *network;
    size_t floats_left;
    starling_error *why;
} matcher;

#define refuse(m, ...) sl_fail((m)->why, STARLING_UNAVAILABLE, __VA_ARGS__)

static const char *describe(sl_layer_kind kind)
{
#define WORDS(name, words) words,
    static const char *const descriptions[] = {SL_LAYER_KINDS(WORDS)};
    return descriptions[kind];
}

static starling_status take(matcher *m, sl_layer_kind kind)
{
    if (m->at->kind != kind)
        return refuse(m, "%s is where %s should be", describe(m->at->kind), describe(kind));
    m->at = m->at->input;
    return STARLING_OK;
}

static starling_status take_window(matcher *m, sl_layer_kind kind, sl_window wanted)
{
    sl_window found = m->at->window;
    SL_TRY(take(m, kind));
    if (found.kernel == wanted.kernel && found.stride == wanted.stride &&
        found.padding == wanted.padding && found.depthwise == wanted.depthwise)
        return STARLING_OK;
    return refuse(m, "%s has kernel %d, stride %d, padding %d%s in place of %d, %d, %d%s",
                  describe(kind), found.kernel, found.stride, found.padding,
                  found.depthwise ? ", depthwise" : "", wanted.kernel, wanted.stride,
                  wanted.padding, wanted.depthwise ? ", depthwise" : "");
}

static starling_status new_floats(matcher *m, size_t count, float **values)
{
    if (count > m->floats_left)
        return refuse(m, "over the limit of %d weights", MAX_NETWORK_FLOATS);
    m->floats_left -= count;
    *values = sl_network_floats(m->network, count);
    return *values ? STARLING_OK : sl_out_of_memory(m->why);
}

static starling_status check_finite(matcher *m, const float *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite ? STARLING_OK : refuse(m, "a weight is not finite");
}

static bool is_affine(const sl_layer *layer)
{
    return layer->kind == SL_LAYER_AFFINE || layer->kind == SL_LAYER_SCALAR;
}

/* Takes up to `steps` scales and shifts, as one of each for every channel. */
static starling_status take_affine(matcher *m, int steps, float **scale, float **shift)
{
    size_t channels = (size_t)m->at->channels;
    SL_TRY(new_floats(m, channels, scale));
    SL_TRY(new_floats(m, channels, shift));
    const sl_layer *last = m->at;
    for (int i = 0; i < steps && is_affine(m->at); i++)
        m->at = m->at->input;
    for (size_t c = 0; c < channels; c++) {
        double factor = 1, offset = 0;
        for (const sl_layer *step = last; step != m->at; step = step->input) {
            bool scalar = step->kind == SL_LAYER_SCALAR;
            offset += factor * (scalar ? step->offset : step->shift ? step->shift[c] : 0);
            factor *= scalar ? step->factor : step->scale ? step->scale[c] : 1;
        }
        (*scale)[c] = (float)factor;
        (*shift)[c] = (float)offset;
    }
    SL_TRY(check_finite(m, *scale, channels));
    return check_finite(m, *shift, channels);
}

static starling_status take_conv(matcher *m, sl_window window, sl_conv *conv)
{
    float *scale, *bias, *weight;
    SL_TRY(take_affine(m, MAX_FOLDED_STEPS, &scale, &bias));
    const sl_layer *layer = m->at;
    SL_TRY(take_window(m, SL_LAYER_CONV, window));
    size_t outputs = (size_t)layer->channels;
    size_t span = (size_t)(window.depthwise ? 1 : m->at->channels) * (size_t)window.kernel *
                  (size_t)window.kernel;
    size_t output_step = layer->transposed ? 1 : span, input_step = layer->transposed ? outputs : 1;
    SL_TRY(new_floats(m, outputs * span, &weight));
    for (size_t o = 0; o < outputs; o++)
        for (size_t i = 0; i < span; i++)
            weight[o * span + i] = scale[o] * layer->weight[o * output_step + i * input_step];
    *conv = (sl_conv){m->at->channels, layer->channels, window.kernel, weight, bias};
    return check_finite(m, weight, outputs * span);
}

static starling_status take_pointwise(matcher *m, sl_conv *conv)
{
    return take_conv(m, (sl_window){.kernel = 1, .stride = 1}, conv);
}

static starling_status take_norm(matcher *m, sl_layer_norm *norm)
{
    float *scale, *shift;
    SL_TRY(take_affine(m, MAX_FOLDED_STEPS, &scale, &shift));
    *norm = (sl_layer_norm){scale, shift, (float)m->at->offset};
    SL_TRY(take(m, SL_LAYER_NORMALISE));
    return isnormal(norm->epsilon) && norm->epsilon > 0
               ? STARLING_OK
               : refuse(m, "a layer normalisation's epsilon is not a positive number");
}

static starling_status take_pool(matcher *m, int side)
{
    return take_window(m, SL_LAYER_MAX_POOL, (sl_window){.kernel = side, .stride = side});
}

static starling_status take_acai(matcher *m, sl_acai_trunk *trunk)
{
    SL_TRY(take(m, SL_LAYER_PIXEL_MEAN));
    for (int i = 3; i >= 0; i--) {
        if (i % 2 == 1)
            SL_TRY(take_pool(m, 2));
        SL_TRY(take(m, SL_LAYER_RELU));
        SL_TRY(take_pointwise(m, &trunk->pointwise[i]));
        SL_TRY(take_conv(m, (sl_window){3, 1, 0, true}, &trunk->depthwise[i]));
    }
    return take(m, SL_LAYER_IMAGE);
}

static starling_status take_btsbot1(matcher *m, sl_btsbot1_trunk *trunk)
{
    SL_TRY(take(m, SL_LAYER_FLATTEN));
    for (int i = 3; i >= 0; i--) {
        if (i % 2 == 1)
            SL_TRY(take_pool(m, i == 1 ? 2 : 4));
        SL_TRY(take(m, SL_LAYER_RELU));
        SL_TRY(take_conv(m, (sl_window){5, 1, 2, false}, &trunk->convs[i]));
    }
    return take(m, SL_LAYER_IMAGE);
}

static starling_status take_block(matcher *m, sl_convnext_block *block)
{
    const sl_layer *a = m->at->input, *b = m->at->other;
    const sl_layer *shortcut = a->order < b->order ? a : b;
    m->at = shortcut == a ? b : a;
    /* Gamma can be 1e-6, so it stays apart from weights that a kernel may round to float16. */
    float *gamma, *no_shift;
    bool has_gamma = is_affine(m->at) && !m->at->shift && m->at->offset == 0;
    SL_TRY(take_affine(m, has_gamma, &gamma, &no_shift));
    block->gamma = gamma;
    SL_TRY(take_pointwise(m, &block->project));
    SL_TRY(take(m, SL_LAYER_GELU));
    SL_TRY(take_pointwise(m, &block->expand));
    SL_TRY(take_norm(m, &block->norm));
    SL_TRY(take_conv(m, (sl_window){7, 1, 3, true}, &block->depthwise));
    return m->at == shortcut ? STARLING_OK : refuse(m, "a shortcut does not span just one block");
}

static starling_status take_blocks(matcher *m, sl_convnext_stage *stage)
{
    sl_convnext_block *end = stage->blocks + SL_MAX_STAGE_BLOCKS;
    for (; m->at->kind == SL_LAYER_ADD; stage->block_count++) {
        if (stage->block_count == SL_MAX_STAGE_BLOCKS)
            return refuse(m, "over the limit of %d blocks in a stage", SL_MAX_STAGE_BLOCKS);
        SL_TRY(take_block(m, end - 1 - stage->block_count));
    }
    memmove(stage->blocks, end - stage->block_count, (size_t)stage->block_count * sizeof *end);
    return stage->block_count ? STARLING_OK : take(m, SL_LAYER_ADD);
}

/* The last stage has one pixel, so its mean is no layer. */
static starling_status take_convnext(matcher *m, sl_convnext_trunk *trunk)
{
    SL_TRY(take_norm(m, &trunk->final_norm));
    for (sl_convnext_stage *stage = &trunk->stages[SL_CONVNEXT_STAGES - 1]; stage > trunk->stages;
         stage--) {
        SL_TRY(take_blocks(m, stage));
        SL_TRY(take_conv(m, (sl_window){2, 2, 0, false}, &stage->entry));
        SL_TRY(take_norm(m, &stage->norm));
    }
    SL_TRY(take_blocks(m, &trunk->stages[0]));
    SL_TRY(take_norm(m, &trunk->stages[0].norm));
    SL_TRY(take_conv(m, (sl_window){4, 4, 0, false}, &trunk->stages[0].entry));
    return take(m, SL_LAYER_IMAGE);
}

static starling_status take_trunk(matcher *m)
{
    sl_network *network = m->network;
    network->embedding_size = m->at->channels;
    starling_status status;
    if (m->at->kind == SL_LAYER_PIXEL_MEAN) {
        network->architecture = SL_ARCHITECTURE_ACAI;
        status = take_acai(m, &network->acai);
    } else if (m->at->kind == SL_LAYER_FLATTEN) {
        network->architecture = SL_ARCHITECTURE_BTSBOT1;
        status = take_btsbot1(m, &network->btsbot1);
    } else {
        network->architecture = SL_ARCHITECTURE_CONVNEXT;
        status = take_convnext(m, &network->convnext);
    }
    return status == STARLING_OK ? status
                                 : sl_wrap(m->why, status, "the image branch is not that of %s",
                                           sl_architecture_name(network->architecture));
}

static bool reaches(const sl_layer *layer, sl_layer_kind kind)
{
    while (is_affine(layer))
        layer = layer->input;
    return layer->kind == kind;
}

/* Takes one or more dense layers, back to `source` or to a scale and shift of it. */
static starling_status take_mlp(matcher *m, sl_layer_kind source, sl_mlp *mlp)
{
    do {
        if (mlp->count == SL_MAX_DENSE_LAYERS)
            return refuse(m, "over the limit of %d dense layers in a row", SL_MAX_DENSE_LAYERS);
        sl_activation activation = m->at->kind == SL_LAYER_RELU   ? SL_ACTIVATION_RELU
                                   : m->at->kind == SL_LAYER_GELU ? SL_ACTIVATION_GELU
                                                                  : SL_ACTIVATION_NONE;
        if (activation != SL_ACTIVATION_NONE)
            m->at = m->at->input;
        sl_conv conv;
        SL_TRY(take_pointwise(m, &conv));
        memmove(mlp->layers + 1, mlp->layers, (size_t)mlp->count++ * sizeof *mlp->layers);
        mlp->layers[0] = (sl_dense){conv.inputs, conv.outputs, conv.weight, conv.bias, activation};
    } while (!reaches(m->at, source));
    return STARLING_OK;
}

static starling_status take_features(matcher *m, sl_head *head)
{
    float *scale, *shift;
    SL_TRY(take_mlp(m, SL_LAYER_FEATURES, &head->features));
    SL_TRY(take_affine(m, MAX_FOLDED_STEPS, &scale, &shift));
    memcpy(head->scale, scale, sizeof head->scale);
    memcpy(head->shift, shift, sizeof head->shift);
    return take(m, SL_LAYER_FEATURES);
}

/* Puts the first joint layer's inputs in our order: pixel after pixel, then the features. */
static starling_status order_inputs(matcher *m, const sl_layer *concat, const sl_layer *image,
                                    sl_dense *layer)
{
    size_t inputs = (size_t)layer->inputs, embedding = (size_t)image->channels;
    size_t image_at = image == concat->input ? 0 : inputs - embedding;
    size_t features_at = image == concat->input ? embedding : 0;
    bool channels_first = image->kind == SL_LAYER_FLATTEN && image->transposed;
    size_t channels = channels_first ? (size_t)image->input->channels : embedding;
    float *ordered;
    SL_TRY(new_floats(m, (size_t)layer->outputs * inputs, &ordered));
    for (size_t i = 0; i < inputs; i++) {
        size_t from = i < embedding
                          ? image_at + i % channels * (embedding / channels) + i / channels
                          : features_at + i - embedding;
        for (size_t o = 0; o < (size_t)layer->outputs; o++)
            ordered[o * inputs + i] = layer->weight[o * inputs + from];
    }
    layer->weight = ordered;
    return STARLING_OK;
}

static starling_status take_joint(matcher *m, bool gives_logit, sl_mlp *joint,
                                  const sl_layer **concat)
{
    if (!gives_logit)
        SL_TRY(take(m, SL_LAYER_SIGMOID));
    SL_TRY(take_mlp(m, SL_LAYER_CONCAT, joint));
    if (joint->layers[joint->count - 1].activation != SL_ACTIVATION_NONE)
        return refuse(m, "the last layer has an activation");
    *concat = m->at;
    return take(m, SL_LAYER_CONCAT);
}

static starling_status take_network(matcher *m, bool gives_logit)
{
    sl_head *head = &m->network->head;
    const sl_layer *concat;
    starling_status status = take_joint(m, gives_logit, &head->joint, &concat);
    if (status != STARLING_OK)
        return sl_wrap(m->why, status, "in the last layers");
    const sl_layer *image = concat->input->sees_image ? concat->input : concat->other;
    m->at = image == concat->input ? concat->other : concat->input;
    status = take_features(m, head);
    if (status != STARLING_OK)
        return sl_wrap(m->why, status, "in the features' branch");
    m->at = image;
    SL_TRY(take_trunk(m));
    return order_inputs(m, concat, image, &head->joint.layers[0]);
}

starling_status sl_network_match(sl_onnx_file *file, sl_network **network, starling_error *why)
{
    *network = NULL;
    matcher m = {.floats_left = MAX_NETWORK_FLOATS, .why = why};
    SL_TRY(sl_layers_trace(file, &m.at, why));
    m.network = calloc(1, sizeof *m.network);
    if (!m.network)
        return sl_out_of_memory(why);
    starling_status status = take_network(&m, file->ports.logit);
    if (status == STARLING_OK)
        *network = m.network;
    else
        sl_network_free(m.network);
    return status;
}
