/* Which kernels run a model, the device memory that a plan needs, and what goes where in it. */
#include "backend/cuda/layout.cuh"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/forecast/forecast.cuh"
#include "backend/cuda/stamps/stamps.cuh"
#include "backend/cuda/villar/villar.cuh"

static const size_t MIB = (size_t)1 << 20;
static const size_t DEVICE_PAGE_BYTES = 2 * MIB; /* the driver allocates whole pages */

const sl_classifier_kernels *sl_classifier_kernels_for(sl_architecture architecture)
{
    static const sl_classifier_kernels *const kernels[SL_CLASSIFIER_ARCHITECTURES] = {
        &sl_acai_kernels, &sl_btsbot1_kernels, &sl_convnext_kernels};
    return kernels[architecture];
}

bool sl_cuda_covers(const sl_model *model, starling_error *why)
{
    if (model->network)
        return sl_classifier_kernels_for(model->network->architecture)->covers(model->network, why);
    sl_error_set(why, STARLING_UNAVAILABLE, "%s", model->unmatched);
    return false;
}

sl_cuda_layout sl_cuda_lay_out(const sl_backend_plan *plan)
{
    sl_cuda_layout layout = {};
    size_t scratch[SL_CLASSIFIER_ARCHITECTURES] = {}, most_scratch = 0;
    for (int model = 0; model < SL_MAX_MODELS; model++) {
        const sl_network *network = sl_planned_network(plan, model);
        if (!network)
            continue;
        const sl_classifier_kernels *kernels = sl_classifier_kernels_for(network->architecture);
        layout.weights[model] = sl_add_part(&layout.weight_bytes, kernels->weight_bytes(network));
        sl_add_part(&scratch[network->architecture],
                    kernels->scratch_bytes(network, plan->batch_size));
        most_scratch = SL_MAX(most_scratch, scratch[network->architecture]);
    }
    size_t column_bytes =
        plan->tasks & SL_MODEL_TASKS ? (size_t)plan->batch_size * sizeof(float) : 0;
    layout.images = sl_add_part(&layout.share_bytes, column_bytes * SL_IMAGE_FLOATS);
    layout.features = sl_add_part(&layout.share_bytes, column_bytes * SL_FEATURE_FLOATS);
    layout.scores = sl_add_part(&layout.share_bytes, column_bytes * SL_MAX_MODELS);
    layout.stamps = sl_add_part(&layout.share_bytes,
                                column_bytes ? sl_cuda_stamps_device_bytes(plan->batch_size) : 0);
    layout.scratch = sl_add_part(&layout.share_bytes, most_scratch);
    layout.fitter =
        sl_add_part(&layout.share_bytes,
                    plan->tasks & SL_TASK_FIT ? sl_cuda_fitter_device_bytes(plan->batch_size) : 0);
    if (plan->tasks & SL_TASK_FORECAST) {
        layout.forecast_weights = sl_add_part(&layout.weight_bytes, sizeof sl_forecast_trained);
        layout.forecaster =
            sl_add_part(&layout.share_bytes, sl_cuda_forecaster_device_bytes(plan->batch_size));
    }
    layout.total_bytes = sl_round_up(
        layout.weight_bytes + (size_t)plan->workers * layout.share_bytes, DEVICE_PAGE_BYTES);
    return layout;
}

size_t sl_cuda_memory_needed(const sl_backend_plan *plan)
{
    return sl_cuda_lay_out(plan).total_bytes;
}

/* The largest batch below the plan's own that fits in `room` bytes, or 0. */
static int largest_batch(sl_backend_plan plan, size_t room)
{
    int fits = 0, too_large = plan.batch_size;
    while (too_large - fits > 1) {
        plan.batch_size = fits + (too_large - fits) / 2;
        if (sl_cuda_memory_needed(&plan) <= room)
            fits = plan.batch_size;
        else
            too_large = plan.batch_size;
    }
    return fits;
}

starling_status sl_cuda_check_memory(const sl_backend_plan *plan, const sl_device *device,
                                     starling_error *err)
{
    size_t needed = sl_cuda_memory_needed(plan);
    size_t room = device->free_bytes - SL_MIN(device->free_bytes, plan->memory_margin);
    if (needed <= room)
        return STARLING_OK;
    char advice[64] = "no batch size would fit";
    int batch_size = largest_batch(*plan, room);
    if (batch_size > 0)
        snprintf(advice, sizeof advice, "a batch size of %d would fit", batch_size);
    return sl_fail(err, STARLING_NO_MEMORY,
                   "cuda:%d (%s) has %zu MiB free, but a batch size of %d needs %zu MiB and a "
                   "margin of %zu MiB; %s",
                   plan->device, device->name, device->free_bytes / MIB, plan->batch_size,
                   needed / MIB, plan->memory_margin / MIB, advice);
}

static cudaError_t pack_and_upload(const sl_backend_plan *plan, const sl_cuda_layout *layout,
                                   char *staging, char *memory, cudaStream_t stream)
{
    for (int model = 0; model < SL_MAX_MODELS; model++) {
        const sl_network *network = sl_planned_network(plan, model);
        if (!network)
            continue;
        const sl_classifier_kernels *kernels = sl_classifier_kernels_for(network->architecture);
        SL_CUDA_PASS(kernels->configure());
        kernels->pack(network, staging + layout->weights[model]);
    }
    if (plan->tasks & SL_TASK_FORECAST)
        memcpy(staging + layout->forecast_weights, &sl_forecast_trained,
               sizeof sl_forecast_trained);
    SL_CUDA_PASS(
        cudaMemcpyAsync(memory, staging, layout->weight_bytes, cudaMemcpyHostToDevice, stream));
    return cudaStreamSynchronize(stream);
}

starling_status sl_cuda_load_weights(const sl_backend_plan *plan, const sl_cuda_layout *layout,
                                     char *memory, cudaStream_t stream, starling_error *err)
{
    char *staging = (char *)calloc(1, layout->weight_bytes);
    if (!staging)
        return sl_out_of_memory(err);
    cudaError_t code = pack_and_upload(plan, layout, staging, memory, stream);
    free(staging);
    SL_CUDA_TRY(code);
    return STARLING_OK;
}

sl_classifier_launch sl_cuda_describe_launch(const sl_backend_plan *plan,
                                             const sl_cuda_layout *layout, const char *memory,
                                             char *share, sl_architecture architecture)
{
    sl_classifier_launch work = {};
    work.images = (const float *)(share + layout->images);
    work.scratch = share + layout->scratch;
    for (int model = 0; model < SL_MAX_MODELS; model++) {
        const sl_network *network = sl_planned_network(plan, model);
        if (!network || network->architecture != architecture)
            continue;
        int at = work.model_count++;
        work.networks[at] = network;
        work.weights[at] = memory + layout->weights[model];
        work.features[at] = (const float *)(share + layout->features) +
                            (size_t)plan->models->models[model].feature_set * SL_FEATURE_COUNT;
        work.scores[at] = (float *)(share + layout->scores) + model;
    }
    return work;
}
