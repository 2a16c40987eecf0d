#include "science/scan.h"

#include "base/sky.h"
#include "record/magnitude.h"

#define SAME_EXPOSURE_DAYS 1e-4
#define COLOUR_DAYS 1.5 /* this night or the last: a supernova changes little in that time */

/* A forced flux under S/N 3 is a non-detection too. Rubin gives no other kind. */
static sl_last_limit last_limit_before(const sl_photometry *measured, double jd)
{
    for (size_t i = measured->count; i-- > 0;) {
        const sl_point *point = &measured->points[i];
        if (point->state == SL_POINT_USABLE || !(point->jd < jd - SAME_EXPOSURE_DAYS))
            continue;
        double mag = point->kind == SL_KIND_LIMIT
                         ? point->mag
                         : sl_mag_from_flux(SL_LIMIT_SIGMAS * point->flux_err);
        return (sl_last_limit){true, point->jd, (float)mag, point->band};
    }
    return (sl_last_limit){0};
}

/* Going back in time, the first g and r detections that follow each other closely enough. */
static void find_colour(const sl_photometry *measured, sl_scan *scan)
{
    const sl_point *later = NULL;
    scan->g_minus_r = scan->g_minus_r_err = NAN;
    scan->g_minus_r_jd = NAN;
    for (size_t i = measured->count; i-- > 0;) {
        const sl_point *point = &measured->points[i];
        if (point->kind != SL_KIND_DETECTION || point->negative ||
            (point->band != STARLING_BAND_G && point->band != STARLING_BAND_R))
            continue;
        if (later && later->band != point->band && later->jd - point->jd <= COLOUR_DAYS) {
            float difference = later->mag - point->mag;
            scan->g_minus_r = later->band == STARLING_BAND_G ? difference : -difference;
            scan->g_minus_r_err = hypotf(later->mag_err, point->mag_err);
            scan->g_minus_r_jd = later->jd;
            return;
        }
        later = point;
    }
}

void sl_scan_compute(const sl_alert *alert, const sl_photometry *measured, sl_scan *scan)
{
    const sl_candidate *candidate = &alert->candidate;
    double jd = sl_candidate_or_nan(candidate, SL_CANDIDATE_jd);
    double first = scan->first_detection_jd > SL_MJD_ZERO ? fmin(scan->first_detection_jd, jd) : jd;
    for (size_t i = 0; i < measured->count && measured->points[i].jd < first; i++)
        if (measured->points[i].kind == SL_KIND_DETECTION)
            first = measured->points[i].jd;
    scan->first_detection_jd = first;
    scan->age = (float)(jd - first);
    scan->last_limit = last_limit_before(measured, first);
    find_colour(measured, scan);
    scan->gal_lat = (float)sl_galactic_latitude(sl_candidate_or_nan(candidate, SL_CANDIDATE_ra),
                                                sl_candidate_or_nan(candidate, SL_CANDIDATE_dec));
    scan->isdiffpos = !candidate->negative;
}
