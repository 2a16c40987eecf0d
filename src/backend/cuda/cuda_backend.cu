/* Runs whole batches on one GPU. Each worker has a stream and a share of one allocation. */
#include <sched.h>
#include <stdlib.h>

#include "backend/cuda/forecast/forecast.cuh"
#include "backend/cuda/layout.cuh"
#include "backend/cuda/stamps/stamps.cuh"
#include "backend/cuda/villar/villar.cuh"

extern "C" {
#include "base/clock.h"
}

/* Waking a sleeping thread would add much to a small batch's time, so its worker polls at first. */
enum { POLLED_BATCH_SIZE = 32 };
static const int64_t POLL_NS = SL_MS;

typedef struct {
    cudaStream_t stream;
    cudaEvent_t done;
    float *images, *features, *scores; /* on the device */
    float *host_scores;                /* pinned; other backends write to the batch's meanwhile */
    sl_cuda_stamps stamps;
    bool classifying; /* the batch that is submitted */
    sl_classifier_launch launches[SL_CLASSIFIER_ARCHITECTURES];
    sl_cuda_fitter *fitter;         /* NULL if the plan has no fit */
    sl_cuda_forecaster *forecaster; /* or no forecast */
} cuda_worker;

typedef struct {
    sl_backend base;
    sl_backend_plan plan;
    char *memory; /* on the device */
    cuda_worker *workers;
} cuda_backend;

static starling_status submit_classifiers(cuda_worker *worker, const sl_batch *batch,
                                          starling_error *err)
{
    size_t column_bytes = (size_t)batch->count * sizeof(float);
    SL_CUDA_TRY(cudaMemcpyAsync(worker->features, batch->features, column_bytes * SL_FEATURE_FLOATS,
                                cudaMemcpyHostToDevice, worker->stream));
    SL_CUDA_TRY(cudaMemcpyAsync(worker->images, batch->images, column_bytes * SL_IMAGE_FLOATS,
                                cudaMemcpyHostToDevice, worker->stream));
    SL_CUDA_TRY(sl_cuda_stamps_submit(&worker->stamps, batch, worker->images));
    for (int i = 0; i < SL_CLASSIFIER_ARCHITECTURES; i++) {
        sl_classifier_launch *work = &worker->launches[i];
        work->count = batch->count;
        if (work->model_count > 0)
            SL_CUDA_TRY(
                sl_classifier_kernels_for((sl_architecture)i)->launch(work, worker->stream));
    }
    SL_CUDA_TRY(cudaMemcpyAsync(worker->host_scores, worker->scores, column_bytes * SL_MAX_MODELS,
                                cudaMemcpyDeviceToHost, worker->stream));
    return STARLING_OK;
}

/* A survey that the networks do not score has none. */
static bool has_images(const sl_batch *batch)
{
    for (int slot = 0; batch->images && slot < batch->count; slot++)
        if (batch->usable[slot] || (batch->packed && batch->packed[slot].bytes[0]))
            return true;
    return false;
}

static starling_status queue_batch(const sl_backend_plan *plan, cuda_worker *worker,
                                   sl_batch *batch, starling_error *err)
{
    worker->classifying = plan->tasks & SL_MODEL_TASKS && has_images(batch);
    if (worker->classifying)
        SL_TRY(submit_classifiers(worker, batch, err));
    if (worker->fitter && batch->curves)
        SL_TRY(sl_cuda_fitter_submit(worker->fitter, batch, err));
    if (worker->forecaster && batch->forecast_curves)
        SL_TRY(sl_cuda_forecaster_submit(worker->forecaster, batch, err));
    SL_CUDA_TRY(cudaEventRecord(worker->done, worker->stream));
    return STARLING_OK;
}

static starling_status submit_batch(sl_backend *base, int index, sl_batch *batch,
                                    starling_error *err)
{
    cuda_backend *self = (cuda_backend *)base;
    cuda_worker *worker = &self->workers[index];
    if (batch->count > self->plan.batch_size)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "a batch of %d exceeds the batch size of %d",
                       batch->count, self->plan.batch_size);
    if (batch->count == 0)
        return STARLING_OK;
    SL_CUDA_TRY(cudaSetDevice(self->plan.device));
    starling_status status = queue_batch(&self->plan, worker, batch, err);
    if (status != STARLING_OK) {
        cudaStreamSynchronize(worker->stream); /* copies that were queued still read the batch */
        (void)cudaGetLastError();              /* or this thread's next launch would report it */
    }
    return status;
}

static cudaError_t await_event(cudaEvent_t event, int64_t poll_ns)
{
    int64_t deadline = sl_now_ns() + poll_ns;
    while (sl_now_ns() < deadline) {
        cudaError_t code = cudaEventQuery(event);
        if (code != cudaErrorNotReady)
            return code;
        sched_yield();
    }
    return cudaEventSynchronize(event);
}

static starling_status wait_for_batch(sl_backend *base, int index, sl_batch *batch,
                                      starling_error *err)
{
    cuda_backend *self = (cuda_backend *)base;
    cuda_worker *worker = &self->workers[index];
    if (batch->count == 0)
        return STARLING_OK;
    SL_CUDA_TRY(cudaSetDevice(self->plan.device));
    SL_CUDA_TRY(await_event(worker->done, batch->count <= POLLED_BATCH_SIZE ? POLL_NS : 0));
    if (worker->classifying) {
        sl_cuda_stamps_collect(&worker->stamps, batch);
        for (size_t at = 0; at < (size_t)batch->count * SL_MAX_MODELS; at++)
            if (self->plan.tasks >> (at % SL_MAX_MODELS) & 1)
                batch->scores[at] = worker->host_scores[at];
    }
    if (worker->fitter && batch->curves)
        sl_cuda_fitter_collect(worker->fitter, batch);
    if (worker->forecaster && batch->forecast_curves)
        sl_cuda_forecaster_collect(worker->forecaster, batch);
    return STARLING_OK;
}

static void close_worker(cuda_worker *worker, int device)
{
    if (!worker->stream)
        return;
    cudaStreamSynchronize(worker->stream);
    sl_cuda_stamps_close(&worker->stamps);
    sl_cuda_fitter_close(worker->fitter);
    sl_cuda_forecaster_close(worker->forecaster);
    sl_cuda_pinned_free(device, worker->host_scores);
    if (worker->done)
        cudaEventDestroy(worker->done);
    cudaStreamDestroy(worker->stream);
}

static void close_backend(sl_backend *base)
{
    cuda_backend *self = (cuda_backend *)base;
    cudaSetDevice(self->plan.device);
    for (int i = 0; self->workers && i < self->plan.workers; i++)
        close_worker(&self->workers[i], self->plan.device);
    cudaFree(self->memory);
    (void)cudaGetLastError(); /* a later backend on this thread starts clean */
    free(self->workers);
    free(self);
}

static starling_status open_worker(cuda_backend *self, const sl_cuda_layout *layout, int index,
                                   starling_error *err)
{
    const sl_backend_plan *plan = &self->plan;
    cuda_worker *worker = &self->workers[index];
    char *share = self->memory + layout->weight_bytes + (size_t)index * layout->share_bytes;
    SL_CUDA_TRY(cudaStreamCreateWithFlags(&worker->stream, cudaStreamNonBlocking));
    SL_CUDA_TRY(
        cudaEventCreateWithFlags(&worker->done, cudaEventBlockingSync | cudaEventDisableTiming));
    if (plan->tasks & SL_TASK_FIT)
        SL_TRY(sl_cuda_fitter_open(plan->batch_size, plan->objective, share + layout->fitter,
                                   worker->stream, &worker->fitter, err));
    if (plan->tasks & SL_TASK_FORECAST)
        SL_TRY(sl_cuda_forecaster_open(plan->batch_size, self->memory + layout->forecast_weights,
                                       share + layout->forecaster, worker->stream,
                                       &worker->forecaster, err));
    if (!(plan->tasks & SL_MODEL_TASKS))
        return STARLING_OK;

    SL_TRY(sl_cuda_stamps_open(&worker->stamps, plan, share + layout->stamps, worker->stream, err));
    size_t score_bytes = (size_t)plan->batch_size * SL_MAX_MODELS * sizeof(float);
    worker->images = (float *)(share + layout->images);
    worker->features = (float *)(share + layout->features);
    worker->scores = (float *)(share + layout->scores);
    worker->host_scores = (float *)sl_cuda_pinned_alloc(plan->device, score_bytes);
    if (!worker->host_scores)
        return sl_out_of_memory(err);
    SL_CUDA_TRY(cudaMemsetAsync(worker->scores, 0, score_bytes, worker->stream));
    for (int i = 0; i < SL_CLASSIFIER_ARCHITECTURES; i++)
        worker->launches[i] =
            sl_cuda_describe_launch(plan, layout, self->memory, share, (sl_architecture)i);
    return STARLING_OK;
}

static starling_status start(cuda_backend *self, starling_error *err)
{
    sl_cuda_layout layout = sl_cuda_lay_out(&self->plan);
    cudaError_t code = cudaMalloc(&self->memory, layout.total_bytes);
    if (code == cudaErrorMemoryAllocation) /* another process took it since the check */
        return sl_fail(err, STARLING_NO_MEMORY, "cuda:%d could not allocate %zu MiB",
                       self->plan.device, layout.total_bytes >> 20);
    SL_CUDA_TRY(code);
    self->workers = (cuda_worker *)calloc((size_t)self->plan.workers, sizeof(cuda_worker));
    if (!self->workers)
        return sl_out_of_memory(err);
    for (int i = 0; i < self->plan.workers; i++)
        SL_TRY(open_worker(self, &layout, i, err));
    if (layout.weight_bytes == 0)
        return STARLING_OK;
    return sl_cuda_load_weights(&self->plan, &layout, self->memory, self->workers[0].stream, err);
}

static starling_status open_backend(const sl_backend_plan *plan, sl_backend **backend,
                                    starling_error *err)
{
    *backend = NULL;
    for (int model = 0; model < SL_MAX_MODELS; model++)
        if (plan->tasks >> model & 1 && !sl_cuda_covers(&plan->models->models[model], err))
            return sl_wrap(err, STARLING_UNAVAILABLE, "%s", plan->models->models[model].name);
    sl_device device;
    SL_TRY(sl_cuda_describe(plan->device, &device, err));
    SL_TRY(sl_cuda_check_memory(plan, &device, err));

    cuda_backend *self = (cuda_backend *)calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->base = {submit_batch, wait_for_batch, close_backend};
    self->plan = *plan;
    starling_status status = start(self, err);
    if (status == STARLING_OK)
        *backend = &self->base;
    else
        close_backend(&self->base);
    return status;
}

const sl_backend_kind sl_cuda_backend = {"cuda",
                                         SL_MODEL_TASKS | SL_TASK_STAMPS | SL_TASK_FIT |
                                             SL_TASK_FORECAST,
                                         sl_cuda_covers,
                                         open_backend,
                                         sl_cuda_device_count,
                                         sl_cuda_describe,
                                         sl_cuda_memory_needed,
                                         sl_cuda_pinned_alloc,
                                         sl_cuda_pinned_free};
