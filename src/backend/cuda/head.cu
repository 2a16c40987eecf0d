/* A block runs all of one head's layers for a few alerts, with the activations in shared memory as
 * [unit][alert]. A thread sums four outputs over a slice of the inputs, and the slices are added in
 * an order that only the layer's shape decides. */
#include "backend/cuda/head.cuh"

#include <string.h>

enum {
    THREADS = 512,
    ALERTS = 6,      /* in a block; each weight that it reads serves them all */
    LEAST_SLICE = 8, /* inputs */
    MOST_OUTPUTS = 4 * THREADS,
};

typedef struct {
    int inputs, outputs;
    int quads, slices; /* threads across the outputs and across the inputs */
    int weight, bias;  /* offsets in floats, of [inputs][4 * quads] and [outputs] */
    sl_activation activation;
} layer_shape;

/* Starts a head's packed weights. */
typedef struct {
    float scale[SL_FEATURE_COUNT], shift[SL_FEATURE_COUNT];
    int embedding_size; /* 0 if the trunk gives partial sums */
    int feature_layers, joint_layers;
    int wide_units;   /* room for the joint input, and for any layer's partial sums */
    int hidden_units; /* room for any layer's outputs */
    int floats;       /* of the packed head */
    layer_shape layers[2 * SL_MAX_DENSE_LAYERS];
} head_shape;

typedef struct {
    const float *weights[SL_MAX_MODELS], *features[SL_MAX_MODELS];
    float *scores[SL_MAX_MODELS];
    const float *values;
    size_t model_stride, alert_stride;
    int count;
} head_arguments;

static __device__ float activate(float x, sl_activation activation)
{
    if (activation == SL_ACTIVATION_RELU)
        return x < 0 ? 0 : x; /* keeps NaN */
    return activation == SL_ACTIVATION_GELU ? 0.5f * x * (1 + erff(x * (float)M_SQRT1_2)) : x;
}

/* What a layer's sums start from: first[output + min(alert, last_alert) * alert_stride]. */
typedef struct {
    const float *first;
    size_t alert_stride;
    int last_alert;
} layer_start;

/* `input` may be either of the other two buffers. */
static __device__ void dense(layer_shape layer, const float *__restrict__ weights,
                             layer_start start, const float *input, float *partials, float *output)
{
    int quad = threadIdx.x % layer.quads, slice = threadIdx.x / layer.quads;
    float sums[4][ALERTS] = {};
    __syncthreads();
    if (slice < layer.slices) {
        const float4 *column = (const float4 *)(weights + layer.weight) + quad;
#pragma unroll 8
        for (int i = slice; i < layer.inputs; i += layer.slices) {
            float4 four = __ldg(column + i * layer.quads);
            const float weight[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int alert = 0; alert < ALERTS; alert += 2) {
                float2 x = *(const float2 *)(input + i * ALERTS + alert);
#pragma unroll
                for (int k = 0; k < 4; k++) {
                    sums[k][alert] = fmaf(weight[k], x.x, sums[k][alert]);
                    sums[k][alert + 1] = fmaf(weight[k], x.y, sums[k][alert + 1]);
                }
            }
        }
    }
    __syncthreads();
    if (slice < layer.slices) {
#pragma unroll
        for (int i = 0; i < 4 * ALERTS; i++)
            partials[threadIdx.x * 4 * ALERTS + i] = sums[i / ALERTS][i % ALERTS];
    }
    __syncthreads();
    for (int i = threadIdx.x; i < layer.outputs * ALERTS; i += THREADS) {
        float sum = __ldg(start.first + i / ALERTS +
                          min(i % ALERTS, start.last_alert) * start.alert_stride);
#pragma unroll 8
        for (int part = 0; part < layer.slices; part++)
            sum += partials[part * layer.quads * 4 * ALERTS + i];
        output[i] = activate(sum, layer.activation);
    }
}

static __global__ void __launch_bounds__(THREADS)
    classifier_head(const __grid_constant__ head_arguments arguments)
{
    extern __shared__ uint4 shared[];
    int model = blockIdx.y, first = blockIdx.x * ALERTS;
    int live = min((int)ALERTS, arguments.count - first);
    const float *weights = arguments.weights[model];
    const head_shape *shape = (const head_shape *)weights;
    float *wide = (float *)shared, *hidden = wide + shape->wide_units * ALERTS;

    if (threadIdx.x < SL_FEATURE_COUNT * ALERTS) {
        int feature = threadIdx.x / ALERTS, alert = threadIdx.x % ALERTS;
        const float *raw = arguments.features[model] + (size_t)(first + alert) * SL_FEATURE_STRIDE;
        hidden[threadIdx.x] =
            alert < live ? fmaf(raw[feature], shape->scale[feature], shape->shift[feature]) : 0;
    }
    int layer = 0;
    for (; layer < shape->feature_layers; layer++)
        dense(shape->layers[layer], weights, {weights + shape->layers[layer].bias, 0, 0}, hidden,
              wide, hidden);
    __syncthreads();

    int embedding_size = shape->embedding_size;
    const float *values =
        arguments.values + model * arguments.model_stride + first * arguments.alert_stride;
#pragma unroll 4
    for (int unit = threadIdx.x; unit < embedding_size; unit += THREADS) {
#pragma unroll
        for (int alert = 0; alert < ALERTS; alert++)
            wide[unit * ALERTS + alert] =
                alert < live ? __ldg(values + alert * arguments.alert_stride + unit) : 0;
    }
    int feature_units = shape->layers[layer].inputs - embedding_size;
    for (int i = threadIdx.x; i < feature_units * ALERTS; i += THREADS)
        wide[embedding_size * ALERTS + i] = hidden[i];
    for (int i = 0; i < shape->joint_layers; i++, layer++) {
        layer_start start = {weights + shape->layers[layer].bias, 0, 0};
        if (i == 0 && embedding_size == 0)
            start = {values, arguments.alert_stride, live - 1};
        dense(shape->layers[layer], weights, start, i == 0 ? wide : hidden, wide, hidden);
    }

    if ((int)threadIdx.x < live) { /* the thread that wrote the logit */
        float logit = hidden[threadIdx.x];
        arguments.scores[model][(size_t)(first + threadIdx.x) * SL_MAX_MODELS] =
            isfinite(logit) ? 1 / (1 + expf(-logit)) : NAN;
    }
}

static const sl_dense *layer_of(const sl_head *head, int index)
{
    int before = head->features.count;
    return index < before ? &head->features.layers[index] : &head->joint.layers[index - before];
}

static head_shape shape_of(const sl_network *network, sl_head_input input)
{
    const sl_head *head = &network->head;
    head_shape shape = {};
    memcpy(shape.scale, head->scale, sizeof shape.scale);
    memcpy(shape.shift, head->shift, sizeof shape.shift);
    int summed = input == SL_HEAD_PARTIAL_SUMS ? network->embedding_size : 0;
    shape.embedding_size = network->embedding_size - summed;
    shape.feature_layers = head->features.count;
    shape.joint_layers = head->joint.count;
    shape.wide_units = head->joint.layers[0].inputs - summed;
    shape.hidden_units = SL_FEATURE_COUNT;
    shape.floats = (int)(sl_round_up(sizeof shape, sizeof(float4)) / sizeof(float));
    for (int i = 0; i < shape.feature_layers + shape.joint_layers; i++) {
        const sl_dense *from = layer_of(head, i);
        layer_shape *layer = &shape.layers[i];
        layer->inputs = from->inputs - (i == shape.feature_layers ? summed : 0);
        layer->outputs = from->outputs;
        layer->activation = from->activation;
        layer->quads = (from->outputs + 3) / 4;
        layer->slices = SL_MIN(THREADS / layer->quads, (layer->inputs - 1) / LEAST_SLICE + 1);
        layer->weight = shape.floats;
        layer->bias = layer->weight + layer->inputs * 4 * layer->quads;
        shape.floats = layer->bias + 4 * layer->quads;
        shape.wide_units = SL_MAX(shape.wide_units, 4 * layer->quads * layer->slices);
        shape.hidden_units = SL_MAX(shape.hidden_units, from->outputs);
    }
    return shape;
}

static size_t shared_bytes(const sl_network *network, sl_head_input input)
{
    head_shape shape = shape_of(network, input);
    return ((size_t)shape.wide_units + (size_t)shape.hidden_units) * ALERTS * sizeof(float);
}

bool sl_head_covers(const sl_network *network, sl_head_input input, starling_error *why)
{
    const sl_head *head = &network->head;
    int widest = 0, joint_inputs = head->joint.layers[0].inputs;
    for (int i = 0; i < head->features.count + head->joint.count; i++)
        widest = SL_MAX(widest, layer_of(head, i)->outputs);
    int most_units = SL_CUDA_SHARED_LIMIT / (int)(ALERTS * sizeof(float));
    if (widest <= MOST_OUTPUTS && joint_inputs <= most_units &&
        shared_bytes(network, input) <= SL_CUDA_SHARED_LIMIT)
        return true;
    sl_error_set(why, STARLING_UNAVAILABLE,
                 "its head joins %d values and has a layer of %d; the kernel takes layers of up to "
                 "%d, and %d for the two together",
                 joint_inputs, widest, MOST_OUTPUTS, most_units);
    return false;
}

size_t sl_head_weight_bytes(const sl_network *network, sl_head_input input)
{
    return sl_round_up((size_t)shape_of(network, input).floats * sizeof(float), SL_CUDA_ALIGNMENT);
}

void sl_head_pack(const sl_network *network, sl_head_input input, void *host_weights)
{
    head_shape shape = shape_of(network, input);
    memcpy(host_weights, &shape, sizeof shape);
    float *packed = (float *)host_weights;
    for (int i = 0; i < shape.feature_layers + shape.joint_layers; i++) {
        const sl_dense *from = layer_of(&network->head, i);
        const layer_shape *layer = &shape.layers[i];
        for (int output = 0; output < from->outputs; output++) {
            packed[layer->bias + output] = from->bias[output];
            const float *row = from->weight + (output + 1) * from->inputs - layer->inputs;
            for (int unit = 0; unit < layer->inputs; unit++)
                packed[layer->weight + unit * 4 * layer->quads + output] = row[unit];
        }
    }
}

cudaError_t sl_head_configure(void)
{
    return cudaFuncSetAttribute(classifier_head, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                SL_CUDA_SHARED_LIMIT);
}

cudaError_t sl_head_launch(const sl_classifier_launch *work, sl_head_input input,
                           const float *values, size_t model_stride, size_t alert_stride,
                           cudaStream_t stream)
{
    head_arguments arguments = {{}, {}, {}, values, model_stride, alert_stride, work->count};
    size_t bytes = 0;
    for (int model = 0; model < work->model_count; model++) {
        arguments.weights[model] = (const float *)work->weights[model];
        arguments.features[model] = work->features[model];
        arguments.scores[model] = work->scores[model];
        bytes = SL_MAX(bytes, shared_bytes(work->networks[model], input));
    }
    dim3 grid((work->count + ALERTS - 1) / ALERTS, work->model_count);
    classifier_head<<<grid, THREADS, bytes, stream>>>(arguments);
    return cudaGetLastError();
}
