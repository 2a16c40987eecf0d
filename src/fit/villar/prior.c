#include "fit/villar/prior.h"

static double draw_within_bounds(sl_random *random, int dimension)
{
    sl_villar_range range = sl_villar_prior(dimension);
    for (;;) {
        double value = sl_random_normal(random, range.mean, range.sd);
        if (value >= range.low && value <= range.high)
            return value;
    }
}

void sl_villar_draw(sl_random *random, double peak_flux,
                    double values[SL_VILLAR_BANDS][SL_VILLAR_PARAMETERS])
{
    do {
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++) {
            double searched = 0, unit = sl_villar_is_flux(p) ? peak_flux : 1;
            for (int band = 0; band < SL_VILLAR_BANDS; band++) {
                searched += draw_within_bounds(random, band * SL_VILLAR_OFFSET + p);
                values[band][p] = unit * (sl_villar_is_logged(p) ? pow(10, searched) : searched);
            }
        }
    } while (sl_villar_margin(values[SL_VILLAR_R]) < 0 ||
             sl_villar_margin(values[SL_VILLAR_G]) < 0);
}
