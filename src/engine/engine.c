/* Opens an engine: picks devices, loads models and gives each task a backend. */
#include "base/cpu.h"
#include "engine/devices.h"
#include "engine/options.h"
#include "engine/smoke.h"
#include "engine/state.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* On the CPU a larger batch is no faster; it only costs memory and evenness among workers. */
    CPU_BATCH = 8
};

/* Creating the CUDA contexts takes a while, so it runs beside the loading of models. */
typedef struct {
    const sl_device_choice *choice;
    sl_cuda_device about[SL_MAX_DEVICES];
    starling_error err;
} gpu_start;

static void *start_gpus(void *argument)
{
    gpu_start *start = argument;
    for (int i = 0; i < start->choice->count && start->err.status == STARLING_OK; i++)
        sl_cuda_describe(start->choice->ordinals[i], &start->about[i], &start->err);
    return NULL;
}

static uint32_t all_models(const sl_model_set *models) { return (1u << models->count) - 1; }

/* The models that the kernels would run, found while the contexts start. */
typedef struct {
    uint32_t mask;
    starling_error why_not[SL_MAX_MODELS];
    sl_smoke_test smoke;
} gpu_models;

static starling_status open_runtime(sl_engine *engine, uint32_t model_mask, starling_error *err)
{
    sl_backend_plan plan = {&engine->models, model_mask, .batch_size = engine->info.batch_size,
                            .workers = engine->info.workers};
    return model_mask ? sl_ort_open(&plan, &engine->runtime, err) : STARLING_OK;
}

static starling_status open_on_cpu(sl_engine *engine, starling_error *err)
{
    sl_engine_info *info = &engine->info;
    info->workers = info->threads;
    if (engine->models.count || info->fits)
        info->batch_size = SL_MIN(info->batch_size, CPU_BATCH);
    else
        info->workers = 1; /* it has nothing to do */
    snprintf(info->device, sizeof info->device, "cpu (%d thread%s)", info->threads,
             info->threads == 1 ? "" : "s");
    SL_TRY(open_runtime(engine, all_models(&engine->models), err));
    sl_backend_plan plan = {&engine->models, .fit = true, .objective = info->objective,
                            .batch_size = info->batch_size, .workers = info->workers};
    return info->fits ? sl_cpu_fit_open(&plan, &engine->cpu_fit, err) : STARLING_OK;
}

static starling_status open_on_gpus(sl_engine *engine, const sl_engine_options *options,
                                    const gpu_start *start, const gpu_models *covered,
                                    starling_error *err)
{
    sl_engine_info *info = &engine->info;
    for (int i = 0; i < engine->models.count; i++)
        if (!(covered->mask >> i & 1))
            sl_tell(&options->listener, "%s runs on ONNX Runtime, on the CPU: %s",
                    engine->models.models[i].name, covered->why_not[i].message);
    sl_backend_plan plan = {.models = &engine->models,
                            .model_mask = covered->mask,
                            .fit = info->fits,
                            .objective = info->objective,
                            .batch_size = info->batch_size,
                            .workers = SL_WORKERS_PER_GPU,
                            .memory_margin = (size_t)info->gpu_margin_mib << 20};
    info->gpu_count = start->choice->count;
    info->workers = info->gpu_count * SL_WORKERS_PER_GPU;
    info->gpu_bytes = sl_cuda_memory_needed(&plan);
    size_t used = 0;
    for (int i = 0; i < info->gpu_count; i++) {
        plan.device = info->gpus[i] = start->choice->ordinals[i];
        SL_TRY(sl_cuda_open(&plan, &engine->gpus[i], err));
        if (plan.model_mask)
            SL_TRY(sl_smoke_run(&covered->smoke, &engine->models, engine->gpus[i], info->batch_size,
                                err));
        if (used < sizeof info->device)
            used +=
                (size_t)snprintf(info->device + used, sizeof info->device - used, "%scuda:%d (%s)",
                                 i ? ", " : "", plan.device, start->about[i].name);
    }
    return open_runtime(engine, all_models(&engine->models) & ~plan.model_mask, err);
}

static starling_status load_models(sl_engine *engine, const sl_engine_options *options,
                                   bool for_gpu, gpu_models *covered, starling_error *err)
{
    if (options->no_classify)
        return STARLING_OK;
    sl_model_set models;
    SL_TRY(sl_models_load(&options->models, &models, err));
    engine->models = models;
    for (int i = 0; i < models.count; i++) {
        engine->info.untrained |= models.models[i].untrained;
        if (for_gpu && sl_cuda_covers(&models.models[i], &covered->why_not[i]))
            covered->mask |= 1u << i;
    }
    return sl_smoke_prepare(&covered->smoke, &engine->models, covered->mask, err);
}

static starling_status set_up(sl_engine *engine, const sl_engine_options *options,
                              starling_error *err)
{
    sl_device_choice choice;
    SL_TRY(sl_devices_choose(options->device, &choice, err));

    gpu_start start = {.choice = &choice};
    gpu_models covered = {0};
    pthread_t starter;
    if (pthread_create(&starter, NULL, start_gpus, &start))
        return sl_fail(err, STARLING_NO_MEMORY, "cannot start a thread");
    starling_status status = load_models(engine, options, choice.count > 0, &covered, err);
    pthread_join(starter, NULL);
    SL_TRY(status);

    if (start.err.status == STARLING_UNAVAILABLE && choice.automatic) {
        choice.count = 0;
        choice.why_no_gpu = start.err;
    } else if (start.err.status != STARLING_OK) {
        return sl_pass_on(err, &start.err);
    }
    SL_TRY(choice.count ? open_on_gpus(engine, options, &start, &covered, err)
                        : open_on_cpu(engine, err));
    if (choice.why_no_gpu.status != STARLING_OK)
        sl_tell(&options->listener, "device: %s, as no GPU can be used: %s", engine->info.device,
                choice.why_no_gpu.message);
    else
        sl_tell(&options->listener, "device: %s", engine->info.device);
    return STARLING_OK;
}

starling_status sl_engine_open(const sl_engine_options *options, sl_engine **engine,
                               starling_error *err)
{
    SL_TRY(sl_check_option("the number of threads", options->threads, SL_MAX_THREADS, err));
    SL_TRY(sl_check_option("the batch size", options->batch_size, SL_MAX_BATCH_SIZE, err));
    int margin_mib = sl_gpu_margin_mib(options->memory_margin_mib);
    SL_TRY(sl_check_option("the GPU memory margin", margin_mib, INT32_MAX, err));
    sl_engine *opened = calloc(1, sizeof *opened);
    if (!opened)
        return sl_out_of_memory(err);
    opened->info = (sl_engine_info){
        .threads = options->threads ? options->threads : sl_cpu_count(),
        .batch_size = options->batch_size ? options->batch_size : SL_DEFAULT_BATCH_SIZE,
        .gpu_margin_mib = margin_mib,
        .models = &opened->models,
        .fits = !options->no_fit,
        .objective = options->objective,
        .edge_stamps = options->edge_stamps,
    };
    starling_status status = set_up(opened, options, err);
    if (status == STARLING_OK)
        *engine = opened;
    else
        sl_engine_close(opened);
    return status;
}

static void close_backend(sl_backend *backend)
{
    if (backend)
        backend->close(backend);
}

void sl_engine_close(sl_engine *engine)
{
    if (!engine)
        return;
    for (int i = 0; i < SL_MAX_DEVICES; i++)
        close_backend(engine->gpus[i]);
    close_backend(engine->runtime);
    close_backend(engine->cpu_fit);
    sl_models_free(&engine->models);
    free(engine);
}

const sl_engine_info *sl_engine_about(const sl_engine *engine) { return &engine->info; }
