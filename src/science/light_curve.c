#include "science/light_curve.h"

#include "record/photometry.h"

#include <math.h>

/* Why a point is left out whatever the other points are; NULL if it is not. */
static const char *why_excluded(const sl_point *point, double alert_jd)
{
    static const char *const unusable[] = {
        [SL_POINT_UPPER_LIMIT] = "an upper limit",
        [SL_POINT_LOW_SNR] = "forced photometry under S/N 3",
        [SL_POINT_BAD_PROCSTATUS] = "forced photometry whose procstatus is not 0",
        [SL_POINT_NO_MAGNITUDE] = "no magnitude, error or S/N",
    };
    if (point->state != SL_POINT_USABLE)
        return unusable[point->state];
    if (!isfinite(point->jd))
        return "no time";
    return point->jd <= alert_jd ? NULL : "later than the alert";
}

static bool make_room(sl_photometry *curve, size_t count)
{
    curve->count = 0;
    return sl_reserve((void *)&curve->points, &curve->capacity, count, sizeof(sl_point));
}

/* Keeps the first point of each time and band, in a sorted curve. */
static void drop_twins(sl_photometry *curve)
{
    size_t kept = 0;
    unsigned bands_seen = 0;
    for (size_t i = 0; i < curve->count; i++) {
        sl_point point = curve->points[i];
        if (kept > 0 && point.jd != curve->points[kept - 1].jd)
            bands_seen = 0;
        if (!(bands_seen >> point.band & 1))
            curve->points[kept++] = point;
        bands_seen |= 1u << point.band;
    }
    curve->count = kept;
}

bool sl_light_curves_build(sl_light_curves *curves, const sl_alert *alert, bool public_only)
{
    const sl_photometry *given = &alert->photometry;
    sl_photometry *known = &curves->known;
    sl_photometry *measured = &curves->measured;
    sl_photometry *own = &curves->own;
    if (!make_room(known, given->count) || !make_room(measured, given->count) ||
        !make_room(own, given->count) || !make_room(&curves->spare, given->count))
        return false;

    double alert_jd = alert->candidate.values[SL_CANDIDATE_jd];
    for (const sl_point *point = given->points; point != given->points + given->count; point++)
        if (isfinite(point->jd) && point->jd <= alert_jd &&
            (!public_only || point->programid == SL_PUBLIC_PROGRAM))
            known->points[known->count++] = *point;
    if (!sl_photometry_sort(known))
        return false;

    for (size_t i = 0; i < known->count; i++) {
        const sl_point *point = &known->points[i];
        if (point->survey == SL_SURVEY_DECAM)
            continue;
        if (point->state == SL_POINT_USABLE && point->survey == alert->survey)
            own->points[own->count++] = *point;
        if (sl_point_is_measured(point))
            measured->points[measured->count++] = *point;
    }
    drop_twins(measured);
    drop_twins(own);
    return true;
}

void sl_light_curves_free(sl_light_curves *curves)
{
    sl_photometry_free(&curves->known);
    sl_photometry_free(&curves->own);
    sl_photometry_free(&curves->measured);
    sl_photometry_free(&curves->spare);
}

static size_t first_at_or_after(const sl_photometry *curve, double jd)
{
    size_t low = 0;
    size_t high = curve->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (curve->points[middle].jd < jd)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *sl_why_point_dropped(const sl_alert *alert, const sl_light_curves *curves,
                                 const sl_point *point)
{
    const char *why = why_excluded(point, alert->candidate.values[SL_CANDIDATE_jd]);
    if (why)
        return why;
    const sl_photometry *curve = &curves->known;
    for (size_t i = first_at_or_after(curve, point->jd);
         i < curve->count && curve->points[i].jd == point->jd; i++) {
        const sl_point *kept = &curve->points[i];
        if (kept->state != SL_POINT_USABLE || kept->band != point->band)
            continue;
        if (kept->survey == point->survey && kept->kind == point->kind && kept->mag == point->mag)
            return NULL;
        break;
    }
    return "another point has its time and band";
}
