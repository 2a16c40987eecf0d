/* A batch's memory. */
#include "engine/state.h"
#include "fit/villar/curve.h"

#include <stdlib.h>

enum { SLOT_FLOATS = SL_IMAGE_FLOATS + SL_FEATURE_FLOATS + SL_MAX_MODELS, CACHE_LINE_BYTES = 64 };

/* The three float arrays are one allocation, since each pinned one is a call into the driver. */
static bool add_model_arrays(sl_batch *batch, const sl_engine *reader)
{
    size_t slots = (size_t)batch->capacity;
    size_t lines = slots * SLOT_FLOATS * sizeof(float) / CACHE_LINE_BYTES + 1;
    batch->images =
        reader && reader->device_kind
            ? reader->device_kind->host_alloc(reader->info.gpus[0], lines * CACHE_LINE_BYTES)
            : aligned_alloc(CACHE_LINE_BYTES, lines * CACHE_LINE_BYTES);
    if (!batch->images)
        return false;
    batch->scores = batch->images + slots * SL_IMAGE_FLOATS;
    batch->features = batch->scores + slots * SL_MAX_MODELS;
    return true;
}

sl_batch *sl_batch_new(int capacity, bool with_images, const sl_engine *reader)
{
    sl_batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return NULL;
    size_t slots = (size_t)capacity;
    batch->capacity = capacity;
    batch->alerts = calloc(slots, sizeof *batch->alerts);
    batch->results = calloc(slots, sizeof *batch->results);
    batch->usable = calloc(slots, sizeof *batch->usable);
    batch->packed = calloc(slots, sizeof *batch->packed);
    batch->curves = calloc(slots, sizeof *batch->curves);
    batch->forecast_curves = calloc(slots, sizeof *batch->forecast_curves);
    if (batch->alerts && batch->results && batch->usable && batch->packed && batch->curves &&
        batch->forecast_curves && (!with_images || add_model_arrays(batch, reader)))
        return batch;
    sl_batch_free(batch, reader);
    return NULL;
}

void sl_batch_free(sl_batch *batch, const sl_engine *reader)
{
    if (!batch)
        return;
    for (int slot = 0; batch->alerts && batch->curves && slot < batch->capacity; slot++) {
        sl_alert_free(&batch->alerts[slot]);
        sl_villar_curve_free(&batch->curves[slot]);
    }
    if (reader && reader->device_kind && batch->images)
        reader->device_kind->host_free(reader->info.gpus[0], batch->images);
    else
        free(batch->images);
    free(batch->alerts);
    free(batch->results);
    free(batch->usable);
    free(batch->packed);
    free(batch->curves);
    free(batch->forecast_curves);
    free(batch);
}

sl_batch *sl_engine_new_batch(const sl_engine *engine)
{
    return sl_batch_new(engine->info.batch_size, engine->models.count > 0, engine);
}

void sl_engine_free_batch(const sl_engine *engine, sl_batch *batch)
{
    sl_batch_free(batch, engine);
}
