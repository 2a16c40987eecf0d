#include "table/curve_fits.h"

#include "engine/fits.h"
#include "fit/villar/curve.h"
#include "record/photometry.h"

#include <stdlib.h>
#include <string.h>

enum { BATCHES_PER_WORKER = 4, LEAST_PER_WORKER = 128 };

static bool prepare(const sl_engine_info *engine, const sl_named_curve *from,
                    sl_photometry *measured, sl_villar_curve *curve,
                    sl_forecast_curve *forecast_curve, sl_result *result)
{
    *result = (sl_result){0};
    memcpy(result->object_id, from->object_id, SL_NAME_SIZE);
    return sl_photometry_measured(from->points, from->count, measured) &&
           sl_fits_prepare(engine, measured, curve, forecast_curve, result);
}

static starling_status fit_chunk(sl_named_curve *const *from, size_t count, sl_engine *engine,
                                 sl_result *results, starling_error *err)
{
    sl_villar_curve *curves = calloc(count + 1, sizeof *curves);
    if (!curves)
        return sl_out_of_memory(err);
    sl_forecast_curve *forecast_curves = calloc(count + 1, sizeof *forecast_curves);
    sl_photometry measured = {0};
    bool prepared = forecast_curves != NULL;
    for (size_t i = 0; i < count && prepared; i++)
        prepared = prepare(sl_engine_about(engine), from[i], &measured, &curves[i],
                           &forecast_curves[i], &results[i]);
    starling_status status =
        prepared ? sl_engine_fit(engine, curves, forecast_curves, results, count, err)
                 : sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        sl_villar_curve_free(&curves[i]);
    free(curves);
    free(forecast_curves);
    sl_photometry_free(&measured);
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
