#include "record/point.h"

#include "record/magnitude.h"

#include <stdlib.h>

const char *const sl_band_names[SL_BAND_COUNT] = {"g", "r", "i", "z", "y", "u",
                                                  "j", "h", "k", "c", "o"};

sl_point sl_point_new(double jd, starling_band band, int64_t programid, sl_survey_id survey,
                      sl_point_kind kind)
{
    return (sl_point){
        .jd = jd,
        .flux = NAN,
        .flux_err = NAN,
        .mag = NAN,
        .mag_err = NAN,
        .band = (uint8_t)band,
        .survey = (uint8_t)survey,
        .kind = (uint8_t)kind,
        .state = SL_POINT_NO_MAGNITUDE,
        .programid = programid >= 0 && programid <= UINT8_MAX ? (uint8_t)programid : 0,
    };
}

void sl_point_set_mag(sl_point *point, double mag, double mag_err, bool negative)
{
    double size = sl_flux_from_mag(mag);
    point->flux = negative ? -size : size;
    point->flux_err = size * mag_err * M_LN10 / 2.5;
    point->mag = (float)mag;
    point->mag_err = (float)mag_err;
    point->negative = negative;
    point->weak = mag_err > (float)(2.5 / M_LN10 / SL_STRONG_SNR);
    point->state = isfinite(mag) && !isnan(mag_err) ? SL_POINT_USABLE : SL_POINT_NO_MAGNITUDE;
}

void sl_point_set_limit(sl_point *point, double mag)
{
    point->flux = 0;
    point->flux_err = sl_flux_from_mag(mag) / SL_LIMIT_SIGMAS;
    point->mag = (float)mag;
    point->state = SL_POINT_UPPER_LIMIT;
}

void sl_point_set_faint_flux(sl_point *point, double flux, double flux_err)
{
    point->flux = (float)flux;
    point->flux_err = (float)flux_err;
    point->negative = flux < 0;
    point->state = SL_POINT_LOW_SNR;
}

static float mag_error(double flux, double flux_err)
{
    return (float)(2.5 / M_LN10 * flux_err / fabs(flux));
}

static sl_point new_row(double jd, starling_band band, sl_point_kind kind)
{
    return sl_point_new(jd, band, SL_PUBLIC_PROGRAM, SL_SURVEY_OTHER, kind);
}

sl_point sl_point_of_mag(double jd, starling_band band, double mag, double mag_err, bool negative)
{
    sl_point point = new_row(jd, band, SL_KIND_DETECTION);
    sl_point_set_mag(&point, mag, mag_err, negative);
    return point;
}

sl_point sl_point_of_flux(double jd, starling_band band, double flux, double flux_err,
                          bool negative)
{
    sl_point point = new_row(jd, band, SL_KIND_FORCED);
    point.flux = flux;
    point.flux_err = flux_err;
    point.negative = negative;
    point.state = SL_POINT_USABLE;
    if (negative && flux > 0) {
        point.flux = -flux;
        point.mag = (float)sl_mag_from_flux(flux);
        point.mag_err = mag_error(flux, flux_err);
    }
    return point;
}

sl_point sl_point_of_limit(double jd, starling_band band, double mag)
{
    sl_point point = new_row(jd, band, SL_KIND_LIMIT);
    sl_point_set_limit(&point, mag);
    return point;
}

bool sl_photometry_add(sl_photometry *photometry, sl_point point)
{
    if (!sl_reserve((void *)&photometry->points, &photometry->capacity, photometry->count + 1,
                    sizeof point))
        return false;
    photometry->points[photometry->count++] = point;
    return true;
}

void sl_photometry_free(sl_photometry *photometry)
{
    free(photometry->points);
    *photometry = (sl_photometry){0};
}
