/* Times each architecture's kernels on cuda:0, with generated networks of the released shapes and
 * the inputs already on the device. Prints a JSON line for each, at 750 alerts and at one, then
 * what the whole backend takes, copies included.
 * Usage: classifiers [ARCHITECTURE]   (acai, btsbot1 or convnext: only that one's kernels) */
#include <algorithm>
#include <stdio.h>
#include <string.h>

#include "backend/cuda/layout.cuh"

extern "C" {
#include "base/clock.h"
#include "engine/engine.h"
#include "support/generated_models.h"
#include "support/scoring.h"
}

enum { ALERTS = SL_DEFAULT_BATCH_SIZE, RUNS = 101, CHECKED_ALERTS = 4, WORKERS = 2 };
static const int BATCH_SIZES[] = {ALERTS, 1};
static const double MIB = 1 << 20;

static const struct {
    const char *name;
    int models;
} ARCHITECTURES[SL_CLASSIFIER_ARCHITECTURES] = {{"acai", 5}, {"btsbot1", 1}, {"convnext", 1}};

static float median(float (&times)[RUNS])
{
    std::sort(times, times + RUNS);
    return times[RUNS / 2];
}

/* Queues every run before it waits, so that the device never waits for the host. */
static starling_status time_launches(const sl_classifier_kernels *kernels,
                                     const sl_classifier_launch *work, float *ms,
                                     starling_error *err)
{
    cudaEvent_t marks[RUNS + 1];
    for (cudaEvent_t &mark : marks)
        SL_CUDA_TRY(cudaEventCreate(&mark));
    for (cudaEvent_t mark : marks) {
        SL_CUDA_TRY(kernels->launch(work, cudaStreamPerThread));
        SL_CUDA_TRY(cudaEventRecord(mark, cudaStreamPerThread));
    }
    SL_CUDA_TRY(cudaStreamSynchronize(cudaStreamPerThread));
    float times[RUNS];
    for (int run = 0; run < RUNS; run++)
        SL_CUDA_TRY(cudaEventElapsedTime(&times[run], marks[run], marks[run + 1]));
    for (cudaEvent_t mark : marks)
        SL_CUDA_TRY(cudaEventDestroy(mark));
    *ms = median(times);
    return STARLING_OK;
}

/* In score, against the plain reference; NaN if any score is. */
static double largest_error(const sl_backend_plan *plan, const sl_batch *batch, int count)
{
    double largest = 0;
    for (int model = 0; model < SL_MAX_MODELS; model++)
        for (int i = 0; sl_planned_network(plan, model) && i < SL_MIN(count, CHECKED_ALERTS); i++) {
            int slot = i * (count - 1) / (CHECKED_ALERTS - 1);
            double error = fabs(batch->scores[slot * SL_MAX_MODELS + model] -
                                reference_score(&plan->models->models[model], batch, slot));
            if (isnan(error) || error > largest)
                largest = error;
        }
    return largest;
}

static starling_status bench_kernels(sl_architecture architecture, const sl_backend_plan *plan,
                                     sl_batch *batch, const char *device, starling_error *err)
{
    const sl_classifier_kernels *kernels = sl_classifier_kernels_for(architecture);
    sl_cuda_layout layout = sl_cuda_lay_out(plan);
    char *memory;
    SL_CUDA_TRY(cudaMalloc(&memory, layout.total_bytes));
    SL_TRY(sl_cuda_load_weights(plan, &layout, memory, cudaStreamPerThread, err));
    char *share = memory + layout.weight_bytes;
    size_t column_bytes = ALERTS * sizeof(float);
    SL_CUDA_TRY(cudaMemcpy(share + layout.images, batch->images, column_bytes * SL_IMAGE_FLOATS,
                           cudaMemcpyDefault));
    SL_CUDA_TRY(cudaMemcpy(share + layout.features, batch->features,
                           column_bytes * SL_FEATURE_FLOATS, cudaMemcpyDefault));
    sl_classifier_launch work = sl_cuda_describe_launch(plan, &layout, memory, share, architecture);
    for (int count : BATCH_SIZES) {
        float ms;
        work.count = count;
        SL_CUDA_TRY(cudaMemset(share + layout.scores, 0xff, column_bytes * SL_MAX_MODELS));
        SL_TRY(time_launches(kernels, &work, &ms, err));
        SL_CUDA_TRY(cudaMemcpy(batch->scores, share + layout.scores, column_bytes * SL_MAX_MODELS,
                               cudaMemcpyDefault));
        printf("{\"architecture\":\"%s\",\"models\":%d,\"batch\":%d,\"ms\":%.4f,\"error\":%.1e,"
               "\"mib\":%.0f,\"device\":\"%s\"}\n",
               ARCHITECTURES[architecture].name, work.model_count, count, ms,
               largest_error(plan, batch, count), (double)layout.total_bytes / MIB, device);
    }
    SL_CUDA_TRY(cudaFree(memory));
    return STARLING_OK;
}

static starling_status bench_backend(sl_backend_plan plan, sl_batch batch, const char *name,
                                     starling_error *err)
{
    plan.workers = WORKERS;
    plan.tasks |= SL_TASK_FIT; /* for its memory; the batch has no curves */
    sl_device before, after;
    sl_backend *backend;
    SL_TRY(sl_cuda_backend.describe(plan.device, &before, err));
    int64_t start = sl_now_ns();
    SL_TRY(sl_cuda_backend.open(&plan, &backend, err));
    printf("Five ACAI and %s, %d workers: opened in %.0f ms", name, WORKERS,
           (double)(sl_now_ns() - start) / SL_MS);
    for (int count : BATCH_SIZES) {
        float times[RUNS];
        batch.count = count;
        for (float &ms : times) {
            start = sl_now_ns();
            SL_TRY(backend->submit(backend, 0, &batch, err));
            SL_TRY(backend->wait(backend, 0, &batch, err));
            ms = (float)(sl_now_ns() - start) / SL_MS;
        }
        printf("; a batch of %d in %.3f ms", count, median(times));
    }
    SL_TRY(sl_cuda_backend.describe(plan.device, &after, err));
    printf("; %.0f MiB planned and %.0f taken\n",
           (double)sl_cuda_backend.memory_needed(&plan) / MIB,
           ((double)before.free_bytes - (double)after.free_bytes) / MIB);
    backend->close(backend);
    return STARLING_OK;
}

static starling_status bench(const char *only, const char *device, starling_error *err)
{
    sl_batch batch = random_inputs(ALERTS, 1);
    static sl_model_set set;
    sl_backend_plan plan = {&set};
    plan.batch_size = ALERTS;
    plan.workers = 1;
    uint32_t masks[SL_CLASSIFIER_ARCHITECTURES];
    for (int i = 0; i < SL_CLASSIFIER_ARCHITECTURES; i++) {
        if (only && strcmp(only, ARCHITECTURES[i].name) != 0)
            continue;
        plan.tasks = masks[i] = add_generated(&set, (sl_architecture)i, ARCHITECTURES[i].models);
        SL_TRY(bench_kernels((sl_architecture)i, &plan, &batch, device, err));
    }
    if (only)
        return set.count ? STARLING_OK
                         : sl_fail(err, STARLING_BAD_ARGUMENT, "no architecture is named %s", only);

    size_t column_bytes = ALERTS * sizeof(float);
    SL_CUDA_TRY(cudaHostRegister(batch.images, column_bytes * SL_IMAGE_FLOATS, 0));
    SL_CUDA_TRY(cudaHostRegister(batch.features, column_bytes * SL_FEATURE_FLOATS, 0));
    for (int i : {SL_ARCHITECTURE_BTSBOT1, SL_ARCHITECTURE_CONVNEXT}) {
        plan.tasks = masks[SL_ARCHITECTURE_ACAI] | masks[i];
        SL_TRY(bench_backend(plan, batch, ARCHITECTURES[i].name, err));
    }
    return STARLING_OK;
}

int main(int argc, char **argv)
{
    sl_device device;
    starling_error err;
    if (sl_cuda_backend.describe(0, &device, &err) != STARLING_OK) {
        printf("There is no GPU to time: %s.\n", err.message);
        return 0;
    }
    if (bench(argc > 1 ? argv[1] : NULL, device.name, &err) == STARLING_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
