/* Opens an engine: picks devices, loads models and gives each task a backend. */
#include "base/cpu.h"
#include "engine/devices.h"
#include "engine/options.h"
#include "engine/smoke.h"
#include "engine/state.h"
#include "survey/survey.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* On the CPU a larger batch is no faster; it only costs memory and evenness among workers. */
    CPU_BATCH = 8
};

/* Starting the devices takes a while, so it runs beside the loading of models. */
typedef struct {
    const sl_device_choice *choice;
    sl_device about[SL_MAX_DEVICES];
    starling_error err;
} device_start;

static void *start_devices(void *argument)
{
    device_start *start = argument;
    const sl_device_choice *choice = start->choice;
    for (int i = 0; i < choice->count && start->err.status == STARLING_OK; i++)
        choice->kind->describe(choice->ordinals[i], &start->about[i], &start->err);
    return NULL;
}

static sl_tasks model_tasks(const sl_engine *engine)
{
    return (1u << (unsigned)engine->models.count) - 1;
}

/* Those of the `wanted` tasks that a kind of backend takes. `listener` hears of the models left. */
static sl_tasks tasks_taken(const sl_engine *engine, const sl_backend_kind *kind, sl_tasks wanted,
                            const sl_listener *listener)
{
    sl_tasks taken = wanted & kind->tasks;
    for (int i = 0; kind->covers && i < engine->models.count; i++) {
        const sl_model *model = &engine->models.models[i];
        starling_error why;
        if (taken >> i & 1 && !kind->covers(model, &why)) {
            taken &= ~(1u << i);
            sl_tell(listener, "%s runs on ONNX Runtime, on the CPU: %s", model->name, why.message);
        }
    }
    /* Images that a backend decodes stay with it, so it must run every model. */
    bool every_model = engine->models.count && (taken & SL_MODEL_TASKS) == model_tasks(engine);
    return every_model ? taken : taken & ~(sl_tasks)SL_TASK_STAMPS;
}

static void settle_on_cpu(sl_engine_info *info)
{
    info->workers = info->threads;
    if (info->models->count || info->fits || info->forecasts)
        info->batch_size = SL_MIN(info->batch_size, CPU_BATCH);
    else
        info->workers = 1; /* it has nothing to do */
    snprintf(info->device, sizeof info->device, "cpu (%d thread%s)", info->threads,
             info->threads == 1 ? "" : "s");
}

static void settle_on_devices(sl_engine_info *info, const device_start *start)
{
    const sl_device_choice *choice = start->choice;
    info->gpu_count = choice->count;
    info->workers = choice->count * SL_WORKERS_PER_DEVICE;
    size_t used = 0;
    for (int i = 0; i < choice->count; i++) {
        info->gpus[i] = choice->ordinals[i];
        if (used < sizeof info->device)
            used += (size_t)snprintf(info->device + used, sizeof info->device - used,
                                     "%s%s:%d (%s)", i ? ", " : "", choice->kind->name,
                                     info->gpus[i], start->about[i].name);
    }
}

static starling_status open_share(sl_engine *engine, const sl_backend_kind *kind, sl_share *share,
                                  const sl_smoke_test *smoke, starling_error *err)
{
    sl_engine_info *info = &engine->info;
    sl_backend_plan plan = {.models = &engine->models,
                            .tasks = share->tasks,
                            .objective = info->objective,
                            .edge_stamps = info->edge_stamps,
                            .batch_size = info->batch_size,
                            .workers = info->workers,
                            .memory_margin = (size_t)info->gpu_margin_mib << 20};
    if (kind != engine->device_kind)
        return share->tasks ? kind->open(&plan, &share->opened[0], err) : STARLING_OK;
    plan.workers = SL_WORKERS_PER_DEVICE;
    info->gpu_bytes = kind->memory_needed(&plan);
    for (int i = 0; i < info->gpu_count; i++) {
        plan.device = info->gpus[i];
        SL_TRY(kind->open(&plan, &share->opened[i], err));
        SL_TRY(sl_smoke_run(smoke, &engine->models, share->opened[i], info->batch_size, err));
    }
    return STARLING_OK;
}

static starling_status open_backends(sl_engine *engine, const sl_listener *listener,
                                     const sl_smoke_test *smoke, starling_error *err)
{
    sl_tasks left = model_tasks(engine) | SL_TASK_STAMPS | (engine->info.fits ? SL_TASK_FIT : 0) |
                    (engine->info.forecasts ? SL_TASK_FORECAST : 0);
    for (int i = 0; i < SL_BACKEND_KINDS; i++) {
        const sl_backend_kind *kind = sl_backend_kinds[i];
        if (kind->count_devices && kind != engine->device_kind)
            continue;
        engine->shares[i].tasks = tasks_taken(engine, kind, left, listener);
        left &= ~engine->shares[i].tasks;
        SL_TRY(open_share(engine, kind, &engine->shares[i], smoke, err));
    }
    engine->info.packs_stamps = !(left & SL_TASK_STAMPS);
    return STARLING_OK;
}

static starling_status load_models(sl_engine *engine, const sl_engine_options *options,
                                   const sl_backend_kind *device_kind, sl_smoke_test *smoke,
                                   starling_error *err)
{
    if (options->no_classify)
        return STARLING_OK;
    sl_model_set models;
    starling_error why = {0};
    const sl_model_choice *choice = &options->models;
    if (sl_models_load(choice, &models, &why) != STARLING_OK) {
        bool named = choice->folder || choice->btsbot || choice->extra_count;
        if (why.status != STARLING_UNAVAILABLE || !options->models_on_demand || named)
            return sl_pass_on(err, &why);
        engine->info.missing_models = why;
        return STARLING_OK;
    }
    engine->models = models;
    for (int i = 0; i < models.count; i++)
        engine->info.untrained |= models.models[i].untrained;
    if (!device_kind)
        return STARLING_OK;
    sl_tasks on_device = tasks_taken(engine, device_kind, model_tasks(engine), &(sl_listener){0});
    return sl_smoke_prepare(smoke, &engine->models, on_device, err);
}

static starling_status set_up(sl_engine *engine, const sl_engine_options *options,
                              starling_error *err)
{
    sl_device_choice choice;
    SL_TRY(sl_devices_choose(options->device, &choice, err));

    device_start start = {.choice = &choice};
    sl_smoke_test smoke = {0};
    pthread_t starter;
    if (pthread_create(&starter, NULL, start_devices, &start))
        return sl_fail(err, STARLING_NO_MEMORY, "cannot start a thread");
    starling_status status = load_models(engine, options, choice.kind, &smoke, err);
    pthread_join(starter, NULL);
    SL_TRY(status);

    if (start.err.status == STARLING_UNAVAILABLE && choice.automatic)
        choice = (sl_device_choice){.why_no_gpu = start.err};
    else
        SL_TRY(sl_pass_on(err, &start.err));
    engine->device_kind = choice.kind;
    if (choice.kind)
        settle_on_devices(&engine->info, &start);
    else
        settle_on_cpu(&engine->info);
    SL_TRY(open_backends(engine, &options->listener, &smoke, err));
    if (choice.kind && smoke.no_runtime.status != STARLING_OK)
        sl_tell(&options->listener, "the GPU's scores were not checked at start-up: %s",
                smoke.no_runtime.message);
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
        .boom = options->boom,
        .fits = !options->no_fit,
        .forecasts = !options->no_forecast,
        .objective = options->objective,
        .edge_stamps = options->edge_stamps,
    };
    for (sl_survey_id survey = 0; (int)survey < SL_SURVEY_COUNT; survey++)
        sl_engine_follow(opened, survey, sl_survey_rules(survey, options->boom));
    starling_status status = set_up(opened, options, err);
    if (status == STARLING_OK)
        *engine = opened;
    else
        sl_engine_close(opened);
    return status;
}

void sl_engine_follow(sl_engine *engine, sl_survey_id survey, const sl_boom_rules *rules)
{
    engine->info.rules[survey] = *rules;
}

void sl_engine_close(sl_engine *engine)
{
    if (!engine)
        return;
    for (const sl_share *share = engine->shares; share < engine->shares + SL_BACKEND_KINDS; share++)
        for (int i = 0; i < SL_MAX_DEVICES && share->opened[i]; i++)
            share->opened[i]->close(share->opened[i]);
    sl_models_free(&engine->models);
    free(engine);
}

const sl_engine_info *sl_engine_about(const sl_engine *engine) { return &engine->info; }
