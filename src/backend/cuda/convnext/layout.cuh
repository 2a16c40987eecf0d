/* How a ConvNeXt's weights lie in device memory: what packing and the kernels agree on.
 *
 * Matrices are float16 and cut into tiles, stored in the order in which a kernel uses them. A tile
 * is [input / 16][output / 8][input / 8 % 2][output % 8][input % 8], which both ldmatrix and wgmma
 * read without bank conflicts. Narrower networks are padded with zeros to the widths below.
 *
 * The matrices between stages and their inputs are split: a float16 high half, and a float16 low
 * half that holds what the first left out. A split matrix is the tiles of its high halves, then
 * those of its low ones. Splitting the blocks too would cost 40% more time for a third less error.
 *
 * A LayerNorm's scale, shift and mean are folded into the matrix that follows it. A block's gamma,
 * and the half in its GELU, are folded into its projection. Hidden values are kept HIDDEN_SCALE
 * times as large, which saves the GELU an instruction. */
#pragma once

#include "backend/cuda/classifier.cuh"

#include <cuda_fp16.h>

namespace convnext
{

constexpr int EXPANSION = 4;      /* hidden channels per channel */
constexpr int CHUNK = 64;         /* hidden channels computed at a time */
constexpr int TAPS_SIDE = 7;      /* of the depthwise kernel */
constexpr int PATCH_PIXELS = 4;   /* a downsample reads 2x2 */
constexpr int SLICE = 128;        /* inputs of a downsample or the junction, split as one matrix */
constexpr int MAX_JUNCTION = 512; /* outputs of the head's first joint layer */
constexpr float HIDDEN_SCALE = 0.125f;

/* Stage 0 keeps, for each channel, 8 pairs of neighbouring taps by 7 rows, then the bias. */
constexpr int TAP_TABLE_WORDS = 8 * 8;
/* Later stages keep float32 [tap][channel], with the bias as one more tap. */
constexpr int BIAS_TAP = TAPS_SIDE * TAPS_SIDE;

/* The last stage is a chain of matrix products, each block of threads taking some columns. */
constexpr int NARROW_COLUMNS = 64, WIDE_COLUMNS = 128;

__host__ __device__ constexpr int stage_channels(int stage) { return 64 << stage; }
__host__ __device__ constexpr int stage_side(int stage) { return 15 >> stage; }

/* Warpgroups that share rows, each summing its part of every product from its own run of tiles. */
__host__ __device__ constexpr int stage_parts(int stage) { return stage == 2 ? 2 : 1; }

/* Each block's floats: the expansion's bias, then the projection's. The stage's own bias is
 * that of its entry. The middle stages keep totals instead: of the residual's biases before the
 * block, and of all of them. */
__host__ __device__ constexpr int block_biases(int stage)
{
    return (EXPANSION + 1) * stage_channels(stage);
}

/* Each block's depthwise weights, in 4-byte words. */
__host__ __device__ constexpr int block_taps(int stage)
{
    return stage_channels(stage) * (stage == 0 ? TAP_TABLE_WORDS : BIAS_TAP + 1);
}

__host__ __device__ constexpr int entry_inputs(int stage)
{
    return stage == 0 ? CHUNK : PATCH_PIXELS * stage_channels(stage - 1);
}

/* Of all a stage's matrices, in float16 values. */
__host__ __device__ constexpr int stage_weights(int stage, int blocks)
{
    return stage_channels(stage) *
           (2 * entry_inputs(stage) + blocks * 2 * EXPANSION * stage_channels(stage));
}

/* Byte offsets into the packed weights, which start with the head's. */
struct stage_offsets {
    size_t tiles, stage_bias, biases, taps;
};

struct weight_offsets {
    stage_offsets stages[SL_CONVNEXT_STAGES];
    size_t stem_scale, stem_shift;
    size_t junction_tiles, junction_bias; /* the embedding's share of the first joint layer */
    size_t size;
};

weight_offsets locate_weights(const sl_network *network);
bool covers(const sl_network *network, starling_error *why);
void pack(const sl_network *network, void *host_weights);

} // namespace convnext
