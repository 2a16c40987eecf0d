/* What an ONNX graph computes for one alert, with no trace of layouts, names or exporters.
 *
 * Each layer is a function of its inputs alone and gives side x side pixels of `channels` numbers.
 * A vector is one pixel, so a dense layer is a 1x1 convolution. */
#pragma once

#include "model/onnx_file.h"

enum { SL_MAX_LAYER_CHANNELS = 1 << 20 };

/* clang-format off */
#define SL_LAYER_KINDS(X)                                                                          \
    X(IMAGE, "the image")                                                                          \
    X(FEATURES, "the features")                                                                    \
    X(CONV, "a convolution or dense layer") /* without its bias */                                 \
    X(AFFINE, "a scale or shift per channel")                                                      \
    X(SCALAR, "a scale or shift")                                                                  \
    X(RELU, "a ReLU")                                                                              \
    X(GELU, "a GELU")                                                                              \
    X(SIGMOID, "a sigmoid")                                                                        \
    X(NORMALISE, "a layer normalisation") /* without its scale and shift */                        \
    X(MAX_POOL, "a max pool")                                                                      \
    X(PIXEL_MEAN, "a mean over pixels")                                                            \
    X(FLATTEN, "a flattening")                                                                     \
    X(CONCAT, "a concatenation")                                                                   \
    X(ADD, "a sum")                                                                                \
    /* The rest are pieces of an expanded GELU or layer normalisation. */                          \
    X(ERF, "an error function")                                                                    \
    X(CHANNEL_MEAN, "a mean over channels")                                                        \
    X(CENTRE, "the subtraction of a mean")                                                         \
    X(SQUARE, "a square")                                                                          \
    X(ROOT, "a square root")                                                                       \
    X(RECIPROCAL, "a reciprocal")

typedef enum {
#define SL_ENUMERATE(name, words) SL_LAYER_##name,
    SL_LAYER_KINDS(SL_ENUMERATE)
#undef SL_ENUMERATE
} sl_layer_kind;
/* clang-format on */

typedef struct {
    int kernel, stride, padding;
    bool depthwise;
} sl_window;

typedef struct sl_layer {
    sl_layer_kind kind;
    const struct sl_layer *input, *other; /* `other` is the second input of CONCAT and ADD */
    int side, channels;
    int order; /* greater than that of any layer that it depends on */
    bool sees_image;
    sl_window window;           /* CONV, MAX_POOL */
    const float *weight;        /* CONV: as sl_conv holds it, unless `transposed` */
    bool transposed;            /* CONV: [inputs][outputs]. FLATTEN: [channel][row][column] */
    const float *scale, *shift; /* AFFINE: [channels], or NULL */
    double factor, offset;      /* SCALAR: x * factor + offset. NORMALISE: `offset` is epsilon */
} sl_layer;

/* Gives the layer behind the graph's output; layers live in the file's arena. Fails on any
 * operator, attribute or layout whose meaning the layers cannot hold. */
starling_status sl_layers_trace(sl_onnx_file *file, const sl_layer **output, starling_error *why);
