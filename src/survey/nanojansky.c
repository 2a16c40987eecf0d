#include "survey/nanojansky.h"

#include "record/photometry.h"

bool sl_point_set_nanojansky(sl_point *point, float flux, float flux_err)
{
    float size = fabsf(flux);
    if (!isfinite(flux_err) || flux_err <= 0)
        return false;
    if (point->kind == SL_KIND_LIMIT)
        sl_point_set_limit(point, sl_mag_of_nanojansky((float)SL_LIMIT_SIGMAS * flux_err));
    else if (!isfinite(size) || size == 0)
        return false;
    else if (point->kind == SL_KIND_FORCED && size / flux_err <= SL_FORCED_MIN_SNR)
        sl_point_set_faint_flux(point, flux / SL_NANOJANSKY_PER_MICRO,
                                flux_err / SL_NANOJANSKY_PER_MICRO);
    else
        sl_point_set_mag(point, sl_mag_of_nanojansky(flux),
                         2.5f / (float)M_LN10 * (flux_err / size), flux < 0);
    return true;
}
