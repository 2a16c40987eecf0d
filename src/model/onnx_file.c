#include "model/onnx_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PARSE_STACK_BYTES = 96 << 10, /* about a hundred nested messages */
    PARSE_BYTES_PER_BYTE = 4,
    PARSE_SPARE_BYTES = 64 << 20,
    MAX_OUTPUT_RESHAPES = 16
};

typedef struct {
    sl_arena *arena;
    uintptr_t stack_top;
    bool too_deep;
} parser_memory;

/* protobuf-c recurses without a limit, but allocates at every level, so the limit is kept here. */
static void *parser_take(void *context, size_t size)
{
    parser_memory *memory = context;
    if (memory->stack_top - (uintptr_t)__builtin_frame_address(0) <= PARSE_STACK_BYTES)
        return sl_arena_take(memory->arena, size, 1);
    memory->too_deep = true;
    return NULL;
}

static void parser_give_back(void *context, void *pointer)
{
    (void)context;
    (void)pointer;
}

bool sl_is_lfs_pointer(sl_bytes bytes)
{
    static const char start[] = "version https://git-lfs";
    return bytes.size &&
           memmem(bytes.data, SL_MIN(bytes.size, 2 * sizeof start), start, sizeof start - 1);
}

static starling_status unpack(sl_bytes bytes, sl_onnx_file *file, starling_error *err)
{
    if (bytes.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "the file is empty");
    file->incomplete = sl_is_lfs_pointer(bytes);
    if (file->incomplete)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "a Git LFS pointer, not the model itself; run `git lfs pull` in its "
                       "repository, or `starling models fetch`");

    file->arena.bytes_left = PARSE_BYTES_PER_BYTE * bytes.size + PARSE_SPARE_BYTES;
    parser_memory memory = {&file->arena, (uintptr_t)__builtin_frame_address(0), false};
    ProtobufCAllocator allocator = {parser_take, parser_give_back, &memory};
    const Onnx__ModelProto *model = onnx__model_proto__unpack(&allocator, bytes.size, bytes.data);
    if (memory.too_deep)
        return sl_fail(err, STARLING_BAD_INPUT, "nested beyond the limit of about 100 levels");
    if (file->arena.exhausted)
        return sl_fail(err, STARLING_NO_MEMORY,
                       "out of memory, of which the limit is %d times the file's size plus %d MiB",
                       PARSE_BYTES_PER_BYTE, PARSE_SPARE_BYTES >> 20);
    /* Writers put ir_version, which is field 1, first, and the operator sets after the graph. */
    if (!model || !model->graph || model->n_opset_import == 0) {
        file->incomplete = bytes.data[0] == 0x08;
        return file->incomplete
                   ? sl_fail(err, STARLING_BAD_INPUT,
                             "a truncated or damaged ONNX file (%zu bytes); copy or fetch it again",
                             bytes.size)
                   : sl_fail(err, STARLING_BAD_INPUT, "not an ONNX file");
    }
    file->model = model;
    file->graph = model->graph;
    return STARLING_OK;
}

static bool equal(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

bool sl_onnx_is_standard(const char *domain)
{
    return !domain || !*domain || equal(domain, "ai.onnx");
}

/* Whether a port is float32 [alerts, dims...], for any number of alerts or for one. */
static bool has_shape(const Onnx__ValueInfoProto *port, size_t count, const int64_t *dims)
{
    if (!port->type || port->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
        return false;
    const Onnx__TypeProto__Tensor *type = port->type->tensor_type;
    if (type->elem_type != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT || !type->shape ||
        type->shape->n_dim != count + 1)
        return false;
    for (size_t i = 0; i <= count; i++) {
        const Onnx__TensorShapeProto__Dimension *dim = type->shape->dim[i];
        bool fixed = dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        if (i == 0 ? fixed && dim->dim_value != 1 : !fixed || dim->dim_value != dims[i - 1])
            return false;
    }
    return true;
}

static starling_status name_port(char name[SL_PORT_NAME_SIZE], const Onnx__ValueInfoProto *port,
                                 starling_error *err)
{
    if (!port->name || !*port->name || strlen(port->name) >= SL_PORT_NAME_SIZE)
        return sl_fail(err, STARLING_BAD_INPUT, "an input or output needs a name of 1 to %d bytes",
                       SL_PORT_NAME_SIZE - 1);
    snprintf(name, SL_PORT_NAME_SIZE, "%s", port->name);
    return STARLING_OK;
}

static size_t weight_count(const Onnx__GraphProto *graph)
{
    return graph->n_initializer + graph->n_sparse_initializer;
}

/* An initializer, or the values of a sparse one, which carry its name. NULL if they are missing. */
static const Onnx__TensorProto *weight_at(const Onnx__GraphProto *graph, size_t index)
{
    return index < graph->n_initializer
               ? graph->initializer[index]
               : graph->sparse_initializer[index - graph->n_initializer]->values;
}

static bool is_external(const Onnx__TensorProto *tensor)
{
    return tensor && tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

static bool needs_another_file(const Onnx__GraphProto *graph)
{
    bool external = false;
    for (size_t i = 0; i < weight_count(graph); i++)
        external |= is_external(weight_at(graph, i));
    for (size_t i = 0; i < graph->n_node; i++)
        for (size_t k = 0; k < graph->node[i]->n_attribute; k++)
            external |= is_external(graph->node[i]->attribute[k]->t);
    return external;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static starling_status find_inputs(sl_onnx_file *file, starling_error *err)
{
    static const int64_t first[] = {SL_STAMP_COUNT, SL_STAMP_SIDE, SL_STAMP_SIDE},
                         last[] = {SL_STAMP_SIDE, SL_STAMP_SIDE, SL_STAMP_COUNT},
                         features[] = {SL_FEATURE_COUNT};
    const Onnx__GraphProto *graph = file->graph;
    sl_model_ports *ports = &file->ports;

    /* Some exporters list the weights among the inputs. */
    size_t count = weight_count(graph);
    const char **weights = (const char **)sl_arena_take(&file->arena, count, sizeof *weights);
    if (!weights)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        const Onnx__TensorProto *weight = weight_at(graph, i);
        weights[i] = weight && weight->name ? weight->name : "";
    }
    qsort((void *)weights, count, sizeof *weights, compare_names);

    for (size_t i = 0; i < graph->n_input; i++) {
        const Onnx__ValueInfoProto *input = graph->input[i];
        const char *name = input->name ? input->name : "";
        if (bsearch((const void *)&name, (const void *)weights, count, sizeof *weights,
                    compare_names))
            continue;
        if (!*ports->image && (has_shape(input, 3, first) || has_shape(input, 3, last))) {
            ports->channels_last = has_shape(input, 3, last);
            SL_TRY(name_port(ports->image, input, err));
        } else if (!*ports->features && has_shape(input, 1, features)) {
            SL_TRY(name_port(ports->features, input, err));
        } else {
            return sl_fail(err, STARLING_BAD_INPUT,
                           "cannot feed the input '%s': a model takes one float32 image, "
                           "[N,63,63,3] or [N,3,63,63], and float32 features, [N,25], with N free "
                           "or 1",
                           name);
        }
    }
    if (!*ports->image || !*ports->features)
        return sl_fail(err, STARLING_BAD_INPUT, "the model has no input for %s",
                       *ports->image ? "the features, [N,25]"
                                     : "the image, [N,63,63,3] or [N,3,63,63]");
    return STARLING_OK;
}

static const Onnx__NodeProto *producer_of(const Onnx__GraphProto *graph, const char *name)
{
    for (size_t i = 0; i < graph->n_node; i++)
        if (graph->node[i]->n_output > 0 && equal(graph->node[i]->output[0], name))
            return graph->node[i];
    return NULL;
}

/* `types` is a list of words, each with a space on either side. */
static bool is_one_of(const Onnx__NodeProto *node, const char *types)
{
    char word[64];
    if (!node || !node->op_type || node->n_input == 0)
        return false;
    snprintf(word, sizeof word, " %s ", node->op_type);
    return strstr(types, word) != NULL;
}

static const Onnx__NodeProto *computed_by(const Onnx__GraphProto *graph, const char *name)
{
    const Onnx__NodeProto *node = producer_of(graph, name);
    for (int i = 0;
         i < MAX_OUTPUT_RESHAPES &&
         is_one_of(node, " Identity Reshape Squeeze Unsqueeze Flatten Cast Gather Slice ");
         i++)
        node = producer_of(graph, node->input[0]);
    return node;
}

/* A logit comes straight from a linear layer, or says so in its name. */
static bool gives_logit(const Onnx__GraphProto *graph, const char *output)
{
    static const char linear[] = " Gemm MatMul Conv ";
    const Onnx__NodeProto *node = computed_by(graph, output);
    if (is_one_of(node, " Sigmoid Softmax "))
        return false;
    if (is_one_of(node, " Add ") && node->n_input == 2)
        for (int i = 0; i < 2; i++)
            if (is_one_of(computed_by(graph, node->input[i]), linear))
                return true;
    return is_one_of(node, linear) || strcasestr(output, "logit");
}

starling_status sl_onnx_parse(sl_bytes bytes, sl_onnx_file *file, starling_error *err)
{
    *file = (sl_onnx_file){0};
    SL_TRY(unpack(bytes, file, err));
    const Onnx__ModelProto *model = file->model;
    const Onnx__GraphProto *graph = file->graph;
    if (SL_MAX(graph->n_node, SL_MAX(weight_count(graph), graph->n_input)) > SL_MAX_GRAPH_NODES)
        return sl_fail(err, STARLING_BAD_INPUT, "more than the limit of %d operators or tensors",
                       SL_MAX_GRAPH_NODES);
    if (needs_another_file(graph))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "its weights are in another file; export it as one file (in PyTorch, "
                       "with external_data=False)");
    for (size_t i = 0; i < model->n_opset_import; i++)
        if (sl_onnx_is_standard(model->opset_import[i]->domain))
            file->opset = SL_MAX(file->opset, model->opset_import[i]->version);
    for (size_t i = 0; i < model->n_metadata_props; i++)
        file->untrained |= equal(model->metadata_props[i]->key, SL_UNTRAINED_KEY) &&
                           equal(model->metadata_props[i]->value, SL_UNTRAINED_VALUE);

    SL_TRY(find_inputs(file, err));
    if (graph->n_output != 1)
        return sl_fail(err, STARLING_BAD_INPUT, "the model has %zu outputs; a score needs just one",
                       graph->n_output);
    SL_TRY(name_port(file->ports.output, graph->output[0], err));
    file->ports.logit = gives_logit(graph, file->ports.output);
    return STARLING_OK;
}

void sl_onnx_close(sl_onnx_file *file) { sl_arena_free(&file->arena); }
