#include "table/curve_fits.h"

#include "base/pool.h"
#include "engine/fits.h"
#include "fit/villar/curve.h"
#include "record/photometry.h"

#include <stdlib.h>
#include <string.h>

enum { BATCHES_PER_WORKER = 4, LEAST_PER_WORKER = 128 };

/* A thread's share of a chunk's curves: every `step`th from `first`. */
typedef struct {
    sl_job job;
    const sl_engine_info *engine;
    sl_named_curve *const *from;
    sl_villar_curve *curves;
    sl_forecast_curve *forecast_curves;
    sl_result *results;
    size_t first, step, count;
    bool out_of_memory;
} share;

static void prepare(sl_job *job, int thread)
{
    (void)thread;
    share *self = (share *)job;
    sl_photometry measured = {0};
    for (size_t i = self->first; i < self->count && !self->out_of_memory; i += self->step) {
        const sl_named_curve *from = self->from[i];
        self->results[i] = (sl_result){0};
        memcpy(self->results[i].object_id, from->object_id, SL_NAME_SIZE);
        self->out_of_memory = !sl_photometry_measured(from->points, from->count, &measured) ||
                              !sl_fits_prepare(self->engine, &measured, &self->curves[i],
                                               &self->forecast_curves[i], &self->results[i]);
    }
    sl_photometry_free(&measured);
}

static bool prepare_on_every_core(share all)
{
    all.step = SL_MIN((size_t)all.engine->threads, all.count / LEAST_PER_WORKER + 1);
    sl_pool *pool = sl_pool_new((int)all.step);
    share *shares = calloc(all.step, sizeof *shares);
    bool started = pool && shares, prepared = started;
    for (; started && all.first < all.step; all.first++) {
        shares[all.first] = all;
        if (all.first + 1 < all.step)
            sl_pool_submit(pool, &shares[all.first].job, false);
        else
            prepare(&shares[all.first].job, 0);
    }
    for (size_t i = 0; started && i < all.step; i++) {
        sl_job_await(&shares[i].job);
        prepared &= !shares[i].out_of_memory;
    }
    sl_pool_free(pool);
    free(shares);
    return prepared;
}

static starling_status fit_chunk(sl_named_curve *const *from, size_t count, sl_engine *engine,
                                 sl_result *results, starling_error *err)
{
    sl_villar_curve *curves = calloc(count + 1, sizeof *curves);
    if (!curves)
        return sl_out_of_memory(err);
    sl_forecast_curve *forecast_curves = calloc(count + 1, sizeof *forecast_curves);
    share all = {{prepare}, sl_engine_about(engine), from, curves, forecast_curves,
                 results,   .count = count};
    starling_status status =
        forecast_curves && prepare_on_every_core(all)
            ? sl_engine_fit(engine, curves, forecast_curves, results, count, err)
            : sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        sl_villar_curve_free(&curves[i]);
    free(curves);
    free(forecast_curves);
    return status;
}

starling_status sl_fit_curves(const sl_curve_set *set, sl_engine *engine, const sl_fit_taker *taker,
                              starling_error *err)
{
    const sl_engine_info *info = sl_engine_about(engine);
    size_t chunk = (size_t)info->workers *
                   (size_t)SL_MAX(BATCHES_PER_WORKER * info->batch_size, LEAST_PER_WORKER);
    sl_result *results = calloc(SL_MIN(chunk, set->count) + 1, sizeof *results);
    starling_status status = results ? STARLING_OK : sl_out_of_memory(err);
    for (size_t first = 0; first < set->count && status == STARLING_OK; first += chunk) {
        size_t count = SL_MIN(chunk, set->count - first);
        status = taker->stopped(taker->context)
                     ? sl_fail(err, STARLING_CANCELLED, "cancelled")
                     : fit_chunk(set->curves + first, count, engine, results, err);
        if (status == STARLING_OK)
            status = taker->take(taker->context, set->curves + first, results, count, err);
    }
    free(results);
    return status;
}
