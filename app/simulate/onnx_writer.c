#include "simulate/onnx_writer.h"

#include "model/onnx_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    IR_VERSION = 8,
    OPSET = 17,
    MAX_NODES = 1024, /* the deepest sl_network has under 900 */
    MAX_INPUTS = 3,
    MAX_ATTRIBUTES = 4,
    MAX_RANK = 4,
    NAME_SIZE = 16
};

typedef struct {
    int rank;
    int64_t values[MAX_RANK];
} integers;

#define INTEGERS(...) ((integers){SL_COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

/* Each message is stored beside all that it points to. */
typedef struct {
    Onnx__NodeProto message;
    char name[NAME_SIZE], *inputs[MAX_INPUTS], *output;
    Onnx__AttributeProto attributes[MAX_ATTRIBUTES], *attribute_list[MAX_ATTRIBUTES];
    integers attribute_values[MAX_ATTRIBUTES];
} stored_node;

typedef struct {
    Onnx__TensorProto message;
    char name[NAME_SIZE];
    integers dims;
} stored_tensor;

typedef struct {
    Onnx__ValueInfoProto message;
    Onnx__TypeProto type;
    Onnx__TypeProto__Tensor tensor;
    Onnx__TensorShapeProto shape;
    Onnx__TensorShapeProto__Dimension dims[MAX_RANK], *dim_list[MAX_RANK];
} stored_port;

typedef struct {
    size_t node_count, tensor_count;
    stored_node nodes[MAX_NODES];
    stored_tensor tensors[MAX_NODES];
    Onnx__NodeProto *node_list[MAX_NODES];
    Onnx__TensorProto *tensor_list[MAX_NODES];
    stored_port ports[3];
} writer;

/* The functions that add to the graph return the name of what they made. */

static char *tensor(writer *w, const float *values, integers dims)
{
    stored_tensor *stored = &w->tensors[w->tensor_count];
    snprintf(stored->name, NAME_SIZE, "w%zu", w->tensor_count);
    stored->dims = dims;
    size_t bytes = sizeof(float);
    for (int i = 0; i < dims.rank; i++)
        bytes *= (size_t)dims.values[i];
    Onnx__TensorProto *message = w->tensor_list[w->tensor_count++] = &stored->message;
    onnx__tensor_proto__init(message);
    message->name = stored->name;
    message->n_dims = (size_t)dims.rank;
    message->dims = stored->dims.values;
    message->has_data_type = message->has_raw_data = true;
    message->data_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    message->raw_data = (ProtobufCBinaryData){bytes, (uint8_t *)values};
    return stored->name;
}

static char *ternary(writer *w, char *type, char *first, char *second, char *third)
{
    stored_node *stored = &w->nodes[w->node_count];
    snprintf(stored->name, NAME_SIZE, "x%zu", w->node_count);
    stored->inputs[0] = first;
    stored->inputs[1] = second;
    stored->inputs[2] = third;
    stored->output = stored->name;
    Onnx__NodeProto *message = w->node_list[w->node_count++] = &stored->message;
    onnx__node_proto__init(message);
    message->op_type = type;
    message->n_input = 1 + (size_t)(second != NULL) + (size_t)(third != NULL);
    message->input = stored->inputs;
    message->n_output = 1;
    message->output = &stored->output;
    message->attribute = stored->attribute_list;
    return stored->name;
}

static char *binary(writer *w, char *type, char *first, char *second)
{
    return ternary(w, type, first, second, NULL);
}

static char *unary(writer *w, char *type, char *x) { return ternary(w, type, x, NULL, NULL); }

/* Attributes go to the newest node. */
static Onnx__AttributeProto *attribute(writer *w, char *name,
                                       Onnx__AttributeProto__AttributeType type)
{
    stored_node *node = &w->nodes[w->node_count - 1];
    size_t at = node->message.n_attribute++;
    Onnx__AttributeProto *added = node->attribute_list[at] = &node->attributes[at];
    onnx__attribute_proto__init(added);
    added->name = name;
    added->has_type = true;
    added->type = type;
    added->has_i = type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
    added->has_f = type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT;
    added->ints = node->attribute_values[at].values;
    return added;
}

static void set_integer(writer *w, char *name, int64_t value)
{
    attribute(w, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT)->i = value;
}

static void set_integers(writer *w, char *name, integers list)
{
    Onnx__AttributeProto *added = attribute(w, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS);
    added->n_ints = (size_t)list.rank;
    memcpy(added->ints, list.values, sizeof list.values);
}

static char *transpose(writer *w, char *x, bool to_channels_last)
{
    x = unary(w, "Transpose", x);
    set_integers(w, "perm", to_channels_last ? INTEGERS(0, 2, 3, 1) : INTEGERS(0, 3, 1, 2));
    return x;
}

static char *convolve(writer *w, char *x, const sl_conv *conv, int groups, int stride, int padding)
{
    integers dims = INTEGERS(conv->outputs, conv->inputs / groups, conv->kernel, conv->kernel);
    char *weight = tensor(w, conv->weight, dims);
    x = ternary(w, "Conv", x, weight, tensor(w, conv->bias, INTEGERS(conv->outputs)));
    set_integer(w, "group", groups);
    set_integers(w, "kernel_shape", INTEGERS(conv->kernel, conv->kernel));
    set_integers(w, "strides", INTEGERS(stride, stride));
    set_integers(w, "pads", INTEGERS(padding, padding, padding, padding));
    return x;
}

static char *max_pool(writer *w, char *x, int window)
{
    x = unary(w, "MaxPool", x);
    set_integers(w, "kernel_shape", INTEGERS(window, window));
    set_integers(w, "strides", INTEGERS(window, window));
    return x;
}

static char *activate(writer *w, char *x, sl_activation activation)
{
    static const float root_two = 1.41421356f, one = 1, half = 0.5f;
    const integers scalar = {0};
    if (activation != SL_ACTIVATION_GELU)
        return activation == SL_ACTIVATION_RELU ? unary(w, "Relu", x) : x;
    char *gate = unary(w, "Erf", binary(w, "Div", x, tensor(w, &root_two, scalar)));
    x = binary(w, "Mul", x, binary(w, "Add", gate, tensor(w, &one, scalar)));
    return binary(w, "Mul", x, tensor(w, &half, scalar));
}

static char *normalise(writer *w, char *x, const sl_layer_norm *norm, int channels)
{
    x = transpose(w, x, true);
    char *scale = tensor(w, norm->scale, INTEGERS(channels));
    x = ternary(w, "LayerNormalization", x, scale, tensor(w, norm->shift, INTEGERS(channels)));
    attribute(w, "epsilon", ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT)->f = norm->epsilon;
    return transpose(w, x, false);
}

static char *write_acai(writer *w, char *x, const sl_acai_trunk *trunk)
{
    x = transpose(w, x, false);
    for (int i = 0; i < 4; i++) {
        x = convolve(w, x, &trunk->depthwise[i], trunk->depthwise[i].inputs, 1, 0);
        x = unary(w, "Relu", convolve(w, x, &trunk->pointwise[i], 1, 1, 0));
        if (i % 2 == 1)
            x = max_pool(w, x, 2);
    }
    return unary(w, "GlobalAveragePool", x);
}

static char *write_btsbot1(writer *w, char *x, const sl_btsbot1_trunk *trunk)
{
    x = transpose(w, x, false);
    for (int i = 0; i < 4; i++) {
        x = unary(w, "Relu", convolve(w, x, &trunk->convs[i], 1, 1, 2));
        if (i % 2 == 1)
            x = max_pool(w, x, i == 1 ? 2 : 4);
    }
    return transpose(w, x, true);
}

static char *write_block(writer *w, char *in, const sl_convnext_block *block)
{
    int width = block->depthwise.outputs;
    char *x = normalise(w, convolve(w, in, &block->depthwise, width, 1, 3), &block->norm, width);
    x = activate(w, convolve(w, x, &block->expand, 1, 1, 0), SL_ACTIVATION_GELU);
    x = convolve(w, x, &block->project, 1, 1, 0);
    x = binary(w, "Mul", x, tensor(w, block->gamma, INTEGERS(1, width, 1, 1)));
    return binary(w, "Add", x, in);
}

static char *write_convnext(writer *w, char *x, const sl_convnext_trunk *trunk, int width)
{
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        const sl_convnext_stage *stage = &trunk->stages[s];
        if (s > 0)
            x = normalise(w, x, &stage->norm, stage->entry.inputs);
        x = convolve(w, x, &stage->entry, 1, stage->entry.kernel, 0);
        if (s == 0)
            x = normalise(w, x, &stage->norm, stage->entry.outputs);
        for (int b = 0; b < stage->block_count; b++)
            x = write_block(w, x, &stage->blocks[b]);
    }
    return normalise(w, unary(w, "GlobalAveragePool", x), &trunk->final_norm, width);
}

static char *write_mlp(writer *w, char *x, const sl_mlp *mlp)
{
    for (const sl_dense *layer = mlp->layers; layer < mlp->layers + mlp->count; layer++) {
        char *weight = tensor(w, layer->weight, INTEGERS(layer->outputs, layer->inputs));
        x = ternary(w, "Gemm", x, weight, tensor(w, layer->bias, INTEGERS(layer->outputs)));
        set_integer(w, "transB", 1);
        x = activate(w, x, layer->activation);
    }
    return x;
}

static void write_network(writer *w, const sl_network *network, char *image, char *features)
{
    if (network->architecture == SL_ARCHITECTURE_ACAI)
        image = write_acai(w, image, &network->acai);
    else if (network->architecture == SL_ARCHITECTURE_BTSBOT1)
        image = write_btsbot1(w, image, &network->btsbot1);
    else
        image = write_convnext(w, image, &network->convnext, network->embedding_size);
    image = unary(w, "Flatten", image);

    const sl_head *head = &network->head;
    features = binary(w, "Mul", features, tensor(w, head->scale, INTEGERS(SL_FEATURE_COUNT)));
    features = binary(w, "Add", features, tensor(w, head->shift, INTEGERS(SL_FEATURE_COUNT)));
    char *x = binary(w, "Concat", image, write_mlp(w, features, &head->features));
    set_integer(w, "axis", 1);
    x = write_mlp(w, x, &head->joint);
    if (network->architecture != SL_ARCHITECTURE_CONVNEXT)
        unary(w, "Sigmoid", x);
}

/* Float32, with a free number of alerts before `dims`. */
static Onnx__ValueInfoProto *port(stored_port *stored, char *name, integers dims)
{
    for (int i = 0; i <= dims.rank; i++) {
        Onnx__TensorShapeProto__Dimension *dim = stored->dim_list[i] = &stored->dims[i];
        onnx__tensor_shape_proto__dimension__init(dim);
        if (i == 0) {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            dim->dim_param = "alerts";
        } else {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            dim->dim_value = dims.values[i - 1];
        }
    }
    onnx__tensor_shape_proto__init(&stored->shape);
    stored->shape.n_dim = (size_t)dims.rank + 1;
    stored->shape.dim = stored->dim_list;
    onnx__type_proto__tensor__init(&stored->tensor);
    stored->tensor.has_elem_type = true;
    stored->tensor.elem_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    stored->tensor.shape = &stored->shape;
    onnx__type_proto__init(&stored->type);
    stored->type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    stored->type.tensor_type = &stored->tensor;
    onnx__value_info_proto__init(&stored->message);
    stored->message.name = name;
    stored->message.type = &stored->type;
    return &stored->message;
}

static void pack_model(Onnx__GraphProto *graph, sl_buffer *file)
{
    Onnx__OperatorSetIdProto opset = ONNX__OPERATOR_SET_ID_PROTO__INIT, *opsets[] = {&opset};
    opset.has_version = true;
    opset.version = OPSET;
    Onnx__StringStringEntryProto mark = ONNX__STRING_STRING_ENTRY_PROTO__INIT, *marks[] = {&mark};
    mark.key = SL_UNTRAINED_KEY;
    mark.value = SL_UNTRAINED_VALUE;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = IR_VERSION;
    model.producer_name = "starling";
    model.doc_string = "Untrained: the weights are random, and the scores mean nothing.";
    model.graph = graph;
    model.n_opset_import = model.n_metadata_props = 1;
    model.opset_import = opsets;
    model.metadata_props = marks;
    uint8_t *packed = sl_buffer_extend(file, onnx__model_proto__get_packed_size(&model));
    if (packed)
        onnx__model_proto__pack(&model, packed);
}

bool sl_network_write_untrained(const sl_network *network, sl_buffer *file)
{
    static const struct {
        char *image, *features, *output;
    } port_names[] = {
        [SL_ARCHITECTURE_ACAI] = {"triplets", "features", "score"},
        [SL_ARCHITECTURE_BTSBOT1] = {"triplet", "metadata", "fc_out"},
        [SL_ARCHITECTURE_CONVNEXT] = {"image", "metadata", "logits"},
    };
    char *image = port_names[network->architecture].image;
    char *features = port_names[network->architecture].features;
    char *score = port_names[network->architecture].output;
    writer *w = calloc(1, sizeof *w);
    if (!w)
        return false;
    write_network(w, network, image, features);
    w->nodes[w->node_count - 1].output = score;

    integers image_dims = network->architecture == SL_ARCHITECTURE_CONVNEXT
                              ? INTEGERS(SL_STAMP_COUNT, SL_STAMP_SIDE, SL_STAMP_SIDE)
                              : INTEGERS(SL_STAMP_SIDE, SL_STAMP_SIDE, SL_STAMP_COUNT);
    Onnx__ValueInfoProto *inputs[] = {port(&w->ports[0], image, image_dims),
                                      port(&w->ports[1], features, INTEGERS(SL_FEATURE_COUNT))};
    Onnx__ValueInfoProto *output = port(&w->ports[2], score, INTEGERS(1));
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = "untrained";
    graph.n_node = w->node_count;
    graph.node = w->node_list;
    graph.n_initializer = w->tensor_count;
    graph.initializer = w->tensor_list;
    graph.n_input = SL_COUNT(inputs);
    graph.input = inputs;
    graph.n_output = 1;
    graph.output = &output;
    pack_model(&graph, file);
    free(w);
    return !file->failed;
}
