/* AB magnitudes and fluxes in microjansky. */
#pragma once

#include <math.h>

#define SL_MICROJANSKY_ZERO_POINT 23.9
#define SL_MJD_ZERO 2400000.5 /* the Julian Date of MJD 0 */

static inline double sl_flux_from_mag(double mag)
{
    return pow(10, (SL_MICROJANSKY_ZERO_POINT - mag) / 2.5);
}

static inline double sl_mag_from_flux(double microjansky)
{
    return SL_MICROJANSKY_ZERO_POINT - 2.5 * log10(microjansky);
}
