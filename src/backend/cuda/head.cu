/* A block runs all of one head's layers for a few alerts, with the activations in shared memory as
 * [unit][alert]. A thread sums four outputs over a slice of the inputs, and the slices are added in
 * an order that only the layer's shape decides. */
#include "backend/cuda/head.cuh"

#include <string.h>

#include "backend/cuda/chain.cuh"

enum {
    MOST_THREADS = 512,
    ALERTS = 6, /* in a block; each weight that it reads serves them all */
    ROUND = 8,  /* reads that a thread has in flight */
    MOST_OUTPUTS = 4 * MOST_THREADS,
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
    int threads;      /* that the busiest layer uses */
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

/* The time goes in waiting for memory, so each round's reads are all issued before any is used. */
SL_DEVICE void sum_slice(layer_shape layer, const float4 *column, const float *input, int slice,
                         float (&sums)[4][ALERTS])
{
    for (int first = slice; first < layer.inputs; first += ROUND * layer.slices) {
        float4 fours[ROUND];
#pragma unroll
        for (int i = 0, unit = first; i < ROUND; i++, unit += layer.slices)
            fours[i] = unit < layer.inputs ? __ldg(column + unit * layer.quads) : float4{};
#pragma unroll
        for (int i = 0, unit = first; i < ROUND; i++, unit += layer.slices) {
            const float weight[4] = {fours[i].x, fours[i].y, fours[i].z, fours[i].w};
            const float2 *pairs = (const float2 *)(input + min(unit, layer.inputs - 1) * ALERTS);
#pragma unroll
            for (int alert = 0; alert < ALERTS; alert += 2)
#pragma unroll
                for (int k = 0; k < 4; k++) {
                    sums[k][alert] = fmaf(weight[k], pairs[alert / 2].x, sums[k][alert]);
                    sums[k][alert + 1] = fmaf(weight[k], pairs[alert / 2].y, sums[k][alert + 1]);
                }
        }
    }
}

/* `input` may be either of the other two buffers. */
SL_DEVICE void dense(layer_shape layer, const float *weights, layer_start start, const float *input,
                     float *partials, float *output)
{
    int quad = threadIdx.x % layer.quads, slice = threadIdx.x / layer.quads;
    float sums[4][ALERTS] = {};
    if (slice == 0) {
#pragma unroll
        for (int i = 0; i < 4 * ALERTS; i++)
            sums[i / ALERTS][i % ALERTS] =
                start.first[min(4 * quad + i / ALERTS, layer.outputs - 1) +
                            min(i % ALERTS, start.last_alert) * start.alert_stride];
    }
    if (slice < layer.slices)
        sum_slice(layer, (const float4 *)(weights + layer.weight) + quad, input, slice, sums);
    __syncthreads();
    if (slice < layer.slices) {
        const float *own = &sums[0][0];
#pragma unroll
        for (int i = 0; i < ALERTS; i++)
            ((float4 *)partials)[threadIdx.x * ALERTS + i] = {own[4 * i], own[4 * i + 1],
                                                              own[4 * i + 2], own[4 * i + 3]};
    }
    __syncthreads();
    for (int i = threadIdx.x; i < layer.outputs * ALERTS; i += blockDim.x) {
        float sum = 0;
#pragma unroll 8
        for (int part = 0; part < layer.slices; part++)
            sum += partials[part * layer.quads * 4 * ALERTS + i];
        output[i] = activate(sum, layer.activation);
    }
    __syncthreads();
}

/* Puts the embedding, and then the features' branch, in `wide`. */
SL_DEVICE void join(const float *values, size_t alert_stride, int live, int embedding_size,
                    int units, const float *hidden, float *wide)
{
    for (int first = threadIdx.x; first < embedding_size; first += ROUND * blockDim.x) {
        float loaded[ROUND][ALERTS];
#pragma unroll
        for (int i = 0; i < ROUND * ALERTS; i++) {
            int unit = first + i / ALERTS * blockDim.x, alert = i % ALERTS;
            loaded[i / ALERTS][alert] =
                unit < embedding_size && alert < live ? values[alert * alert_stride + unit] : 0;
        }
#pragma unroll
        for (int i = 0; i < ROUND * ALERTS; i++) {
            int unit = first + i / ALERTS * blockDim.x, alert = i % ALERTS;
            if (unit < embedding_size)
                wide[unit * ALERTS + alert] = loaded[i / ALERTS][alert];
        }
    }
    for (int i = threadIdx.x; i < (units - embedding_size) * ALERTS; i += blockDim.x)
        wide[embedding_size * ALERTS + i] = hidden[i];
    __syncthreads();
}

static __global__ void __launch_bounds__(MOST_THREADS)
    classifier_head(const __grid_constant__ head_arguments arguments)
{
    extern __shared__ uint4 shared[];
    int model = blockIdx.y, first = blockIdx.x * ALERTS;
    int live = min((int)ALERTS, arguments.count - first);
    const float *weights = arguments.weights[model];
    const head_shape *shape = (const head_shape *)weights;
    float *wide = (float *)shared, *hidden = wide + shape->wide_units * ALERTS;
    const float *values =
        arguments.values + model * arguments.model_stride + first * arguments.alert_stride;

    for (int i = threadIdx.x; i < SL_FEATURE_COUNT * ALERTS; i += blockDim.x) {
        int feature = i / ALERTS, alert = i % ALERTS;
        const float *raw = arguments.features[model] + (size_t)(first + alert) * SL_FEATURE_FLOATS;
        hidden[i] =
            alert < live ? fmaf(raw[feature], shape->scale[feature], shape->shift[feature]) : 0;
    }
    __syncthreads();
    int first_joint = shape->feature_layers, layers = first_joint + shape->joint_layers;
    int embedding_size = shape->embedding_size;
    layer_shape next = shape->layers[0];
    for (int i = 0; i < layers; i++) {
        layer_shape layer = next;
        next = shape->layers[min(i + 1, layers - 1)];
        layer_start start = {weights + layer.bias, 0, 0};
        if (i == first_joint) {
            sl_chain_wait();
            join(values, arguments.alert_stride, live, embedding_size, layer.inputs, hidden, wide);
            if (embedding_size == 0)
                start = {values, arguments.alert_stride, live - 1};
        }
        dense(layer, weights, start, i == first_joint ? wide : hidden, wide, hidden);
    }

    if ((int)threadIdx.x < live) {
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
        layer->slices = SL_MIN(MOST_THREADS / layer->quads, (layer->inputs - 1) / ROUND + 1);
        layer->weight = shape.floats;
        layer->bias = layer->weight + layer->inputs * 4 * layer->quads;
        shape.floats = layer->bias + 4 * layer->quads;
        shape.wide_units = SL_MAX(shape.wide_units, 4 * layer->quads * layer->slices);
        shape.threads = SL_MAX(shape.threads, layer->quads * layer->slices);
        shape.hidden_units = SL_MAX(shape.hidden_units, from->outputs);
    }
    return shape;
}

static size_t shared_bytes(head_shape shape)
{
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
        shared_bytes(shape_of(network, input)) <= SL_CUDA_SHARED_LIMIT)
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
    int threads = 0;
    for (int model = 0; model < work->model_count; model++) {
        arguments.weights[model] = (const float *)work->weights[model];
        arguments.features[model] = work->features[model];
        arguments.scores[model] = work->scores[model];
        head_shape shape = shape_of(work->networks[model], input);
        bytes = SL_MAX(bytes, shared_bytes(shape));
        threads = SL_MAX(threads, (int)sl_round_up(shape.threads, 32));
    }
    dim3 grid((work->count + ALERTS - 1) / ALERTS, work->model_count);
    return sl_chain_launch(classifier_head, grid, threads, bytes, stream, arguments);
}
