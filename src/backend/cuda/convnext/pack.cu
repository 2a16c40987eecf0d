/* Folds and packs a ConvNeXt's weights on the host, as layout.cuh describes. */
#include "backend/cuda/convnext/layout.cuh"
#include "backend/cuda/head.cuh"
#include "backend/cuda/ptx.cuh"

namespace convnext
{

weight_offsets locate_weights(const sl_network *network)
{
    weight_offsets at = {};
    sl_add_part(&at.size, sl_head_weight_bytes(network, SL_HEAD_PARTIAL_SUMS));
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        int blocks = network->convnext.stages[s].block_count;
        at.stages[s].tiles = sl_add_part(&at.size, stage_weights(s, blocks) * sizeof(half));
        at.stages[s].stage_bias = sl_add_part(&at.size, stage_channels(s) * sizeof(float));
        at.stages[s].biases = sl_add_part(&at.size, blocks * block_biases(s) * sizeof(float));
        at.stages[s].taps = sl_add_part(&at.size, blocks * block_taps(s) * sizeof(float));
    }
    at.stem_scale = sl_add_part(&at.size, stage_channels(0) * sizeof(float));
    at.stem_shift = sl_add_part(&at.size, stage_channels(0) * sizeof(float));
    at.junction_tiles = sl_add_part(&at.size, MAX_JUNCTION * stage_channels(3) * 2 * sizeof(half));
    at.junction_bias = sl_add_part(&at.size, MAX_JUNCTION * sizeof(float));
    return at;
}

bool covers(const sl_network *network, starling_error *why)
{
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        const sl_convnext_stage *stage = &network->convnext.stages[s];
        int widest = stage_channels(s);
        if (stage->entry.outputs > widest) {
            sl_error_set(why, STARLING_UNAVAILABLE,
                         "ConvNeXt stage %d has %d channels, and the kernels take at most %d",
                         s + 1, stage->entry.outputs, widest);
            return false;
        }
        for (int b = 0; b < stage->block_count; b++) {
            const sl_convnext_block *block = &stage->blocks[b];
            if (block->expand.outputs > EXPANSION * widest) {
                sl_error_set(why, STARLING_UNAVAILABLE,
                             "ConvNeXt stage %d expands to %d channels, and the kernels take at "
                             "most %d",
                             s + 1, block->expand.outputs, EXPANSION * widest);
                return false;
            }
            if (block->depthwise.kernel != TAPS_SIDE) {
                sl_error_set(why, STARLING_UNAVAILABLE,
                             "ConvNeXt stage %d has a depthwise kernel of side %d, and the kernels "
                             "take %d",
                             s + 1, block->depthwise.kernel, TAPS_SIDE);
                return false;
            }
        }
    }
    int junction = network->head.joint.layers[0].outputs;
    if (junction > MAX_JUNCTION) {
        sl_error_set(why, STARLING_UNAVAILABLE,
                     "the head's first joint layer has %d outputs, and the kernels take at most %d",
                     junction, MAX_JUNCTION);
        return false;
    }
    return sl_head_covers(network, SL_HEAD_PARTIAL_SUMS, why);
}

static half to_half(float value) { return __half_raw{(unsigned short)sl_half_bits(value)}; }

/* What to_half leaves out. Floats near 1.5 x 2^13 times the value's own power of two lie as far
 * apart as float16 values do near the value. Unlike __half2float, this has no branches. */
static float low_part(float value)
{
    float power = std::max(fabsf(value), 0x1p-14f);
    uint32_t bits;
    memcpy(&bits, &power, sizeof bits);
    bits &= 0x7f800000;
    memcpy(&power, &bits, sizeof power);
    float shift = power * 0x1.8p13f;
    return value - ((value + shift) - shift);
}

constexpr int MAX_OUTPUTS = EXPANSION * stage_channels(3);

/* A layer as the kernels see it. Its inputs are [pixel][channel], `pitch` channels to a pixel. */
struct matrix {
    const float *weight; /* [outputs], `stride` apart, of [channels][pixels] */
    int outputs, stride, channels, pixels, pitch;
    int halves;                    /* float16 values to a weight */
    const float *input_scale;      /* [channels], or NULL */
    float gain[MAX_OUTPUTS];       /* of each output */
    float input_mean[MAX_OUTPUTS]; /* taken from each output's scaled weights */
};

static void describe(matrix *m, const sl_conv *conv, int pitch, int halves)
{
    int pixels = conv->kernel * conv->kernel;
    *m = {conv->weight, conv->outputs, conv->inputs * pixels, conv->inputs, pixels, pitch, halves};
    for (int o = 0; o < m->outputs; o++)
        m->gain[o] = 1;
}

/* Takes in the scale and shift of the norm before `m`, and writes the bias that results. */
static void fold_norm(matrix *m, const sl_layer_norm *norm, const float *bias, float *folded_bias)
{
    m->input_scale = norm->scale;
    for (int o = 0; o < m->outputs; o++) {
        const float *weight = m->weight + (size_t)o * m->stride;
        double sum = bias[o];
        for (int c = 0; c < m->channels; c++)
            for (int p = 0; p < m->pixels; p++)
                sum += (double)*weight++ * norm->shift[c];
        folded_bias[o] = (float)sum;
    }
}

/* Weights that sum to zero ignore their inputs' mean, so the kernel need not subtract it. */
static void fold_mean(matrix *m)
{
    for (int o = 0; o < m->outputs; o++) {
        double sum = 0;
        for (int c = 0; c < m->channels; c++)
            sum += (double)m->weight[(size_t)o * m->stride + c] * m->input_scale[c];
        m->input_mean[o] = (float)(sum / m->channels);
    }
}

static size_t tile_index(size_t outputs, size_t output, size_t input)
{
    return input / 16 * outputs * 16 + output / 8 * 128 + input / 8 % 2 * 64 + output % 8 * 8 +
           input % 8;
}

/* Some of one output's weights, with all that is folded into them, and zeros for padding. */
static void fold_weights(float *folded, const matrix *m, int output, int first_input, int inputs)
{
    const float *weights = m->weight + (size_t)output * m->stride;
    float mean = m->input_mean[output], gain = m->gain[output];
    memset(folded, 0, inputs * sizeof *folded);
    for (int i = 0; i < inputs; i += m->pitch) {
        int pixel = (first_input + i) / m->pitch, first = (first_input + i) % m->pitch;
        for (int c = first; c < SL_MIN(first + inputs, m->channels); c++) {
            float scale = m->input_scale ? m->input_scale[c] : 1;
            folded[i + c - first] = (weights[c * m->pixels + pixel] * scale - mean) * gain;
        }
    }
}

/* Writes a rectangle of `m` as tiles that follow each other along the inputs. Returns its end. The
 * inputs are whole pixels, or lie within one. */
static half *put_tiles(half *tiles, const matrix *m, int first_output, int outputs, int first_input,
                       int inputs)
{
    constexpr int MAX_INPUTS = SL_MAX(SLICE, stage_channels(2)), RUN = 8;
    size_t size = (size_t)outputs * inputs;
    for (int o = 0; o < SL_MIN(outputs, m->outputs - first_output); o++) {
        float left[MAX_INPUTS];
        fold_weights(left, m, first_output + o, first_input, inputs);
        for (int part = 0; part < m->halves; part++) {
            uint16_t rounded[MAX_INPUTS];
            for (int i = 0; part > 0 && i < inputs; i++)
                left[i] = low_part(left[i]);
            for (int i = 0; i < inputs; i++)
                rounded[i] = (uint16_t)sl_half_bits(left[i]);
            for (int i = 0; i < inputs; i += RUN)
                memcpy((void *)(tiles + part * size + tile_index(outputs, o, i)), rounded + i,
                       RUN * sizeof(half));
        }
    }
    return tiles + size * m->halves;
}

/* The same, a SLICE of inputs at a time. */
static half *put_slices(half *tiles, const matrix *m, int first_output, int outputs,
                        int first_input, int inputs)
{
    for (int first = first_input; first < first_input + inputs; first += SLICE)
        tiles = put_tiles(tiles, m, first_output, outputs, first, SLICE);
    return tiles;
}

/* For the dense kernel: all the inputs of the first `columns` outputs, then of the next. */
static half *put_columns(half *tiles, const matrix *m, int outputs, int columns)
{
    for (int first = 0; first < outputs; first += columns)
        tiles = put_slices(tiles, m, first, columns, 0, m->pixels * m->pitch);
    return tiles;
}

/* A thread loads one row of a 4x4 patch, so the pixels go where its fragment holds them. */
static half *put_stem(half *tiles, const sl_conv *stem)
{
    constexpr int TILE = CHUNK * stage_channels(0);
    for (int o = 0; o < stem->outputs; o++)
        for (int i = 0; i < SL_STAMP_COUNT * 16; i++) {
            int stamp = i / 16, row = i / 4 % 4, column = i % 4;
            int input = stamp * 16 + column / 2 * 8 + row * 2 + column % 2;
            float weight = stem->weight[o * SL_STAMP_COUNT * 16 + i];
            half *at = tiles + tile_index(stage_channels(0), o, input);
            at[0] = to_half(weight);
            at[TILE] = to_half(low_part(weight));
        }
    return tiles + 2 * TILE;
}

static void put_tap_tables(float *words, const sl_conv *depthwise)
{
    for (int c = 0; c < depthwise->outputs; c++)
        for (int pair = 0; pair < 8; pair++) {
            float *entry = words + c * TAP_TABLE_WORDS + pair * 8;
            for (int row = 0; row < TAPS_SIDE; row++) {
                const float *taps = depthwise->weight + (c * TAPS_SIDE + row) * TAPS_SIDE;
                half both[2] = {to_half(pair > 0 ? taps[pair - 1] : 0),
                                to_half(pair < TAPS_SIDE ? taps[pair] : 0)};
                memcpy(entry + row, both, sizeof both);
            }
            entry[TAPS_SIDE] = depthwise->bias[c];
        }
}

static void put_taps(float *taps, const sl_conv *depthwise, int pitch)
{
    for (int c = 0; c < depthwise->outputs; c++) {
        for (int tap = 0; tap < BIAS_TAP; tap++)
            taps[tap * pitch + c] = depthwise->weight[c * BIAS_TAP + tap];
        taps[BIAS_TAP * pitch + c] = depthwise->bias[c];
    }
}

static half *put_entry(half *tiles, float *bias, const sl_convnext_stage *stage, int s, int part)
{
    if (s == 0) {
        memcpy(bias, stage->entry.bias, stage->entry.outputs * sizeof(float));
        return put_stem(tiles, &stage->entry);
    }
    matrix entry;
    describe(&entry, &stage->entry, stage_channels(s - 1), 2);
    fold_norm(&entry, &stage->norm, stage->entry.bias, bias);
    if (s == 3)
        return put_columns(tiles, &entry, stage_channels(s), NARROW_COLUMNS);
    int inputs = entry_inputs(s) / stage_parts(s);
    return put_slices(tiles, &entry, 0, stage_channels(s), part * inputs, inputs);
}

static half *put_block(half *tiles, float *biases, const sl_convnext_block *block, int s, int part)
{
    int channels = stage_channels(s), hidden = EXPANSION * channels;
    matrix expand, project;
    describe(&expand, &block->expand, channels, 1);
    fold_norm(&expand, &block->norm, block->expand.bias, biases);
    fold_mean(&expand);
    for (int o = 0; o < expand.outputs; o++)
        biases[o] *= HIDDEN_SCALE;
    describe(&project, &block->project, hidden, 1);
    for (int c = 0; c < project.outputs; c++) {
        project.gain[c] = block->gamma[c] / 2 / HIDDEN_SCALE;
        biases[hidden + c] = block->gamma[c] * block->project.bias[c];
    }
    if (s == 3) {
        tiles = put_columns(tiles, &expand, hidden, WIDE_COLUMNS);
        return put_columns(tiles, &project, channels, NARROW_COLUMNS);
    }
    int share = hidden / stage_parts(s);
    for (int first = part * share; first < (part + 1) * share; first += CHUNK) {
        tiles = put_tiles(tiles, &expand, first, CHUNK, 0, channels);
        tiles = put_tiles(tiles, &project, 0, channels, first, CHUNK);
    }
    return tiles;
}

/* Turns each projection's bias into the total before its block, and the entry's into that of all.
 */
static void total_biases(float *stage_bias, float *biases, int blocks, int s)
{
    for (int b = 0; b < blocks; b++)
        for (int c = 0; c < stage_channels(s); c++) {
            float *bias = biases + b * block_biases(s) + EXPANSION * stage_channels(s) + c;
            float before = stage_bias[c];
            stage_bias[c] += *bias;
            *bias = before;
        }
}

static void put_stage(char *packed, const stage_offsets *at, const sl_convnext_stage *stage, int s)
{
    half *tiles = (half *)(packed + at->tiles);
    float *biases = (float *)(packed + at->biases), *taps = (float *)(packed + at->taps);
    for (int part = 0; part < stage_parts(s); part++) {
        tiles = put_entry(tiles, (float *)(packed + at->stage_bias), stage, s, part);
        for (int b = 0; b < stage->block_count; b++)
            tiles = put_block(tiles, biases + b * block_biases(s), &stage->blocks[b], s, part);
    }
    if (s == 1 || s == 2)
        total_biases((float *)(packed + at->stage_bias), biases, stage->block_count, s);
    for (int b = 0; b < stage->block_count; b++)
        if (s == 0)
            put_tap_tables(taps + b * block_taps(s), &stage->blocks[b].depthwise);
        else
            put_taps(taps + b * block_taps(s), &stage->blocks[b].depthwise, stage_channels(s));
}

static void put_junction(half *tiles, float *bias, const sl_network *network)
{
    const sl_dense *joint = &network->head.joint.layers[0];
    sl_conv share = {network->embedding_size, joint->outputs, 1, joint->weight, joint->bias};
    matrix junction;
    describe(&junction, &share, stage_channels(3), 2);
    junction.stride = joint->inputs;
    fold_norm(&junction, &network->convnext.final_norm, joint->bias, bias);
    fold_mean(&junction);
    put_columns(tiles, &junction, MAX_JUNCTION, NARROW_COLUMNS);
}

void pack(const sl_network *network, void *host_weights)
{
    char *packed = (char *)host_weights;
    weight_offsets at = locate_weights(network);
    const sl_convnext_stage *stages = network->convnext.stages;
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++)
        put_stage(packed, &at.stages[s], &stages[s], s);
    size_t stem_bytes = stages[0].entry.outputs * sizeof(float);
    memcpy(packed + at.stem_scale, stages[0].norm.scale, stem_bytes);
    memcpy(packed + at.stem_shift, stages[0].norm.shift, stem_bytes);
    put_junction((half *)(packed + at.junction_tiles), (float *)(packed + at.junction_bias),
                 network);
    sl_head_pack(network, SL_HEAD_PARTIAL_SUMS, packed);
}

} // namespace convnext
