/* Convolutions, dense layers, pools and normalisations. */
#include "model/graph/trace.h"

#include <math.h>

static starling_status check_channels_first(const sl_trace *trace)
{
    const sl_tensor *x = trace->in[0];
    SL_REQUIRE(trace,
               x->layer && x->rank == 4 && sl_axis_holds(x, 1, SL_AXIS_CHANNELS) &&
                   sl_axis_holds(x, 2, SL_AXIS_ROWS) && sl_axis_holds(x, 3, SL_AXIS_COLUMNS),
               "its input is not [alert][channel][row][column]");
    return STARLING_OK;
}

/* The number that each of a list attribute's `count` entries has; -1 if they differ or are huge. */
static int same_for_all(const sl_trace *trace, const char *name, size_t count, int otherwise)
{
    const Onnx__AttributeProto *list = sl_attribute(trace, name);
    if (!list)
        return otherwise;
    if (list->n_ints != count)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (list->ints[i] != list->ints[0] || list->ints[i] < 0 || list->ints[i] > SL_STAMP_SIDE)
            return -1;
    return (int)list->ints[0];
}

/* Completes the window of `layer`, whose kernel is set, and adds the layer. */
static starling_status slide(sl_trace *trace, sl_layer layer)
{
    sl_window *window = &layer.window;
    window->stride = same_for_all(trace, "strides", 2, 1);
    window->padding = same_for_all(trace, "pads", 4, 0);
    if (!sl_text_attribute_is(trace, "auto_pad", "NOTSET")) {
        bool same = sl_text_attribute_is(trace, "auto_pad", "SAME_UPPER") ||
                    sl_text_attribute_is(trace, "auto_pad", "SAME_LOWER");
        SL_REQUIRE(trace,
                   window->padding == 0 &&
                       (same ? window->stride == 1 && window->kernel % 2 == 1
                             : sl_text_attribute_is(trace, "auto_pad", "VALID")),
                   "its automatic padding is not the same on all sides");
        window->padding = same ? window->kernel / 2 : 0;
    }
    SL_REQUIRE(trace,
               window->kernel > 0 && window->stride > 0 && window->padding >= 0 &&
                   same_for_all(trace, "kernel_shape", 2, window->kernel) == window->kernel &&
                   same_for_all(trace, "dilations", 2, 1) == 1,
               "its window is dilated, or not the same in both directions");
    int room = layer.input->side + 2 * window->padding - window->kernel;
    SL_REQUIRE(trace, room >= 0 && room / window->stride < SL_STAMP_SIDE,
               "its window does not fit its input");
    layer.side = room / window->stride + 1;
    sl_tensor_set_axis(&trace->out, 1, SL_AXIS_CHANNELS, layer.channels);
    sl_tensor_set_axis(&trace->out, 2, SL_AXIS_ROWS, layer.side);
    sl_tensor_set_axis(&trace->out, 3, SL_AXIS_COLUMNS, layer.side);
    return sl_trace_layer(trace, layer);
}

static bool is_list_of(const sl_tensor *tensor, int64_t count)
{
    return tensor->floats && tensor->rank == 1 && tensor->dims[0] == count;
}

static starling_status convolution(sl_trace *trace)
{
    SL_TRY(check_channels_first(trace));
    const sl_layer *x = trace->in[0]->layer;
    const sl_tensor *weight = trace->in[1], *bias = trace->in[2];
    SL_REQUIRE(trace, weight->floats && weight->rank == 4 && weight->dims[2] == weight->dims[3],
               "its weights are not constant, square filters");
    int64_t groups = sl_integer_attribute(trace, "group", 1), outputs = weight->dims[0];
    SL_REQUIRE(trace,
               groups == 1 ? weight->dims[1] == x->channels
                           : groups == x->channels && outputs == groups && weight->dims[1] == 1,
               "it is neither a full nor a depthwise convolution");
    sl_window window = {.kernel = (int)weight->dims[2], .depthwise = groups > 1};
    SL_TRY(slide(trace, (sl_layer){SL_LAYER_CONV, x, .channels = (int)outputs, .window = window,
                                   .weight = weight->floats}));
    if (!bias)
        return STARLING_OK;
    SL_REQUIRE(trace, is_list_of(bias, outputs), "its bias is not one number for each output");
    return sl_trace_shift(trace, &(sl_tensor){3, {outputs, 1, 1}, .floats = bias->floats});
}

static starling_status max_pool(sl_trace *trace)
{
    SL_TRY(check_channels_first(trace));
    SL_REQUIRE(trace, sl_integer_attribute(trace, "ceil_mode", 0) == 0, "it keeps partial windows");
    const sl_layer *x = trace->in[0]->layer;
    sl_window window = {.kernel = same_for_all(trace, "kernel_shape", 2, -1)};
    return slide(trace,
                 (sl_layer){SL_LAYER_MAX_POOL, x, .channels = x->channels, .window = window});
}

/* The second input is [inputs][outputs] if `transposed`, else [outputs][inputs]. */
static starling_status dense(sl_trace *trace, bool transposed)
{
    const sl_tensor *x = trace->in[0], *weight = trace->in[1];
    SL_REQUIRE(trace,
               x->layer && sl_axis_holds(x, x->rank - 1, SL_AXIS_CHANNELS) && weight->floats &&
                   weight->rank == 2 && weight->dims[!transposed] == x->layer->channels,
               "it does not multiply the channels by a constant matrix");
    int outputs = (int)weight->dims[transposed];
    sl_tensor_set_axis(&trace->out, x->rank - 1, SL_AXIS_CHANNELS, outputs);
    return sl_trace_layer(trace, (sl_layer){SL_LAYER_CONV, x->layer, .channels = outputs,
                                            .window = {.kernel = 1, .stride = 1},
                                            .weight = weight->floats, .transposed = transposed});
}

static starling_status matmul(sl_trace *trace) { return dense(trace, true); }

static starling_status gemm(sl_trace *trace)
{
    SL_REQUIRE(trace,
               trace->in[0]->rank == 2 && sl_integer_attribute(trace, "transA", 0) == 0 &&
                   sl_float_attribute(trace, "alpha", 1) == 1 &&
                   sl_float_attribute(trace, "beta", 1) == 1,
               "it scales or transposes its input");
    SL_TRY(dense(trace, sl_integer_attribute(trace, "transB", 0) == 0));
    return trace->in[2] ? sl_trace_shift(trace, trace->in[2]) : STARLING_OK;
}

/* What runs along the axes in `mask`, together. */
static unsigned held_by(const sl_tensor *tensor, unsigned mask)
{
    unsigned held = 0;
    for (int i = 0; i < tensor->rank; i++)
        held |= mask >> i & 1 ? tensor->axes[i] : 0;
    return held;
}

static starling_status average(sl_trace *trace, unsigned mask)
{
    const sl_layer *x = trace->out.layer;
    unsigned held = held_by(&trace->out, mask);
    SL_REQUIRE(trace, x && (held == 0 || held == SL_AXIS_PIXELS || held == SL_AXIS_CHANNELS),
               "it averages over something other than all pixels or all channels");
    for (int i = 0; i < trace->out.rank; i++)
        if (mask >> i & 1)
            sl_tensor_set_axis(&trace->out, i, 0, 1);
    if (held == 0)
        return STARLING_OK;
    return sl_trace_layer(trace, held == SL_AXIS_PIXELS
                                     ? (sl_layer){SL_LAYER_PIXEL_MEAN, x, .side = 1}
                                     : (sl_layer){SL_LAYER_CHANNEL_MEAN, x, .channels = 1});
}

static starling_status global_average_pool(sl_trace *trace) { return average(trace, ~0u << 2); }

static starling_status reduce_mean(sl_trace *trace)
{
    unsigned mask;
    SL_TRY(sl_trace_axes(trace, trace->out.rank, &mask));
    SL_TRY(average(trace, mask));
    int64_t keep = sl_integer_attribute(trace, "keepdims", 1);
    SL_REQUIRE(trace, keep == 0 || keep == 1, "keepdims is neither 0 nor 1");
    if (!keep)
        sl_tensor_drop_axes(&trace->out, mask);
    return STARLING_OK;
}

static starling_status layer_normalization(sl_trace *trace)
{
    const sl_tensor *x = trace->in[0];
    int64_t first = sl_position(sl_integer_attribute(trace, "axis", -1), x->rank);
    SL_REQUIRE(trace, x->layer && first >= 0 && held_by(x, ~0u << first) == SL_AXIS_CHANNELS,
               "it does not normalise each pixel over its channels");
    SL_REQUIRE(trace, sl_integer_attribute(trace, "stash_type", 1) == 1, "it is not in float32");
    SL_TRY(
        sl_trace_layer(trace, (sl_layer){SL_LAYER_NORMALISE, x->layer,
                                         .offset = sl_float_attribute(trace, "epsilon", 1e-5f)}));
    SL_TRY(sl_trace_scale(trace, trace->in[1]));
    return trace->in[2] ? sl_trace_shift(trace, trace->in[2]) : STARLING_OK;
}

static starling_status batch_normalization(sl_trace *trace)
{
    const sl_tensor *const *in = trace->in;
    SL_REQUIRE(trace,
               in[0]->layer && sl_axis_holds(in[0], 1, SL_AXIS_CHANNELS) &&
                   sl_integer_attribute(trace, "training_mode", 0) == 0,
               "it is training, or its second axis is not the channels");
    int channels = in[0]->layer->channels;
    for (int i = 1; i <= 4; i++)
        SL_REQUIRE(trace, is_list_of(in[i], channels), "input %d is not a number per channel", i);
    const float *gain = in[1]->floats, *bias = in[2]->floats;
    const float *mean = in[3]->floats, *variance = in[4]->floats;
    double epsilon = sl_float_attribute(trace, "epsilon", 1e-5f);
    float *scale = sl_arena_take(trace->arena, (size_t)channels, 2 * sizeof(float));
    if (!scale)
        return sl_out_of_memory(trace->why);
    float *shift = scale + channels;
    for (int c = 0; c < channels; c++) {
        scale[c] = (float)(gain[c] / sqrt(variance[c] + epsilon));
        shift[c] = (float)(bias[c] - (double)mean[c] * scale[c]);
    }
    return sl_trace_layer(
        trace, (sl_layer){SL_LAYER_AFFINE, in[0]->layer, .scale = scale, .shift = shift});
}

#define WINDOW_ATTRIBUTES "auto_pad:s dilations:I kernel_shape:I pads:I strides:I "

const sl_operator sl_network_operators[] = {
    {"Conv", convolution, 2, 3, WINDOW_ATTRIBUTES "group:i "},
    {"MaxPool", max_pool, 1, 1, WINDOW_ATTRIBUTES "ceil_mode:i storage_order:i "},
    {"MatMul", matmul, 2, 2, ""},
    {"Gemm", gemm, 2, 3, "alpha:f beta:f transA:i transB:i "},
    {"GlobalAveragePool", global_average_pool, 1, 1, ""},
    {"ReduceMean", reduce_mean, 1, 2, "axes:I keepdims:i noop_with_empty_axes:i "},
    {"LayerNormalization", layer_normalization, 2, 3, "axis:i epsilon:f stash_type:i "},
    {"BatchNormalization", batch_normalization, 5, 5, "epsilon:f momentum:f training_mode:i "},
    {NULL},
};
