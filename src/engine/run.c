/* One batch on one worker. */
#include "engine/state.h"

#include <math.h>

starling_status sl_engine_compute(sl_engine *engine, int worker, sl_batch *batch,
                                  starling_error *err)
{
    if (batch->count == 0)
        return STARLING_OK;
    sl_backend *gpu = engine->info.gpu_count ? engine->gpus[worker / SL_WORKERS_PER_GPU] : NULL;
    int lane = worker % SL_WORKERS_PER_GPU;
    if (gpu)
        SL_TRY(gpu->submit(gpu, lane, batch, err));

    starling_status status = STARLING_OK;
    if (engine->runtime && batch->images)
        status = engine->runtime->submit(engine->runtime, worker, batch, err);
    if (engine->cpu_fit && status == STARLING_OK)
        status = engine->cpu_fit->submit(engine->cpu_fit, worker, batch, err);

    if (gpu) /* even after a failure, since the GPU still uses the batch */
        SL_TRY(gpu->wait(gpu, lane, batch, err));
    return status;
}

static void collect_scores(const sl_model_set *models, sl_batch *batch)
{
    for (int slot = 0; slot < batch->count; slot++) {
        sl_result *result = &batch->results[slot];
        for (int i = 0; i < models->count; i++) {
            const sl_model *model = &models->models[i];
            if (!(batch->usable[slot] >> model->feature_set & 1))
                continue;
            float score = batch->scores[slot * SL_MAX_MODELS + i];
            if (isfinite(score))
                result->scores[i] = score;
            else
                sl_reasons_add(&result->reasons, SL_REASON_SCORE_FAILED,
                               "%s overflows on these inputs", model->name);
        }
    }
}

starling_status sl_engine_run(sl_engine *engine, int worker, sl_batch *batch, starling_error *err)
{
    SL_TRY(sl_engine_compute(engine, worker, batch, err));
    collect_scores(&engine->models, batch);
    return STARLING_OK;
}
