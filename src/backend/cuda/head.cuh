/* The float32 head that every architecture ends in: from embedding and features to a score. */
#pragma once

#include "backend/cuda/classifier.cuh"

/* What a trunk hands to the head for each alert. */
typedef enum {
    SL_HEAD_EMBEDDING,
    SL_HEAD_PARTIAL_SUMS /* of the first joint layer: its bias and the embedding's terms */
} sl_head_input;

/* These mirror sl_classifier_kernels. A model's packed weights start with its head's, which take a
 * multiple of SL_CUDA_ALIGNMENT bytes. */
bool sl_head_covers(const sl_network *network, sl_head_input input, starling_error *why);
size_t sl_head_weight_bytes(const sl_network *network, sl_head_input input);
void sl_head_pack(const sl_network *network, sl_head_input input, void *host_weights);
cudaError_t sl_head_configure(void);

/* Writes work->scores. The trunk's values for a model and an alert start at
 * values[model * model_stride + alert * alert_stride]. A logit that is not finite, as after an
 * overflow in the trunk, gives NaN. The launch is chained to the trunk's. */
cudaError_t sl_head_launch(const sl_classifier_launch *work, sl_head_input input,
                           const float *values, size_t model_stride, size_t alert_stride,
                           cudaStream_t stream);
