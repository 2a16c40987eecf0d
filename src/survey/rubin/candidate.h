/* A Rubin alert's own source. */
#pragma once

#include "record/alert.h"

#define SL_RUBIN_BANDS "ugrizy"

/* Its numbers beside those that every survey has: the diaSource's, the diaObject's and the
 * ssSource's. Fluxes are in nanojansky. Only finite ones are present, and ssObjectId only for a
 * solar-system object. */
#define SL_RUBIN_SOURCE_FIELDS(X) X(psfFlux) X(psfFluxErr) X(apFlux) X(reliability) X(ssObjectId)
#define SL_RUBIN_OBJECT_FIELDS(X) X(firstDiaSourceMjdTai) X(nDiaSources)
#define SL_RUBIN_ORBIT_FIELDS(X)                                                                   \
    X(ephOffset) X(ephVmag) X(ephRate) X(phaseAngle) X(helioRange) X(topoRange)
#define SL_RUBIN_ENUMERATOR(name) SL_RUBIN_##name,

/* clang-format off */
enum {
    SL_RUBIN_LAST_COMMON_FIELD = SL_COMMON_FIELD_COUNT - 1,
    SL_RUBIN_SOURCE_FIELDS(SL_RUBIN_ENUMERATOR)
    SL_RUBIN_OBJECT_FIELDS(SL_RUBIN_ENUMERATOR)
    SL_RUBIN_ORBIT_FIELDS(SL_RUBIN_ENUMERATOR)
    SL_RUBIN_FIELD_COUNT
};
/* clang-format on */

extern const char *const sl_rubin_field_names[SL_RUBIN_FIELD_COUNT];
extern const sl_candidate_schema sl_rubin_candidate_schema;

/* What schemas 8 and 9 call some of the ssSource's fields. */
enum { SL_RUBIN_RENAMED = 3 };
extern const char *const sl_rubin_older_names[SL_RUBIN_RENAMED];
extern const int sl_rubin_older_fields[SL_RUBIN_RENAMED];

/* Rubin gives times as Modified Julian Dates in TAI. This is the Julian Date in UTC. */
double sl_rubin_jd(double mjd_tai);

/* Derives the magnitudes and the sign from the candidate's time, band and fluxes, and adds its
 * point to the alert. Fails if they give no point. */
starling_status sl_rubin_add_own_point(sl_alert *alert, starling_error *err);
