#include "survey/rubin/candidate.h"

#include "record/magnitude.h"
#include "survey/nanojansky.h"

#define QUOTE(name) #name,
const char *const sl_rubin_field_names[SL_RUBIN_FIELD_COUNT] = {
    SL_COMMON_FIELDS(QUOTE) SL_RUBIN_SOURCE_FIELDS(QUOTE) SL_RUBIN_OBJECT_FIELDS(QUOTE)
        SL_RUBIN_ORBIT_FIELDS(QUOTE)};

const char *const sl_rubin_older_names[] = {"predictedVMagnitude", "heliocentricDist",
                                            "topocentricDist"};
const int sl_rubin_older_fields[] = {SL_RUBIN_ephVmag, SL_RUBIN_helioRange, SL_RUBIN_topoRange};

double sl_rubin_jd(double mjd_tai)
{
    /* TAI less UTC, from the day on which each leap second took effect. */
    static const struct {
        double from_mjd, days;
    } leaps[] = {{57754, 37.0 / 86400}, {57204, 36.0 / 86400}, {56109, 35.0 / 86400}};
    size_t leap = 0;
    while (leap + 1 < SL_COUNT(leaps) && mjd_tai - leaps[leap].days < leaps[leap].from_mjd)
        leap++;
    return mjd_tai - leaps[leap].days + SL_MJD_ZERO;
}

starling_status sl_rubin_add_own_point(sl_alert *alert, starling_error *err)
{
    sl_candidate *candidate = &alert->candidate;
    double jd = sl_candidate_or_nan(candidate, SL_CANDIDATE_jd);
    float flux = (float)sl_candidate_or_nan(candidate, SL_RUBIN_psfFlux);
    float flux_err = (float)sl_candidate_or_nan(candidate, SL_RUBIN_psfFluxErr);
    if (!isfinite(jd))
        return sl_fail(err, STARLING_BAD_INPUT, "its source has no finite midpointMjdTai");
    sl_point own =
        sl_point_new(jd, candidate->band, SL_PUBLIC_PROGRAM, SL_SURVEY_RUBIN, SL_KIND_DETECTION);
    if (!sl_point_set_nanojansky(&own, flux, flux_err))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "its source has psfFlux %g and psfFluxErr %g; expected a finite flux other "
                       "than 0, and a positive error",
                       flux, flux_err);
    candidate->negative = own.negative;
    sl_candidate_set(candidate, SL_CANDIDATE_magpsf, own.mag);
    sl_candidate_set(candidate, SL_CANDIDATE_sigmapsf, own.mag_err);
    sl_candidate_set(candidate, SL_CANDIDATE_diffmaglim,
                     sl_mag_of_nanojansky((float)SL_LIMIT_SIGMAS * flux_err));
    return sl_photometry_add(&alert->photometry, own) ? STARLING_OK : sl_out_of_memory(err);
}
