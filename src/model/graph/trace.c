#include "model/graph/trace.h"

#include "base/text.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <string.h>

/* The versions of the standard in which the operators mean what we take them to mean. */
enum { OLDEST_OPSET = 11, NEWEST_OPSET = 25 };

const Onnx__AttributeProto *sl_attribute(const sl_trace *trace, const char *name)
{
    for (size_t i = 0; i < trace->node->n_attribute; i++)
        if (strcmp(trace->node->attribute[i]->name, name) == 0)
            return trace->node->attribute[i];
    return NULL;
}

int64_t sl_integer_attribute(const sl_trace *trace, const char *name, int64_t otherwise)
{
    const Onnx__AttributeProto *attribute = sl_attribute(trace, name);
    return attribute ? attribute->i : otherwise;
}

float sl_float_attribute(const sl_trace *trace, const char *name, float otherwise)
{
    const Onnx__AttributeProto *attribute = sl_attribute(trace, name);
    return attribute ? attribute->f : otherwise;
}

bool sl_text_attribute_is(const sl_trace *trace, const char *name, const char *text)
{
    const Onnx__AttributeProto *attribute = sl_attribute(trace, name);
    return !attribute || sl_bytes_equal((sl_bytes){attribute->s.data, attribute->s.len}, text);
}

starling_status sl_trace_axes(const sl_trace *trace, int rank, unsigned *mask)
{
    const Onnx__AttributeProto *attribute = sl_attribute(trace, "axes");
    const sl_tensor *input = trace->in[1];
    SL_REQUIRE(trace, attribute ? !input : input && input->integers, "its axes are not constant");
    const int64_t *axes = attribute ? attribute->ints : input->integers;
    int64_t count = attribute ? (int64_t)attribute->n_ints : sl_tensor_size(input);
    SL_REQUIRE(trace, count > 0, "it names no axis");
    *mask = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t axis = sl_position(axes[i], rank);
        SL_REQUIRE(trace, axis >= 0 && !(*mask >> axis & 1), "an axis is repeated or out of range");
        *mask |= 1u << axis;
    }
    return STARLING_OK;
}

starling_status sl_trace_layer(sl_trace *trace, sl_layer layer)
{
    if (layer.input) {
        layer.side = layer.side ? layer.side : layer.input->side;
        layer.channels = layer.channels ? layer.channels : layer.input->channels;
        layer.sees_image = layer.input->sees_image || (layer.other && layer.other->sees_image);
    }
    SL_REQUIRE(trace, layer.channels <= SL_MAX_LAYER_CHANNELS, "over the limit of %d channels",
               SL_MAX_LAYER_CHANNELS);
    layer.order = trace->layer_count++;
    sl_layer *stored = sl_arena_take(trace->arena, 1, sizeof *stored);
    if (!stored)
        return sl_out_of_memory(trace->why);
    *stored = layer;
    trace->out.layer = stored;
    return STARLING_OK;
}

static const sl_operator *find_operator(const Onnx__NodeProto *node)
{
    const sl_operator *const tables[] = {sl_shape_operators, sl_arithmetic_operators,
                                         sl_network_operators};
    if (!node->op_type || !sl_onnx_is_standard(node->domain))
        return NULL;
    for (size_t i = 0; i < SL_COUNT(tables); i++)
        for (const sl_operator *known = tables[i]; known->type; known++)
            if (strcmp(known->type, node->op_type) == 0)
                return known;
    return NULL;
}

static starling_status check_attributes(const sl_trace *trace, const sl_operator *known)
{
    static const char letters[] = "?fist?FI"; /* by AttributeProto's type */
    for (size_t i = 0; i < trace->node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = trace->node->attribute[i];
        SL_REQUIRE(trace, attribute->name && !strchr(attribute->name, ' '), "a nameless attribute");
        char word[64];
        size_t type = (size_t)attribute->type;
        snprintf(word, sizeof word, "%.50s:%c ", attribute->name,
                 letters[type < sizeof letters - 1 ? type : 0]);
        const char *listed = known->attributes;
        while (*listed && strncmp(listed, word, strlen(word)) != 0)
            listed += strcspn(listed, " ") + 1;
        SL_REQUIRE(trace,
                   *listed && !attribute->ref_attr_name &&
                       sl_attribute(trace, attribute->name) == attribute,
                   "its attribute '%.50s' is not covered", attribute->name);
    }
    return STARLING_OK;
}

/* Tensors by name. */
typedef struct hsearch_data scope;

static const sl_tensor *look_up(scope *tensors, char *name)
{
    ENTRY *found;
    return hsearch_r((ENTRY){.key = name}, FIND, &found, tensors) ? found->data : NULL;
}

/* Gives trace->out a name. */
static starling_status define(sl_trace *trace, scope *tensors, char *name)
{
    SL_REQUIRE(trace, name && *name && !look_up(tensors, name),
               "a tensor's name is missing or repeated");
    sl_tensor *stored = sl_arena_take(trace->arena, 1, sizeof *stored);
    ENTRY *entered;
    if (!stored || !hsearch_r((ENTRY){name, stored}, ENTER, &entered, tensors))
        return sl_out_of_memory(trace->why);
    *stored = trace->out;
    return STARLING_OK;
}

static starling_status run_node(sl_trace *trace, scope *tensors)
{
    const Onnx__NodeProto *node = trace->node;
    const sl_operator *known = find_operator(node);
    SL_REQUIRE(trace, known, "this operator is in none of starling's architectures");
    SL_REQUIRE(trace, node->n_input <= (size_t)known->max_inputs && node->n_output == 1,
               "it has %zu inputs and %zu outputs", node->n_input, node->n_output);
    SL_TRY(check_attributes(trace, known));
    for (int i = 0; i < SL_MAX_NODE_INPUTS; i++) {
        bool given = (size_t)i < node->n_input && *node->input[i];
        const sl_tensor *in = trace->in[i] = given ? look_up(tensors, node->input[i]) : NULL;
        SL_REQUIRE(trace,
                   in ? in->layer || in->floats || in->integers : !given && i >= known->min_inputs,
                   "input %d is missing, damaged, or neither float32 nor int64", i);
    }
    trace->out = trace->in[0] ? *trace->in[0] : (sl_tensor){0};
    SL_TRY(known->run(trace));
    return define(trace, tensors, node->output[0]);
}

static starling_status define_inputs(sl_trace *trace, scope *tensors, sl_model_ports *ports)
{
    int channels = ports->channels_last ? 3 : 1, rows = ports->channels_last ? 1 : 2;
    trace->out = (sl_tensor){.rank = 4, .dims = {1}};
    sl_tensor_set_axis(&trace->out, channels, SL_AXIS_CHANNELS, SL_STAMP_COUNT);
    sl_tensor_set_axis(&trace->out, rows, SL_AXIS_ROWS, SL_STAMP_SIDE);
    sl_tensor_set_axis(&trace->out, rows + 1, SL_AXIS_COLUMNS, SL_STAMP_SIDE);
    SL_TRY(sl_trace_layer(trace, (sl_layer){SL_LAYER_IMAGE, .side = SL_STAMP_SIDE,
                                            .channels = SL_STAMP_COUNT, .sees_image = true}));
    SL_TRY(define(trace, tensors, ports->image));

    trace->out = (sl_tensor){2, {1, SL_FEATURE_COUNT}, {0, SL_AXIS_CHANNELS}};
    SL_TRY(sl_trace_layer(trace,
                          (sl_layer){SL_LAYER_FEATURES, .side = 1, .channels = SL_FEATURE_COUNT}));
    return define(trace, tensors, ports->features);
}

static starling_status run_graph(sl_trace *trace, scope *tensors, sl_onnx_file *file,
                                 const sl_layer **output)
{
    const Onnx__GraphProto *graph = file->graph;
    SL_REQUIRE(trace, file->opset >= OLDEST_OPSET && file->opset <= NEWEST_OPSET,
               "opset %" PRId64 " is outside %d to %d", file->opset, OLDEST_OPSET, NEWEST_OPSET);
    SL_REQUIRE(trace, file->model->n_functions == 0, "the file defines operators of its own");
    SL_TRY(define_inputs(trace, tensors, &file->ports));
    for (size_t i = 0; i < graph->n_initializer; i++) {
        trace->out = sl_tensor_read(graph->initializer[i]);
        SL_TRY(define(trace, tensors, graph->initializer[i]->name));
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        trace->node = graph->node[i];
        starling_status status = run_node(trace, tensors);
        if (status != STARLING_OK)
            return sl_wrap(trace->why, status, "node %zu (%.50s)", i,
                           trace->node->op_type ? trace->node->op_type : "");
    }
    const sl_tensor *score = look_up(tensors, file->ports.output);
    SL_REQUIRE(trace, score && score->layer && sl_tensor_size(score) == 1,
               "the output is not one number for each alert");
    *output = score->layer;
    return STARLING_OK;
}

starling_status sl_layers_trace(sl_onnx_file *file, const sl_layer **output, starling_error *why)
{
    sl_trace trace = {.arena = &file->arena, .why = why};
    scope tensors = {0};
    if (!hcreate_r(2 * (file->graph->n_node + file->graph->n_initializer + 2), &tensors))
        return sl_out_of_memory(why);
    starling_status status = run_graph(&trace, &tensors, file, output);
    hdestroy_r(&tensors);
    return status;
}
