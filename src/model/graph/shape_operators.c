/* Operators that move or describe numbers without changing them. */
#include "model/graph/trace.h"

#include <string.h>

static starling_status identity(sl_trace *trace)
{
    (void)trace;
    return STARLING_OK;
}

static starling_status constant(sl_trace *trace)
{
    SL_REQUIRE(trace, trace->node->n_attribute == 1, "it has no single value");
    const Onnx__AttributeProto *value = trace->node->attribute[0];
    if (value->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__TENSOR)
        trace->out = sl_tensor_read(value->t);
    else if (value->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT)
        trace->out = (sl_tensor){.floats = &value->f};
    else if (value->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT)
        trace->out = (sl_tensor){.integers = &value->i};
    else
        trace->out = (sl_tensor){1, {(int64_t)value->n_ints}, .integers = value->ints};
    return STARLING_OK;
}

static starling_status cast(sl_trace *trace)
{
    int64_t present = trace->out.integers ? ONNX__TENSOR_PROTO__DATA_TYPE__INT64
                                          : ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    SL_REQUIRE(trace, sl_integer_attribute(trace, "to", 0) == present, "it changes the type");
    return STARLING_OK;
}

static starling_status transpose_matrix(sl_trace *trace)
{
    const sl_tensor *in = trace->in[0];
    float *turned = sl_arena_take(trace->arena, (size_t)sl_tensor_size(in), sizeof(float));
    if (!turned)
        return sl_out_of_memory(trace->why);
    for (int64_t row = 0; row < in->dims[0]; row++)
        for (int64_t column = 0; column < in->dims[1]; column++)
            turned[column * in->dims[0] + row] = in->floats[row * in->dims[1] + column];
    trace->out.floats = turned;
    return STARLING_OK;
}

static starling_status transpose(sl_trace *trace)
{
    const sl_tensor *in = trace->in[0];
    const Onnx__AttributeProto *order = sl_attribute(trace, "perm");
    SL_REQUIRE(trace, !order || order->n_ints == (size_t)in->rank, "not a permutation");
    unsigned seen = 0;
    for (int i = 0; i < in->rank; i++) {
        int64_t from = order ? order->ints[i] : in->rank - 1 - i;
        SL_REQUIRE(trace, from >= 0 && from < in->rank && !(seen >> from & 1), "not a permutation");
        seen |= 1u << from;
        sl_tensor_set_axis(&trace->out, i, in->axes[from], in->dims[from]);
    }
    if (in->layer)
        return STARLING_OK;
    SL_REQUIRE(trace, in->floats && in->rank == 2 && (!order || order->ints[0] == 1),
               "it rearranges a constant that is not a matrix");
    return transpose_matrix(trace);
}

/* Gives trace->out, which has the input's numbers in new dims, what each axis now holds. */
static starling_status regroup(sl_trace *trace)
{
    static const uint8_t channels_last[] = {SL_AXIS_ROWS, SL_AXIS_COLUMNS, SL_AXIS_CHANNELS},
                         channels_first[] = {SL_AXIS_CHANNELS, SL_AXIS_ROWS, SL_AXIS_COLUMNS};
    const sl_tensor *in = trace->in[0];
    sl_tensor *out = &trace->out;
    const sl_layer *layer = in->layer;
    if (!layer)
        return STARLING_OK;

    uint8_t nesting[3 * SL_MAX_RANK] = {0}, *next = nesting; /* from the outermost */
    for (int i = 0; i < in->rank; i++)
        for (size_t k = 0; k < SL_COUNT(channels_last); k++)
            if (in->axes[i] & channels_last[k])
                *next++ = channels_last[k];

    next = nesting;
    int64_t pixels = (int64_t)layer->side * layer->side;
    for (int i = 0; i < out->rank; i++) {
        int64_t length = out->dims[i];
        if (length == 1) {
            out->axes[i] = 0;
        } else if (length == (*next == SL_AXIS_CHANNELS ? layer->channels : layer->side)) {
            out->axes[i] = *next++;
        } else if (length == pixels && next[0] == SL_AXIS_ROWS && next[1] == SL_AXIS_COLUMNS) {
            out->axes[i] = SL_AXIS_PIXELS;
            next += 2;
        } else {
            bool first = memcmp(nesting, channels_first, sizeof channels_first) == 0;
            SL_REQUIRE(trace,
                       length == sl_tensor_size(in) && length <= SL_MAX_LAYER_CHANNELS &&
                           (first || memcmp(nesting, channels_last, sizeof channels_last) == 0),
                       "it mixes pixels and channels");
            out->axes[i] = SL_AXIS_CHANNELS;
            SL_TRY(sl_trace_layer(trace, (sl_layer){SL_LAYER_FLATTEN, layer, .side = 1,
                                                    .channels = (int)length, .transposed = first}));
        }
    }
    return STARLING_OK;
}

static starling_status reshape(sl_trace *trace)
{
    const sl_tensor *in = trace->in[0], *shape = trace->in[1];
    SL_REQUIRE(trace, shape->integers && shape->rank == 1 && shape->dims[0] <= SL_MAX_RANK,
               "its shape is not a short constant list");
    sl_tensor *out = &trace->out;
    out->rank = (int)shape->dims[0];
    int64_t left = sl_tensor_size(in);
    int inferred = -1;
    for (int i = 0; i < out->rank; i++) {
        int64_t length = shape->integers[i];
        if (length == 0 && i < in->rank && !sl_integer_attribute(trace, "allowzero", 0))
            length = in->dims[i];
        if (length == -1 && inferred < 0) {
            inferred = i;
            continue;
        }
        SL_REQUIRE(trace, length > 0 && left % length == 0, "its shape does not fit one alert");
        out->dims[i] = length;
        left /= length;
    }
    SL_REQUIRE(trace, inferred >= 0 ? left > 0 : left == 1, "its shape does not fit one alert");
    if (inferred >= 0)
        out->dims[inferred] = left;
    return regroup(trace);
}

static starling_status flatten(sl_trace *trace)
{
    const sl_tensor *in = trace->in[0];
    int64_t axis = sl_position(sl_integer_attribute(trace, "axis", 1), in->rank);
    SL_REQUIRE(trace, in->layer && axis >= 0, "its axis is out of range");
    trace->out = (sl_tensor){2, {1, 1}, .layer = in->layer};
    for (int i = 0; i < in->rank; i++)
        trace->out.dims[i >= axis] *= in->dims[i];
    return regroup(trace);
}

static starling_status squeeze(sl_trace *trace)
{
    sl_tensor *out = &trace->out;
    unsigned units = 0;
    for (int i = 0; i < out->rank; i++)
        units |= (unsigned)(out->dims[i] == 1) << i;
    unsigned mask = units;
    if (trace->in[1] || sl_attribute(trace, "axes"))
        SL_TRY(sl_trace_axes(trace, out->rank, &mask));
    SL_REQUIRE(trace, (mask & ~units) == 0, "an axis is longer than 1");
    sl_tensor_drop_axes(out, mask);
    return STARLING_OK;
}

static starling_status unsqueeze(sl_trace *trace)
{
    const sl_tensor *in = trace->in[0];
    const Onnx__AttributeProto *listed = sl_attribute(trace, "axes");
    int64_t added = listed         ? (int64_t)listed->n_ints
                    : trace->in[1] ? sl_tensor_size(trace->in[1])
                                   : 0;
    SL_REQUIRE(trace, in->rank + added <= SL_MAX_RANK && sl_tensor_size(in) > 0,
               "over the limit of %d axes", SL_MAX_RANK);
    trace->out.rank = in->rank + (int)added;
    unsigned mask;
    SL_TRY(sl_trace_axes(trace, trace->out.rank, &mask));
    for (int i = 0, from = 0; i < trace->out.rank; i++)
        if (mask >> i & 1) {
            sl_tensor_set_axis(&trace->out, i, 0, 1);
        } else {
            sl_tensor_set_axis(&trace->out, i, in->axes[from], in->dims[from]);
            from++;
        }
    return STARLING_OK;
}

/* Keeps part of the list in trace->out, by Python's rules. */
static void keep_range(sl_trace *trace, int64_t start, int64_t end)
{
    int64_t length = trace->out.dims[0];
    start = start < 0 ? SL_MAX(start + length, 0) : SL_MIN(start, length);
    end = end < 0 ? SL_MAX(end + length, 0) : SL_MIN(end, length);
    trace->out.integers += start;
    trace->out.dims[0] = SL_MAX(end - start, 0);
}

static starling_status shape(sl_trace *trace)
{
    trace->out = (sl_tensor){1, {trace->in[0]->rank}, .integers = trace->in[0]->dims};
    keep_range(trace, sl_integer_attribute(trace, "start", 0),
               sl_integer_attribute(trace, "end", INT64_MAX));
    return STARLING_OK;
}

static bool is_one_integer(const sl_tensor *tensor)
{
    return tensor->integers && sl_tensor_size(tensor) == 1;
}

static starling_status slice(sl_trace *trace)
{
    const sl_tensor *const *in = trace->in;
    SL_REQUIRE(trace,
               in[0]->integers && in[0]->rank == 1 && is_one_integer(in[1]) &&
                   is_one_integer(in[2]) &&
                   (!in[3] || (is_one_integer(in[3]) && sl_position(*in[3]->integers, 1) == 0)) &&
                   (!in[4] || (is_one_integer(in[4]) && *in[4]->integers == 1)),
               "it slices something other than a shape");
    keep_range(trace, *in[1]->integers, *in[2]->integers);
    return STARLING_OK;
}

/* Picks one number of a shape, or indexes an axis of length 1. */
static starling_status gather(sl_trace *trace)
{
    const sl_tensor *in = trace->in[0], *index = trace->in[1];
    int64_t axis = sl_position(sl_integer_attribute(trace, "axis", 0), in->rank);
    SL_REQUIRE(trace, axis >= 0 && is_one_integer(index) && index->rank <= 1,
               "it picks more than one number");
    int64_t at = sl_position(*index->integers, in->dims[axis]);
    SL_REQUIRE(trace, at >= 0 && (in->dims[axis] == 1 || (in->integers && in->rank == 1)),
               "it picks part of a tensor");
    if (in->integers)
        trace->out.integers += at;
    trace->out.dims[axis] = 1;
    if (index->rank == 0)
        sl_tensor_drop_axes(&trace->out, 1u << axis);
    return STARLING_OK;
}

static starling_status join_lists(sl_trace *trace)
{
    int64_t *joined = sl_arena_take(trace->arena, SL_MAX_RANK, sizeof *joined), length = 0;
    if (!joined)
        return sl_out_of_memory(trace->why);
    for (size_t i = 0; i < trace->node->n_input; i++) {
        const sl_tensor *part = trace->in[i];
        SL_REQUIRE(trace,
                   part && part->integers && part->rank == 1 &&
                       length + part->dims[0] <= SL_MAX_RANK,
                   "it joins constants that are not a shape");
        memcpy(joined + length, part->integers, (size_t)part->dims[0] * sizeof *joined);
        length += part->dims[0];
    }
    trace->out = (sl_tensor){1, {length}, .integers = joined};
    return STARLING_OK;
}

static starling_status concat(sl_trace *trace)
{
    const sl_tensor *a = trace->in[0], *b = trace->in[1];
    int axis = (int)sl_position(sl_integer_attribute(trace, "axis", INT64_MAX), a->rank);
    SL_REQUIRE(trace, axis >= 0, "its axis is out of range");
    if (!a->layer)
        return join_lists(trace);
    SL_REQUIRE(trace,
               trace->node->n_input == 2 && b && b->layer && a->rank == b->rank &&
                   sl_axis_holds(a, axis, SL_AXIS_CHANNELS) &&
                   sl_axis_holds(b, axis, SL_AXIS_CHANNELS) && a->layer->side == 1 &&
                   b->layer->side == 1,
               "it joins something other than two vectors");
    int channels = a->layer->channels + b->layer->channels;
    sl_tensor_set_axis(&trace->out, axis, SL_AXIS_CHANNELS, channels);
    return sl_trace_layer(trace,
                          (sl_layer){SL_LAYER_CONCAT, a->layer, b->layer, .channels = channels});
}

const sl_operator sl_shape_operators[] = {
    {"Identity", identity, 1, 1, ""},
    {"Dropout", identity, 1, 2, "seed:i ratio:f "}, /* a third input could make it train */
    {"Constant", constant, 0, 0, "value:t value_float:f value_int:i value_ints:I "},
    {"Cast", cast, 1, 1, "to:i saturate:i "},
    {"Transpose", transpose, 1, 1, "perm:I "},
    {"Reshape", reshape, 2, 2, "allowzero:i "},
    {"Flatten", flatten, 1, 1, "axis:i "},
    {"Squeeze", squeeze, 1, 2, "axes:I "},
    {"Unsqueeze", unsqueeze, 1, 2, "axes:I "},
    {"Shape", shape, 1, 1, "start:i end:i "},
    {"Slice", slice, 3, 5, ""},
    {"Gather", gather, 2, 2, "axis:i "},
    {"Concat", concat, 1, SL_MAX_NODE_INPUTS, "axis:i "},
    {NULL},
};
