#include "fit/villar/magnitudes.h"

#include "record/magnitude.h"

void sl_villar_add_magnitudes(sl_villar_fit *fit)
{
    if (!fit->present)
        return;
    for (sl_villar_band *band = fit->bands; band < fit->bands + SL_VILLAR_BANDS; band++) {
        double mags_per_flux = 2.5 / M_LN10 / band->values[SL_VILLAR_A];
        band->a_mag = sl_mag_from_flux(band->values[SL_VILLAR_A]);
        band->a_mag_err = mags_per_flux * band->errors[SL_VILLAR_A];
        band->extra_sigma_mag = mags_per_flux * band->values[SL_VILLAR_EXTRA_SIGMA];
        band->extra_sigma_mag_err = mags_per_flux * band->errors[SL_VILLAR_EXTRA_SIGMA];
    }
    fit->brightest_mag = sl_mag_from_flux(fit->peak_flux);
}
