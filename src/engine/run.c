/* One batch on one worker. */
#include "engine/prepare.h"
#include "engine/state.h"
#include "fit/villar/magnitudes.h"
#include "fit/villar/review.h"

#include <math.h>

/* The backend of one kind that a worker uses, or NULL, and the worker's number there. */
static sl_backend *backend_of(const sl_engine *engine, int kind, int worker, int *number)
{
    bool on_device = sl_backend_kinds[kind] == engine->device_kind;
    *number = on_device ? worker % SL_WORKERS_PER_DEVICE : worker;
    return engine->shares[kind].opened[on_device ? worker / SL_WORKERS_PER_DEVICE : 0];
}

starling_status sl_engine_compute(sl_engine *engine, int worker, sl_batch *batch,
                                  starling_error *err)
{
    starling_status status = STARLING_OK;
    int submitted = 0, number;
    for (; batch->count && submitted < SL_BACKEND_KINDS; submitted++) {
        sl_backend *backend = backend_of(engine, submitted, worker, &number);
        if (backend && (status = backend->submit(backend, number, batch, err)) != STARLING_OK)
            break;
    }
    /* Even after a failure, since a device still uses the batch. */
    for (int kind = 0; kind < submitted; kind++) {
        sl_backend *backend = backend_of(engine, kind, worker, &number);
        if (backend && backend->wait)
            SL_TRY(backend->wait(backend, number, batch, err));
    }
    for (int slot = 0; status == STARLING_OK && batch->curves && slot < batch->count; slot++) {
        sl_villar_review(&batch->curves[slot], &batch->results[slot].fit);
        sl_villar_add_magnitudes(&batch->results[slot].fit);
    }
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

/* The host has the last word on a stamp that a backend has refused, so its reason is the same
 * everywhere. Such stamps are rare enough for the batch to run again, as far as the last. */
static starling_status redo_refused(sl_engine *engine, int worker, sl_batch *batch,
                                    starling_error *err)
{
    sl_batch again = *batch;
    while (again.count > 0 && !batch->packed[again.count - 1].refused)
        again.count--;
    if (again.count == 0)
        return STARLING_OK;
    sl_preparer *preparer = sl_preparer_new(engine);
    if (!preparer)
        return sl_out_of_memory(err);
    sl_preparer_decode_stamps(preparer);
    starling_status status = STARLING_OK;
    for (int slot = 0; status == STARLING_OK && slot < again.count; slot++)
        if (batch->packed[slot].refused)
            status = sl_prepare(preparer, batch, slot, err);
    sl_preparer_free(preparer);
    return status == STARLING_OK ? sl_engine_compute(engine, worker, &again, err) : status;
}

starling_status sl_engine_run(sl_engine *engine, int worker, sl_batch *batch, starling_error *err)
{
    SL_TRY(sl_engine_compute(engine, worker, batch, err));
    SL_TRY(redo_refused(engine, worker, batch, err));
    collect_scores(&engine->models, batch);
    return STARLING_OK;
}
