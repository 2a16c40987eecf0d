/* A classifier's weights, in one form whatever exporter wrote its file. */
#pragma once

#include "record/model_input.h"

enum { SL_MAX_DENSE_LAYERS = 4, SL_CONVNEXT_STAGES = 4, SL_MAX_STAGE_BLOCKS = 16 };

typedef enum {
    SL_ACTIVATION_NONE,
    SL_ACTIVATION_RELU,
    SL_ACTIVATION_GELU /* the exact, erf form */
} sl_activation;

typedef struct {
    int inputs, outputs;
    const float *weight; /* [outputs][inputs] */
    const float *bias;   /* [outputs]; zeros if the file has none */
    sl_activation activation;
} sl_dense;

typedef struct {
    int count;
    sl_dense layers[SL_MAX_DENSE_LAYERS];
} sl_mlp;

/* Stride, padding and activation follow from its place in the architecture. */
typedef struct {
    int inputs, outputs, kernel; /* channels, channels, pixels on a side */
    const float *weight;         /* [outputs][inputs, or 1 if depthwise][row][column] */
    const float *bias;           /* [outputs]; zeros if the file has none */
} sl_conv;

/* Normalises each pixel over its channels. */
typedef struct {
    const float *scale, *shift; /* [channels] */
    float epsilon;
} sl_layer_norm;

/* Four of (3x3 depthwise without padding, 1x1, ReLU), a 2x2 max pool after the second and the
 * fourth, then the mean over pixels. */
typedef struct {
    sl_conv depthwise[4], pointwise[4];
} sl_acai_trunk;

/* Four of (5x5 with padding 2, ReLU), a 2x2 max pool after the second and a 4x4 one after the
 * fourth. The embedding is [row][column][channel]. */
typedef struct {
    sl_conv convs[4];
} sl_btsbot1_trunk;

/* x + gamma * project(GELU(expand(norm(depthwise(x))))); the depthwise 7x7 has padding 3. */
typedef struct {
    sl_conv depthwise;
    sl_layer_norm norm;
    sl_conv expand, project; /* 1x1 */
    const float *gamma;      /* [channels] */
} sl_convnext_block;

/* The first stage enters by `entry` (4x4, stride 4) and then `norm`; the others by `norm` and then
 * `entry` (2x2, stride 2). Neither is padded. */
typedef struct {
    sl_conv entry;
    sl_layer_norm norm;
    int block_count;
    sl_convnext_block blocks[SL_MAX_STAGE_BLOCKS];
} sl_convnext_stage;

/* The stages, the mean over pixels, then `final_norm`. */
typedef struct {
    sl_convnext_stage stages[SL_CONVNEXT_STAGES];
    sl_layer_norm final_norm;
} sl_convnext_trunk;

/* score = sigmoid(joint(embedding followed by features(raw features * scale + shift))) */
typedef struct {
    float scale[SL_FEATURE_COUNT], shift[SL_FEATURE_COUNT];
    sl_mlp features;
    sl_mlp joint; /* ends in one output, the logit */
} sl_head;

typedef enum {
    SL_ARCHITECTURE_ACAI,
    SL_ARCHITECTURE_BTSBOT1,
    SL_ARCHITECTURE_CONVNEXT /* BTSbot v2 */
} sl_architecture;

typedef struct {
    sl_architecture architecture;
    union {
        sl_acai_trunk acai;
        sl_btsbot1_trunk btsbot1;
        sl_convnext_trunk convnext;
    };
    int embedding_size; /* floats that the trunk gives the head */
    sl_head head;
    void *storage; /* owns the weights */
} sl_network;

/* Zeros that last as long as the network, which came from calloc; NULL if memory runs out. */
float *sl_network_floats(sl_network *network, size_t count);

/* Frees a network and its weights. Accepts NULL. */
void sl_network_free(sl_network *network);

/* "ACAI", "BTSbot v1" or "BTSbot v2 (ConvNeXt)". */
const char *sl_architecture_name(sl_architecture architecture);
