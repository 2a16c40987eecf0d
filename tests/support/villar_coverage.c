#include "support/villar_coverage.h"

#include "backend/cpu/villar_cpu.h"
#include "support/villar_reference.h"

#define BAND_NAMES(b)                                                                              \
    "A_" b, "beta_" b, "gamma_" b, "t_0_" b, "tau_rise_" b, "tau_fall_" b, "extra_sigma_" b,       \
        "peak_jd_" b, "peak_mag_" b

const char *const covered_names[COVERED_QUANTITIES] = {BAND_NAMES("r"), BAND_NAMES("g"),
                                                       "g_minus_r"};

static void count_covered(const sl_villar_fit *fit, sl_villar_fit truth,
                          double counts[COVERED_QUANTITIES])
{
    find_peaks(&truth);
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        const sl_villar_band *got = &fit->bands[band];
        sl_villar_band *want = &truth.bands[band];
        want->values[SL_VILLAR_T_0] += truth.reference_jd - fit->reference_jd;
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++)
            *counts++ += fabs(got->values[p] - want->values[p]) <= got->errors[p];
        *counts++ += fabs(got->peak_jd - want->peak_jd) <= got->peak_jd_err;
        *counts++ += fabs(got->peak_mag - want->peak_mag) <= got->peak_mag_err;
    }
    *counts += fabs(fit->g_minus_r - truth.g_minus_r) <= fit->g_minus_r_err;
}

void measure_coverage(sampling how, starling_objective objective, int count,
                      double shares[COVERED_QUANTITIES])
{
    sl_random random = {68};
    sl_batch batch = empty_curve_batch(1);
    double counts[COVERED_QUANTITIES] = {0};
    for (int i = 0; i < count; i++) {
        batch.count = 0;
        sl_villar_fit fit, truth = add_simulated_curve(&batch, &random, how);
        sl_villar_fit_curve(batch.curves, objective, sl_villar_fastest_path(), &fit);
        count_covered(&fit, truth, counts);
    }
    for (int q = 0; q < COVERED_QUANTITIES; q++)
        shares[q] = counts[q] / count;
    free_curve_batch(&batch);
}
