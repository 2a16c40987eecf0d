/* The kernels of one architecture, as the CUDA backend sees them. */
#pragma once

#include "backend/cuda/cuda_support.cuh"

/* One launch over models of one architecture. Every pointer but `networks` is device memory. */
typedef struct {
    int model_count;
    const sl_network *networks[SL_MAX_MODELS]; /* for shapes */
    const void *weights[SL_MAX_MODELS];        /* as `pack` wrote them, 256-byte aligned */
    const float *features[SL_MAX_MODELS];      /* alert 0's; alerts are SL_FEATURE_FLOATS apart */
    float *scores[SL_MAX_MODELS];              /* alert 0's; alerts are SL_MAX_MODELS apart */
    const float *images;                       /* [count][SL_IMAGE_FLOATS] */
    void *scratch; /* 256-byte aligned; other architectures overwrite it between launches */
    int count;     /* alerts, at least 1 */
} sl_classifier_launch;

enum { SL_CLASSIFIER_ARCHITECTURES = (int)SL_ARCHITECTURE_CONVNEXT + 1 };

/* An alert's score must not depend on its batch or its position there. */
typedef struct {
    /* These four run on the host and need no device. */
    bool (*covers)(const sl_network *network, starling_error *why);
    size_t (*weight_bytes)(const sl_network *network);
    void (*pack)(const sl_network *network, void *host_weights);        /* which start as zeros */
    size_t (*scratch_bytes)(const sl_network *network, int batch_size); /* per model */
    /* Once per device, which is current: raises the kernels' shared-memory limits. */
    cudaError_t (*configure)(void);
    cudaError_t (*launch)(const sl_classifier_launch *work, cudaStream_t stream);
} sl_classifier_kernels;

extern const sl_classifier_kernels sl_acai_kernels, sl_btsbot1_kernels, sl_convnext_kernels;

const sl_classifier_kernels *sl_classifier_kernels_for(sl_architecture architecture);

/* For `covers`: whether four convolutions have these numbers of outputs. */
static inline bool sl_widths_are(const sl_conv convs[4], const int widths[4], starling_error *why)
{
    for (int i = 0; i < 4; i++)
        if (convs[i].outputs != widths[i]) {
            sl_error_set(why, STARLING_UNAVAILABLE,
                         "its layer %d has %d channels, and the kernels are built for %d", i + 1,
                         convs[i].outputs, widths[i]);
            return false;
        }
    return true;
}
