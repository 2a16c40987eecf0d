#include "fit/villar/covariance.h"

#include "fit/villar/errors.h"

static villar_position position_of(const sl_villar_curve *curve, const sl_villar_fit *fit)
{
    villar_position x;
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++) {
            double value = fit->bands[band].values[p];
            if (p == SL_VILLAR_T_0)
                value += fit->reference_jd - curve->reference_jd;
            if (sl_villar_is_logged(p))
                value = log10(value / (sl_villar_is_flux(p) ? curve->peak_flux : 1));
            x.at[band * SL_VILLAR_OFFSET + p] =
                (float)(value - (band == SL_VILLAR_G ? x.at[p] : 0));
        }
    }
    return x;
}

void sl_villar_covariance(const sl_villar_curve *curve, starling_objective objective,
                          const sl_villar_fit *fit,
                          double covariance[SL_VILLAR_DIMENSIONS][SL_VILLAR_DIMENSIONS])
{
    villar_problem problem = {curve->points,
                              {curve->counts[SL_VILLAR_R], curve->counts[SL_VILLAR_G]},
                              objective == STARLING_OBJECTIVE_LIKELIHOOD,
                              {.rank = 0, .size = 1, .warps = 1}};
    villar_position x = position_of(curve, fit), bias;
    villar_system factored;
    float freedom_used;
    villar_error_system(&problem, &x, &factored, &bias, &freedom_used);
    memset(covariance, 0, SL_VILLAR_DIMENSIONS * sizeof *covariance);
    for (int column = 0; column < SL_VILLAR_DIMENSIONS; column++) {
        villar_position move = villar_sigma_move(&factored, column);
        double change[SL_VILLAR_DIMENSIONS];
        for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
            int band = d / SL_VILLAR_OFFSET, p = d % SL_VILLAR_OFFSET;
            change[d] = VILLAR_WIDENING * villar_value(&move, band, p) *
                        (sl_villar_is_logged(p) ? M_LN10 * fit->bands[band].values[p] : 1);
        }
        for (int a = 0; a < SL_VILLAR_DIMENSIONS; a++)
            for (int b = 0; b < SL_VILLAR_DIMENSIONS; b++)
                covariance[a][b] += change[a] * change[b];
    }
}
