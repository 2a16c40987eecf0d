/* All of a curve's points, and the covariance of a fit to them. */
#include <string.h>

#include "api/handles.h"
#include "engine/options.h"
#include "fit/villar/covariance.h"
#include "fit/villar/curve.h"
#include "record/magnitude.h"
#include "record/photometry.h"

static sl_value number(double value) { return (sl_value){!isfinite(value), .number = value}; }

static bool add_point(starling_results *results, const char *object_id, const sl_point *point)
{
    bool is_limit = point->kind == SL_KIND_LIMIT, seen = point->state == SL_POINT_USABLE;
    double flux = is_limit ? NAN : point->flux;
    const sl_value row[] = {
        {.null = !object_id[0], .text = object_id},
        number(point->jd),
        {.text = sl_band_names[point->band]},
        number(flux),
        number(is_limit ? NAN : point->flux_err),
        number(seen && flux > 0 ? sl_mag_from_flux(flux) : NAN),
        number(seen && flux > 0 ? 2.5 / M_LN10 * point->flux_err / flux : NAN),
        number(seen ? NAN : sl_mag_from_flux(SL_LIMIT_SIGMAS * point->flux_err)),
    };
    return sl_collection_add(results, row);
}

starling_status starling_curves_photometry(const starling_curves *curves, const char *object_id,
                                           starling_results **results, starling_error *err)
{
    SL_NEED(curves && results);
    static const sl_field fields[] = {
        {.flat = "object_id", SL_FIELD_TEXT, "", "Name of the object"},
        {.flat = "jd", SL_FIELD_DOUBLE, "JD", "Time of the point"},
        {.flat = "band", SL_FIELD_TEXT, "", "Its filter"},
        {.flat = "flux", SL_FIELD_DOUBLE, "uJy", "Its flux, with the sign; null for a limit"},
        {.flat = "flux_err", SL_FIELD_DOUBLE, "uJy", "1-sigma error of its flux"},
        {.flat = "mag", SL_FIELD_DOUBLE, "mag", "AB magnitude of a positive detection"},
        {.flat = "mag_err", SL_FIELD_DOUBLE, "mag", "1-sigma error of that magnitude"},
        {.flat = "limit", SL_FIELD_DOUBLE, "mag", "5-sigma depth, if nothing was detected"}};
    const sl_field *columns[SL_COUNT(fields)];
    for (size_t i = 0; i < SL_COUNT(fields); i++)
        columns[i] = &fields[i];
    starling_results *points = sl_curves_start_results(curves, columns, SL_COUNT(columns));
    sl_photometry measured = {0};
    bool added = points != NULL;
    for (size_t i = 0; added && i < curves->reader.set.count; i++) {
        const sl_named_curve *curve = curves->reader.set.curves[i];
        if (object_id && strcmp(object_id, curve->object_id) != 0)
            continue;
        added = sl_photometry_measured(curve->points, curve->count, &measured);
        for (size_t k = 0; added && k < measured.count; k++)
            added = add_point(points, curve->object_id, &measured.points[k]);
    }
    sl_photometry_free(&measured);
    return sl_collection_finish(points, added ? STARLING_OK : sl_out_of_memory(err), results);
}

starling_status starling_villar_covariance(const starling_curves *curves, const char *object_id,
                                           double last_jd, starling_objective objective,
                                           const double *parameters, double reference_jd,
                                           double *covariance, starling_error *err)
{
    _Static_assert(+STARLING_VILLAR_PARAMETERS == +SL_VILLAR_DIMENSIONS, "one layout");
    SL_NEED(curves && object_id && parameters && covariance);
    SL_TRY(sl_check_option("objective", (int)objective, STARLING_OBJECTIVE_BOOM, err));
    sl_villar_fit fit = {.reference_jd = reference_jd};
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        int p = d % SL_VILLAR_OFFSET;
        if (!isfinite(parameters[d] + reference_jd) ||
            (sl_villar_is_logged(p) && parameters[d] <= 0))
            return sl_fail(err, STARLING_BAD_ARGUMENT, "parameter %d is not one of a fit", d);
        fit.bands[d / SL_VILLAR_OFFSET].values[p] = parameters[d];
    }
    const sl_named_curve *named = sl_curve_set_find(&curves->reader.set, object_id);
    if (!named)
        return sl_fail(err, STARLING_BAD_INPUT, "the photometry has no object %s", object_id);

    sl_photometry measured = {0};
    sl_villar_curve curve = {0};
    sl_reasons reasons = {0};
    bool prepared = sl_photometry_measured(named->points, named->count, &measured);
    while (measured.count && measured.points[measured.count - 1].jd > last_jd)
        measured.count--;
    sl_nights nights = {0};
    prepared = prepared && sl_nights_build(&nights, &measured) &&
               sl_villar_prepare(&measured, &nights, objective, &curve, &reasons);
    sl_nights_free(&nights);
    bool fittable = prepared && curve.counts[SL_VILLAR_R] > 0;
    if (fittable)
        sl_villar_covariance(&curve, objective, &fit, (double (*)[SL_VILLAR_DIMENSIONS])covariance);
    sl_villar_curve_free(&curve);
    sl_photometry_free(&measured);
    if (!prepared)
        return sl_out_of_memory(err);
    return fittable ? STARLING_OK
                    : sl_fail(err, STARLING_BAD_INPUT, "these are not the points of %s's fit: %s",
                              object_id, reasons.text);
}
