/* Packs BTSbot v1's weights and launches its kernels. */
#include "backend/cuda/btsbot1/btsbot1.cuh"

#include <math.h>
#include <string.h>

enum { TAPS = SL_BTSBOT1_TAPS, LARGEST_HALF = 65504 };

/* Zero outside the layer. */
static uint32_t weight_bits(const sl_conv *conv, int output, int input, int row, int column)
{
    if (input >= conv->inputs || column < 0 || column >= TAPS)
        return 0;
    return sl_half_bits(
        conv->weight[((output * conv->inputs + input) * TAPS + row) * TAPS + column]);
}

static uint32_t weight_pair(const sl_conv *conv, int output, int input, int row, int column)
{
    return weight_bits(conv, output, input, row, column) |
           weight_bits(conv, output, input + 1, row, column) << 16;
}

static uint4 pack_first(const sl_conv *conv, int step, int thread)
{
    uint32_t a[4];
    for (int i = 0; i < 4; i++) {
        int cell = sl_btsbot1_first_cell(step, i / 2), member = thread % 4;
        a[i] = weight_pair(conv, thread / 4, member % 2 * 2, cell / 3,
                           cell % 3 * 2 + member / 2 - i % 2);
    }
    if (step == SL_BTSBOT1_FIRST_STEPS - 1)
        a[0] = a[1] = 0;
    return {a[0], a[1], a[2], a[3]};
}

static uint2 pack_row(const sl_conv *conv, int output, int stage, int tap, int thread)
{
    int groups = conv->inputs / 16, input = stage % groups * 16 + thread % 4 * 2;
    return {weight_pair(conv, output, input, stage / groups, tap),
            weight_pair(conv, output, input + 8, stage / groups, tap)};
}

static uint4 pack_wide(const sl_conv *conv, int stage, int tap, int thread)
{
    int output = thread / 32 * 16 + thread % 32 / 4;
    uint2 upper = pack_row(conv, output, stage, tap, thread);
    uint2 lower = pack_row(conv, output + 8, stage, tap, thread);
    return {upper.x, lower.x, upper.y, lower.y};
}

static void pack_trunk(const sl_conv convs[4], sl_btsbot1_weights *packed)
{
    for (int thread = 0; thread < SL_WARPGROUP_THREADS; thread++) {
        for (int step = 0; step < SL_BTSBOT1_FIRST_STEPS; step++)
            packed->first[step][thread] = pack_first(&convs[0], step, thread);
        for (int tap = 0; tap < TAPS; tap++) {
            for (int stage = 0; stage < SL_BTSBOT1_NARROW_STAGES; stage++) {
                packed->second[stage][tap][thread] =
                    pack_row(&convs[1], thread / 4, stage, tap, thread);
                packed->back[stage][tap][thread] = pack_wide(&convs[2], stage, tap, thread);
            }
            for (int stage = 0; stage < SL_BTSBOT1_WIDE_STAGES; stage++)
                packed->back[SL_BTSBOT1_NARROW_STAGES + stage][tap][thread] =
                    pack_wide(&convs[3], stage, tap, thread);
        }
    }
    for (int layer = 0; layer < 4; layer++)
        memcpy(packed->bias[layer], convs[layer].bias, convs[layer].outputs * sizeof(float));
}

static bool covers(const sl_network *network, starling_error *why)
{
    static const int widths[4] = {SL_BTSBOT1_NARROW, SL_BTSBOT1_NARROW, SL_BTSBOT1_WIDE,
                                  SL_BTSBOT1_WIDE};
    if (!sl_widths_are(network->btsbot1.convs, widths, why))
        return false;
    for (const sl_conv &conv : network->btsbot1.convs)
        for (int i = 0; i < conv.outputs * conv.inputs * TAPS * TAPS; i++)
            if (!(fabsf(conv.weight[i]) <= LARGEST_HALF)) {
                sl_error_set(why, STARLING_UNAVAILABLE, "its weight %g does not fit a float16",
                             conv.weight[i]);
                return false;
            }
    return sl_head_covers(network, SL_HEAD_EMBEDDING, why);
}

static size_t weight_bytes(const sl_network *network)
{
    return sl_head_weight_bytes(network, SL_HEAD_EMBEDDING) + sizeof(sl_btsbot1_weights);
}

static void pack(const sl_network *network, void *host_weights)
{
    sl_head_pack(network, SL_HEAD_EMBEDDING, host_weights);
    char *trunk = (char *)host_weights + sl_head_weight_bytes(network, SL_HEAD_EMBEDDING);
    pack_trunk(network->btsbot1.convs, (sl_btsbot1_weights *)trunk);
}

static size_t scratch_bytes(const sl_network *, int batch_size)
{
    return (size_t)batch_size * sizeof(sl_btsbot1_pooled);
}

static cudaError_t configure(void)
{
    SL_CUDA_PASS(sl_btsbot1_front_configure());
    SL_CUDA_PASS(sl_btsbot1_back_configure());
    return sl_head_configure();
}

static cudaError_t launch(const sl_classifier_launch *work, cudaStream_t stream)
{
    for (int model = 0; model < work->model_count; model++) {
        const sl_btsbot1_weights *weights =
            (const sl_btsbot1_weights *)((const char *)work->weights[model] +
                                         sl_head_weight_bytes(work->networks[model],
                                                              SL_HEAD_EMBEDDING));
        sl_btsbot1_pooled *pooled =
            (sl_btsbot1_pooled *)work->scratch + (size_t)model * work->count;
        SL_CUDA_PASS(sl_btsbot1_front_launch(weights, work->images, pooled, work->count, stream));
        SL_CUDA_PASS(sl_btsbot1_back_launch(weights, pooled, work->count, stream));
    }
    size_t alert_stride = sizeof(sl_btsbot1_pooled) / sizeof(float);
    return sl_head_launch(work, SL_HEAD_EMBEDDING, (const float *)work->scratch,
                          work->count * alert_stride, alert_stride, stream);
}

const sl_classifier_kernels sl_btsbot1_kernels = {covers,        weight_bytes, pack,
                                                  scratch_bytes, configure,    launch};
