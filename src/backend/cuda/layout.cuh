/* Where everything lies in a backend's one device allocation. */
#pragma once

#include "backend/cuda/classifier.cuh"

/* The weights, which all workers share, then one share for each worker. Offsets are bytes. */
typedef struct {
    size_t weights[SL_MAX_MODELS]; /* of the models in the plan's mask */
    size_t forecast_weights, weight_bytes;
    /* From the start of a share. */
    size_t images, features, scores, stamps, scratch, fitter, forecaster;
    size_t share_bytes;
    size_t total_bytes;
} sl_cuda_layout;

bool sl_cuda_covers(const sl_model *model, starling_error *why);
size_t sl_cuda_memory_needed(const sl_backend_plan *plan);

/* Every model in the plan's mask must be one that sl_cuda_covers. */
sl_cuda_layout sl_cuda_lay_out(const sl_backend_plan *plan);

/* STARLING_NO_MEMORY, with the need and a batch size that would fit, unless the plan and its margin
 * fit in what the device has free. */
starling_status sl_cuda_check_memory(const sl_backend_plan *plan, const sl_device *device,
                                     starling_error *err);

/* Readies the plan's kernels on the current device, and puts their weights in `memory`. */
starling_status sl_cuda_load_weights(const sl_backend_plan *plan, const sl_cuda_layout *layout,
                                     char *memory, cudaStream_t stream, starling_error *err);

/* The plan's models of one architecture, for the worker that has `share`. Leaves `count` at 0. */
sl_classifier_launch sl_cuda_describe_launch(const sl_backend_plan *plan,
                                             const sl_cuda_layout *layout, const char *memory,
                                             char *share, sl_architecture architecture);

/* NULL unless the plan runs that model. */
static inline const sl_network *sl_planned_network(const sl_backend_plan *plan, int model)
{
    return plan->tasks >> model & 1 ? plan->models->models[model].network : NULL;
}
