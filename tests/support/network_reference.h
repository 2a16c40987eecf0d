/* The networks in plain C. */
#pragma once

#include "model/network.h"

/* The plain definition that kernels are tested against; sums are float64. False if memory runs
 * out. `embedding` receives embedding_size floats. */
bool sl_network_embed_ref(const sl_network *network, const float image[SL_IMAGE_FLOATS],
                          float *embedding);
bool sl_network_logit_ref(const sl_network *network, const float *embedding,
                          const float features[SL_FEATURE_COUNT], float *logit);
