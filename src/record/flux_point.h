/* A measurement as BOOM's fit takes it. */
#pragma once

#include "record/magnitude.h"
#include "record/point.h"

typedef struct {
    double jd;
    double flux, flux_err; /* microjansky */
    starling_band band;
    bool negative; /* from a negative subtraction */
} sl_flux_point;

/* A magnitude has no sign, so its flux counts as positive. A limit's flux is the limit. */
static inline sl_flux_point sl_point_as_flux(const sl_point *point)
{
    double flux = isnan(point->mag) ? point->flux : fabs(point->flux);
    return (sl_flux_point){point->jd,
                           point->kind == SL_KIND_LIMIT ? SL_LIMIT_SIGMAS * point->flux_err : flux,
                           point->flux_err, (starling_band)point->band, point->negative};
}
