#include "record/flux_point.h"

#include "record/magnitude.h"

sl_flux_point sl_flux_point_from_mag(double jd, starling_band band, double mag, double mag_err,
                                     bool negative)
{
    double flux = sl_flux_from_mag(mag);
    return (sl_flux_point){jd, flux, flux * mag_err * M_LN10 / 2.5, band, negative};
}
