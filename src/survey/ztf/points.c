#include "survey/ztf/points.h"

#include "record/magnitude.h"
#include "record/photometry.h"

#include <strings.h>

bool sl_band_from_fid(int64_t fid, starling_band *band)
{
    static const starling_band bands[] = {STARLING_BAND_G, STARLING_BAND_R, STARLING_BAND_I};
    if (fid < 1 || fid > (int64_t)SL_COUNT(bands))
        return false;
    *band = bands[fid - 1];
    return true;
}

bool sl_isdiffpos_is_true(sl_bytes text)
{
    if (text.size == 1)
        return text.data[0] == 't' || text.data[0] == 'T' || text.data[0] == '1';
    return text.size == 4 && strncasecmp((const char *)text.data, "true", 4) == 0;
}

bool sl_point_from_history(const sl_history_reading *reading, sl_point *point)
{
    starling_band band;
    if (!sl_band_from_fid(reading->fid, &band))
        return false;
    int given = !isnan(reading->magpsf) + !isnan(reading->sigmapsf) + reading->has_isdiffpos;
    if (given == 3) {
        *point =
            sl_point_new(reading->jd, band, reading->programid, SL_SURVEY_ZTF, SL_KIND_DETECTION);
        sl_point_set_mag(point, reading->magpsf, reading->sigmapsf, !reading->isdiffpos);
        return true;
    }
    if (given > 0 || isnan(reading->diffmaglim))
        return false;
    *point = sl_point_new(reading->jd, band, reading->programid, SL_SURVEY_ZTF, SL_KIND_LIMIT);
    sl_point_set_limit(point, reading->diffmaglim);
    return true;
}

bool sl_point_from_forced(const sl_forced_reading *reading, sl_point *point)
{
    starling_band band;
    if (!sl_band_from_fid(reading->fid, &band) || isnan(reading->magzpsci) ||
        isnan(reading->flux_err) || reading->flux_err == SL_FORCED_NO_VALUE)
        return false;
    *point = sl_point_new(reading->jd, band, reading->programid, SL_SURVEY_ZTF, SL_KIND_FORCED);

    if (!isnan(reading->flux) && reading->flux != SL_FORCED_NO_VALUE) {
        float size = fabsf(reading->flux);
        double microjansky = sl_flux_from_mag(reading->magzpsci);
        point->given_flux = (float)(microjansky * reading->flux);
        point->exposure_limit = reading->diffmaglim;
        if (size / reading->flux_err >
            SL_FORCED_MIN_SNR) { /* in float32, as BOOM's magnitudes are */
            sl_point_set_mag(point, reading->magzpsci - 2.5f * log10f(size),
                             2.5f / (float)M_LN10 * (reading->flux_err / size), reading->flux < 0);
        } else {
            sl_point_set_faint_flux(point, microjansky * reading->flux,
                                    microjansky * reading->flux_err);
        }
    }
    if (!reading->procstatus_ok)
        point->state = SL_POINT_BAD_PROCSTATUS;
    return true;
}

sl_point sl_point_from_candidate(const sl_candidate *candidate)
{
    const double *values = candidate->values;
    double programid = values[SL_CANDIDATE_programid];
    sl_point point = sl_point_new(values[SL_CANDIDATE_jd], candidate->band,
                                  fabs(programid) <= UINT8_MAX ? (int64_t)programid : 0,
                                  SL_SURVEY_ZTF, SL_KIND_DETECTION);
    point.negative = candidate->negative;
    if (sl_candidate_has(candidate, SL_CANDIDATE_magpsf) &&
        sl_candidate_has(candidate, SL_CANDIDATE_sigmapsf))
        sl_point_set_mag(&point, (float)values[SL_CANDIDATE_magpsf],
                         (float)values[SL_CANDIDATE_sigmapsf], candidate->negative);
    return point;
}
