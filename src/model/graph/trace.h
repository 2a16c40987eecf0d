/* Runs an ONNX graph on a batch of one alert, with layers in place of numbers. */
#pragma once

#include "model/graph/layers.h"

enum { SL_MAX_RANK = 6, SL_MAX_NODE_INPUTS = 6 };

/* What runs along one axis of a tensor; 0 for an axis of length 1. */
enum {
    SL_AXIS_ROWS = 1,
    SL_AXIS_COLUMNS = 2,
    SL_AXIS_PIXELS = SL_AXIS_ROWS | SL_AXIS_COLUMNS, /* row after row */
    SL_AXIS_CHANNELS = 4
};

/* A tensor: a layer's output in some layout, or a constant. One with none of `layer`, `floats` and
 * `integers` is a constant that we cannot read. */
typedef struct {
    int rank;
    int64_t dims[SL_MAX_RANK];
    uint8_t axes[SL_MAX_RANK]; /* of a layer's output */
    const sl_layer *layer;
    const float *floats;
    const int64_t *integers;
} sl_tensor;

/* One operator being traced. Its attributes' names and types have been checked. */
typedef struct {
    sl_arena *arena;
    int layer_count;
    const Onnx__NodeProto *node;
    const sl_tensor *in[SL_MAX_NODE_INPUTS]; /* NULL if left out */
    sl_tensor out;                           /* starts as a copy of the first input */
    starling_error *why;
} sl_trace;

typedef struct {
    const char *type;
    starling_status (*run)(sl_trace *trace);
    int min_inputs, max_inputs;
    /* Those that `run` accounts for, as "name:type ": i, f, s, t for an integer, a float, a string
     * and a tensor, and capitals for lists. */
    const char *attributes;
} sl_operator;

/* Each ends with a NULL type. */
extern const sl_operator sl_shape_operators[], sl_arithmetic_operators[], sl_network_operators[];

#define SL_REQUIRE(trace, condition, ...)                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return sl_fail((trace)->why, STARLING_UNAVAILABLE, __VA_ARGS__);                       \
    } while (0)

const Onnx__AttributeProto *sl_attribute(const sl_trace *trace, const char *name); /* or NULL */
int64_t sl_integer_attribute(const sl_trace *trace, const char *name, int64_t otherwise);
float sl_float_attribute(const sl_trace *trace, const char *name, float otherwise);
/* True as well if the attribute is absent. */
bool sl_text_attribute_is(const sl_trace *trace, const char *name, const char *text);

/* The `axes` attribute, or the second input, as a bit for each axis of a tensor of this rank. */
starling_status sl_trace_axes(const sl_trace *trace, int rank, unsigned *mask);

/* Makes trace->out the output of a new layer that reads `layer.input`. A side or a number of
 * channels that is left 0 stays as it was. */
starling_status sl_trace_layer(sl_trace *trace, sl_layer layer);

/* Multiplies trace->out by a constant that broadcasts per channel, or adds one to it. */
starling_status sl_trace_scale(sl_trace *trace, const sl_tensor *constant);
starling_status sl_trace_shift(sl_trace *trace, const sl_tensor *constant);

sl_tensor sl_tensor_read(const Onnx__TensorProto *stored);
int64_t sl_tensor_size(const sl_tensor *tensor);
void sl_tensor_set_axis(sl_tensor *tensor, int axis, uint8_t content, int64_t length);
void sl_tensor_drop_axes(sl_tensor *tensor, unsigned mask);

/* Whether a layer's output has all its rows, columns or channels along this axis. */
bool sl_axis_holds(const sl_tensor *tensor, int axis, uint8_t content);

/* Counts a negative position from the end; -1 if it is outside. */
static inline int64_t sl_position(int64_t position, int64_t count)
{
    return position < -count || position >= count ? -1 : position < 0 ? position + count : position;
}
