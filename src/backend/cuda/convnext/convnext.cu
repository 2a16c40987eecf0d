/* BTSbot v2 on the GPU: one kernel for each of the first three stages, one for each layer of the
 * last, then the head. Products are float16 with float32 sums, and the residual stays float32. */
#include "backend/cuda/convnext/first_stage.cuh"
#include "backend/cuda/convnext/last_stage.cuh"
#include "backend/cuda/convnext/middle_stages.cuh"
#include "backend/cuda/head.cuh"

namespace convnext
{

/* Scratch is two buffers of split patches, which the first three stages write in turn. The last
 * stage's values then take the place of the second's. */
constexpr size_t patch_values(int stage)
{
    return (size_t)stage_side(stage) * stage_side(stage) * entry_inputs(stage) * 2;
}

constexpr size_t LAST_BYTES =
    last_stage::CHANNELS * (sizeof(float) + (1 + EXPANSION) * 2 * sizeof(half));
static_assert(LAST_BYTES <= patch_values(2) * sizeof(half));
static_assert(MAX_JUNCTION <= last_stage::CHANNELS);

static size_t scratch_bytes(const sl_network *, int batch_size)
{
    return sl_round_up(batch_size, GROUP_ROWS) * (patch_values(1) + patch_values(2)) * sizeof(half);
}

static size_t weight_bytes(const sl_network *network) { return locate_weights(network).size; }

struct gpu_traits {
    bool hopper; /* gets the larger rings */
    int multiprocessors;
};

static cudaError_t find_traits(gpu_traits *gpu)
{
    int device;
    cudaFuncAttributes code;
    SL_CUDA_PASS(cudaGetDevice(&device));
    SL_CUDA_PASS(cudaFuncGetAttributes(&code, first_stage::kernel));
    gpu->hopper = code.binaryVersion == 90;
    return cudaDeviceGetAttribute(&gpu->multiprocessors, cudaDevAttrMultiProcessorCount, device);
}

template <class arguments> static cudaError_t allow_shared(void (*kernel)(arguments), int bytes)
{
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
}

static cudaError_t configure(void)
{
    using middle_stage::shape;
    static_assert(first_stage::shared_bytes(false) <= SL_CUDA_SHARED_LIMIT &&
                  shape<1>::shared_bytes(false) <= SL_CUDA_SHARED_LIMIT &&
                  shape<2>::shared_bytes(false) <= SL_CUDA_SHARED_LIMIT);
    gpu_traits gpu;
    SL_CUDA_PASS(find_traits(&gpu));
    SL_CUDA_PASS(allow_shared(first_stage::kernel, first_stage::shared_bytes(gpu.hopper)));
    SL_CUDA_PASS(allow_shared(middle_stage::kernel<1>, shape<1>::shared_bytes(gpu.hopper)));
    SL_CUDA_PASS(allow_shared(middle_stage::kernel<2>, shape<2>::shared_bytes(gpu.hopper)));
    using namespace last_stage;
    for (auto layer : {kernel<DOWNSAMPLE>, kernel<EXPAND>, kernel<PROJECT>, kernel<JUNCTION>})
        SL_CUDA_PASS(allow_shared(layer, shared_bytes(gpu.hopper)));
    return sl_head_configure();
}

/* One model's pass over a batch. */
struct pass {
    const sl_network *network;
    const char *weights;
    weight_offsets at;
    int count;
    gpu_traits gpu;
    cudaStream_t stream;

    const float *floats(size_t offset) const { return (const float *)(weights + offset); }
};

static stage_view view_of(const pass &p, int s)
{
    const sl_convnext_trunk *trunk = &p.network->convnext;
    const sl_convnext_stage *stage = &trunk->stages[s];
    const stage_offsets *at = &p.at.stages[s];
    stage_view view = {p.weights + at->tiles, p.floats(at->stage_bias), p.floats(at->biases),
                       p.floats(at->taps), stage->block_count};
    float per_channel = 1.0f / stage->entry.outputs;
    for (int b = 0; b < view.blocks; b++)
        view.norms[b] = {per_channel, stage->blocks[b].norm.epsilon};
    bool last = s + 1 == SL_CONVNEXT_STAGES;
    view.norms[view.blocks] = {per_channel, (last ? trunk->final_norm : stage[1].norm).epsilon};
    return view;
}

static cudaError_t run_first_stage(const pass &p, const float *images, half *patches)
{
    using namespace first_stage;
    stage_view stage = view_of(p, 0);
    norm_shape stem_norm = {stage.norms[0].per_channel, p.network->convnext.stages[0].norm.epsilon};
    arguments given = {
        stage,   images, p.floats(p.at.stem_scale), p.floats(p.at.stem_shift), stem_norm,
        patches, p.count};
    return sl_chain_launch(kernel, SL_MIN(p.count, p.gpu.multiprocessors), THREADS,
                           shared_bytes(p.gpu.hopper), p.stream, given);
}

template <int STAGE>
static cudaError_t run_middle_stage(const pass &p, const half *entering, half *patches)
{
    using S = middle_stage::shape<STAGE>;
    middle_stage::arguments given = {view_of(p, STAGE), entering, patches, p.count};
    return sl_chain_launch(middle_stage::kernel<STAGE>, (p.count + S::ALERTS - 1) / S::ALERTS,
                           S::THREADS, S::shared_bytes(p.gpu.hopper), p.stream, given);
}

template <last_stage::layer LAYER>
static cudaError_t run_layer(const pass &p, const last_stage::arguments &given)
{
    using namespace last_stage;
    dim3 grid((p.count + GROUP_ROWS - 1) / GROUP_ROWS,
              (given.outputs + columns(LAYER) - 1) / columns(LAYER));
    return sl_chain_launch(kernel<LAYER>, grid, GROUP_THREADS, shared_bytes(p.gpu.hopper), p.stream,
                           given);
}

/* `sums` starts LAST_BYTES for each alert, and ends as the head's partial sums. */
static cudaError_t run_last_stage(const pass &p, const half *patches, float *sums)
{
    using namespace last_stage;
    constexpr int HIDDEN = EXPANSION * CHANNELS;
    half *convolved = (half *)(sums + sl_round_up(p.count, GROUP_ROWS) * CHANNELS);
    half *hidden = convolved + sl_round_up(p.count, GROUP_ROWS) * 2 * CHANNELS;
    stage_view stage = view_of(p, 3);
    auto taps = [&](int b) { return b < stage.blocks ? stage.taps + b * block_taps(3) : NULL; };

    SL_CUDA_PASS(run_layer<DOWNSAMPLE>(p, {patches,
                                           (const half *)stage.tiles,
                                           stage.stage_bias,
                                           {},
                                           taps(0),
                                           convolved,
                                           sums,
                                           CHANNELS,
                                           p.count}));
    for (int b = 0; b < stage.blocks; b++) {
        const half *tiles = (const half *)stage.tiles + stage_weights(3, b);
        const float *bias = stage.biases + b * block_biases(3);
        SL_CUDA_PASS(run_layer<EXPAND>(
            p, {convolved, tiles, bias, stage.norms[b], NULL, hidden, NULL, HIDDEN, p.count}));
        SL_CUDA_PASS(run_layer<PROJECT>(p, {hidden,
                                            tiles + HIDDEN * CHANNELS,
                                            bias + HIDDEN,
                                            {},
                                            taps(b + 1),
                                            convolved,
                                            sums,
                                            CHANNELS,
                                            p.count}));
    }
    return run_layer<JUNCTION>(p, {convolved, (const half *)(p.weights + p.at.junction_tiles),
                                   p.floats(p.at.junction_bias), stage.norms[stage.blocks], NULL,
                                   NULL, sums, p.network->head.joint.layers[0].outputs, p.count});
}

/* Models run one after another, in the same scratch. */
static cudaError_t launch(const sl_classifier_launch *work, cudaStream_t stream)
{
    gpu_traits gpu;
    SL_CUDA_PASS(find_traits(&gpu));
    half *first = (half *)work->scratch, *second = first + work->count * patch_values(1);
    for (int model = 0; model < work->model_count; model++) {
        const sl_network *network = work->networks[model];
        pass p = {
            network, (const char *)work->weights[model], locate_weights(network), work->count, gpu,
            stream};
        SL_CUDA_PASS(run_first_stage(p, work->images, first));
        SL_CUDA_PASS(run_middle_stage<1>(p, first, second));
        SL_CUDA_PASS(run_middle_stage<2>(p, second, first));
        SL_CUDA_PASS(run_last_stage(p, first, (float *)second));

        sl_classifier_launch one = *work;
        one.model_count = 1;
        one.networks[0] = network;
        one.weights[0] = work->weights[model];
        one.features[0] = work->features[model];
        one.scores[0] = work->scores[model];
        SL_CUDA_PASS(sl_head_launch(&one, SL_HEAD_PARTIAL_SUMS, (const float *)second, 0,
                                    network->head.joint.layers[0].outputs, stream));
    }
    return cudaSuccess;
}

} // namespace convnext

const sl_classifier_kernels sl_convnext_kernels = {convnext::covers,    convnext::weight_bytes,
                                                   convnext::pack,      convnext::scratch_bytes,
                                                   convnext::configure, convnext::launch};
