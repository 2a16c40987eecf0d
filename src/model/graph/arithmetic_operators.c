/* Operators that work number by number, and the GELU and layer normalisation that exporters spell
 * out with them. */
#include "model/graph/trace.h"

#include <math.h>

#define FLOAT_ROUNDING 2e-7 /* how far a float32 constant may be from the number that it means */

static starling_status apply(sl_trace *trace, sl_layer_kind kind)
{
    SL_REQUIRE(trace, trace->out.layer, "it computes with constants alone");
    return sl_trace_layer(trace, (sl_layer){kind, trace->out.layer});
}

/* factor * input + offset */
typedef struct {
    const sl_layer *input;
    double factor, offset;
} linear;

static linear as_linear(const sl_layer *layer)
{
    return layer->kind == SL_LAYER_SCALAR ? (linear){layer->input, layer->factor, layer->offset}
                                          : (linear){layer, 1, 0};
}

/* Steps in a row merge, so that their order in the graph does not matter. */
static starling_status apply_scalar(sl_trace *trace, double factor, double offset)
{
    linear before = as_linear(trace->out.layer);
    sl_layer layer = {SL_LAYER_SCALAR, before.input, .factor = before.factor * factor,
                      .offset = before.offset * factor + offset};
    trace->out.layer = before.input;
    return layer.factor == 1 && layer.offset == 0 ? STARLING_OK : sl_trace_layer(trace, layer);
}

static starling_status check_broadcast(const sl_trace *trace, const sl_tensor *constant)
{
    const sl_tensor *x = &trace->out;
    SL_REQUIRE(trace, x->layer && constant->floats && constant->rank <= x->rank,
               "its operands are not an activation and a float32 constant");
    for (int i = 0; i < constant->rank; i++) {
        int axis = x->rank - constant->rank + i;
        SL_REQUIRE(trace,
                   constant->dims[i] == 1 ||
                       (x->axes[axis] == SL_AXIS_CHANNELS && constant->dims[i] == x->dims[axis]),
                   "its constant is not one number for each channel");
    }
    return STARLING_OK;
}

starling_status sl_trace_scale(sl_trace *trace, const sl_tensor *constant)
{
    SL_TRY(check_broadcast(trace, constant));
    if (sl_tensor_size(constant) == 1)
        return apply_scalar(trace, *constant->floats, 0);
    return sl_trace_layer(trace,
                          (sl_layer){SL_LAYER_AFFINE, trace->out.layer, .scale = constant->floats});
}

starling_status sl_trace_shift(sl_trace *trace, const sl_tensor *constant)
{
    SL_TRY(check_broadcast(trace, constant));
    if (sl_tensor_size(constant) == 1)
        return apply_scalar(trace, 1, *constant->floats);
    return sl_trace_layer(trace,
                          (sl_layer){SL_LAYER_AFFINE, trace->out.layer, .shift = constant->floats});
}

/* Whether `b` lines up with `a` number for number, or is one number for each of its pixels. */
static bool lines_up(const sl_tensor *a, const sl_tensor *b)
{
    if (!a->layer || !b->layer || a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++)
        if ((a->axes[i] != b->axes[i] || a->dims[i] != b->dims[i]) &&
            !(a->axes[i] == SL_AXIS_CHANNELS && b->dims[i] == 1 && b->layer->channels == 1))
            return false;
    return true;
}

/* The input of `layer` if it is of this kind, else NULL. Accepts NULL, so that calls nest. */
static const sl_layer *under(const sl_layer *layer, sl_layer_kind kind)
{
    return layer && layer->kind == kind ? layer->input : NULL;
}

/* (a x) (b erf(x / sqrt 2) + b) is 2 a b GELU(x). Gives x and 2 a b. */
static bool is_gelu(const sl_layer *plain, const sl_layer *gated, linear *gelu)
{
    linear x = as_linear(plain), gate = as_linear(gated);
    if (gate.input->kind != SL_LAYER_ERF)
        return false;
    linear argument = as_linear(gate.input->input);
    *gelu = (linear){x.input, 2 * x.factor * gate.factor, 0};
    return x.offset == 0 && gate.offset == gate.factor && argument.input == x.input &&
           argument.offset == 0 && fabs(argument.factor * M_SQRT2 - 1) <= FLOAT_ROUNDING;
}

/* (x - mean x) / sqrt(mean (x - mean x)^2 + epsilon) */
static bool is_normalisation(const sl_layer *centred, const sl_layer *inverse, sl_layer *norm)
{
    const sl_layer *x = under(centred, SL_LAYER_CENTRE);
    const sl_layer *sum = under(under(inverse, SL_LAYER_RECIPROCAL), SL_LAYER_ROOT);
    if (!x || !sum)
        return false;
    linear variance = as_linear(sum);
    const sl_layer *squared = under(under(variance.input, SL_LAYER_CHANNEL_MEAN), SL_LAYER_SQUARE);
    *norm = (sl_layer){SL_LAYER_NORMALISE, x, .offset = variance.offset};
    return variance.factor == 1 && under(squared, SL_LAYER_CENTRE) == x;
}

static starling_status multiply_tensors(sl_trace *trace, const sl_tensor *a, const sl_tensor *b)
{
    if (!a->layer || (b->layer && !lines_up(a, b))) {
        const sl_tensor *first = a;
        a = b;
        b = first;
    }
    trace->out = *a;
    if (!b->layer)
        return sl_trace_scale(trace, b);
    SL_REQUIRE(trace, a->layer && lines_up(a, b), "its operands have different layouts");
    linear gelu;
    sl_layer norm;
    if (a->layer == b->layer)
        return apply(trace, SL_LAYER_SQUARE);
    if (is_normalisation(a->layer, b->layer, &norm))
        return sl_trace_layer(trace, norm);
    SL_REQUIRE(trace, is_gelu(a->layer, b->layer, &gelu) || is_gelu(b->layer, a->layer, &gelu),
               "the product is neither an exact GELU nor a layer normalisation");
    SL_TRY(sl_trace_layer(trace, (sl_layer){SL_LAYER_GELU, gelu.input}));
    return apply_scalar(trace, gelu.factor, 0);
}

static starling_status multiply(sl_trace *trace)
{
    return multiply_tensors(trace, trace->in[0], trace->in[1]);
}

/* The second input, a constant, with each number negated or inverted. */
static starling_status undo_constant(sl_trace *trace, bool negate, sl_tensor *undone)
{
    *undone = *trace->in[1];
    SL_TRY(check_broadcast(trace, undone));
    size_t size = (size_t)sl_tensor_size(undone);
    float *values = sl_arena_take(trace->arena, size, sizeof *values);
    if (!values)
        return sl_out_of_memory(trace->why);
    for (size_t i = 0; i < size; i++)
        values[i] = negate ? -undone->floats[i] : 1 / undone->floats[i];
    undone->floats = values;
    return STARLING_OK;
}

static starling_status divide(sl_trace *trace)
{
    sl_tensor inverse;
    if (trace->in[1]->layer) {
        trace->out = *trace->in[1];
        SL_TRY(apply(trace, SL_LAYER_RECIPROCAL));
        inverse = trace->out;
    } else {
        SL_TRY(undo_constant(trace, false, &inverse));
    }
    return multiply_tensors(trace, trace->in[0], &inverse);
}

static starling_status add(sl_trace *trace)
{
    const sl_tensor *a = trace->in[0], *b = trace->in[1];
    if (!a->layer || !b->layer) {
        trace->out = a->layer ? *a : *b;
        return sl_trace_shift(trace, a->layer ? b : a);
    }
    SL_REQUIRE(trace, lines_up(a, b) && lines_up(b, a), "its operands have different layouts");
    return sl_trace_layer(trace, (sl_layer){SL_LAYER_ADD, a->layer, b->layer});
}

static starling_status subtract(sl_trace *trace)
{
    const sl_tensor *a = trace->in[0], *b = trace->in[1];
    if (!b->layer) {
        sl_tensor negated;
        SL_TRY(undo_constant(trace, true, &negated));
        return sl_trace_shift(trace, &negated);
    }
    SL_REQUIRE(trace, lines_up(a, b) && under(b->layer, SL_LAYER_CHANNEL_MEAN) == a->layer,
               "it subtracts something other than the mean over channels");
    return apply(trace, SL_LAYER_CENTRE);
}

static starling_status power(sl_trace *trace)
{
    const sl_tensor *exponent = trace->in[1];
    SL_REQUIRE(trace,
               sl_tensor_size(exponent) == 1 && exponent->rank <= trace->out.rank &&
                   (exponent->floats ? *exponent->floats == 2
                                     : exponent->integers && *exponent->integers == 2),
               "its exponent is not 2");
    return apply(trace, SL_LAYER_SQUARE);
}

static starling_status gelu(sl_trace *trace)
{
    SL_REQUIRE(trace, sl_text_attribute_is(trace, "approximate", "none"),
               "it is not the exact form");
    return apply(trace, SL_LAYER_GELU);
}

static starling_status relu(sl_trace *trace) { return apply(trace, SL_LAYER_RELU); }

static starling_status sigmoid(sl_trace *trace) { return apply(trace, SL_LAYER_SIGMOID); }

static starling_status error_function(sl_trace *trace) { return apply(trace, SL_LAYER_ERF); }

static starling_status square_root(sl_trace *trace) { return apply(trace, SL_LAYER_ROOT); }

static starling_status reciprocal(sl_trace *trace) { return apply(trace, SL_LAYER_RECIPROCAL); }

const sl_operator sl_arithmetic_operators[] = {
    {"Add", add, 2, 2, ""},
    {"Sub", subtract, 2, 2, ""},
    {"Mul", multiply, 2, 2, ""},
    {"Div", divide, 2, 2, ""},
    {"Pow", power, 2, 2, ""},
    {"Gelu", gelu, 1, 1, "approximate:s "},
    {"Relu", relu, 1, 1, ""},
    {"Sigmoid", sigmoid, 1, 1, ""},
    {"Erf", error_function, 1, 1, ""},
    {"Sqrt", square_root, 1, 1, ""},
    {"Reciprocal", reciprocal, 1, 1, ""},
    {NULL},
};
