#include "support/villar_reference.h"

#include <string.h>

#include "record/magnitude.h"
#include "support/check.h"

static const double FLOAT_SLACK = 1e-4;

searched_values searched_from(const sl_villar_fit *fit)
{
    searched_values x;
    for (int p = 0; p < SL_VILLAR_PARAMETERS; p++) {
        double r = fit->bands[SL_VILLAR_R].values[p], g = fit->bands[SL_VILLAR_G].values[p];
        bool logged = sl_villar_is_logged(p);
        x.at[p] = logged ? log10(sl_villar_is_flux(p) ? r / fit->peak_flux : r) : r;
        x.at[SL_VILLAR_OFFSET + p] = logged ? log10(g / r) : g - r;
    }
    return x;
}

void store_searched(const searched_values *x, sl_villar_fit *fit)
{
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++) {
            double value = x->at[p] + band * x->at[SL_VILLAR_OFFSET + p];
            fit->bands[band].values[p] = (sl_villar_is_logged(p) ? pow(10, value) : value) *
                                         (sl_villar_is_flux(p) ? fit->peak_flux : 1);
        }
    }
}

bool is_allowed(const sl_villar_fit *fit, double slack)
{
    searched_values x = searched_from(fit);
    bool allowed = sl_villar_margin(fit->bands[SL_VILLAR_R].values) >= -slack &&
                   sl_villar_margin(fit->bands[SL_VILLAR_G].values) >= -slack;
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++) {
        sl_villar_range range = sl_villar_prior(d);
        double room = slack * (range.high - range.low);
        allowed &= x.at[d] >= range.low - room && x.at[d] <= range.high + room;
    }
    return allowed;
}

static double sum_band(const sl_villar_fit *fit, const sl_villar_curve *curve, int band,
                       double *log_variance)
{
    const double *values = fit->bands[band].values;
    const sl_villar_point *points = curve->points + band * curve->counts[SL_VILLAR_R];
    double chi2 = 0;
    for (int i = 0; i < curve->counts[band]; i++) {
        double sigma = hypot(points[i].error, values[SL_VILLAR_EXTRA_SIGMA] / fit->peak_flux);
        chi2 += pow(
            (points[i].flux - sl_villar_flux(values, points[i].phase) / fit->peak_flux) / sigma, 2);
        *log_variance += 2 * log(sigma);
    }
    return chi2;
}

double reference_chi2(const sl_villar_fit *fit, const sl_villar_curve *curve, int band)
{
    double unused = 0;
    return sum_band(fit, curve, band, &unused);
}

double reference_cost(const sl_villar_fit *fit, const sl_villar_curve *curve,
                      starling_objective objective)
{
    searched_values x = searched_from(fit);
    double twice = 0, total = curve->counts[SL_VILLAR_R] + curve->counts[SL_VILLAR_G];
    for (int d = 0; d < SL_VILLAR_DIMENSIONS; d++)
        twice += pow((x.at[d] - sl_villar_prior(d).mean) / sl_villar_prior(d).sd, 2);
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        double log_variance = 0, chi2 = sum_band(fit, curve, band, &log_variance);
        twice += objective == STARLING_OBJECTIVE_BOOM ? chi2 * total / curve->counts[band]
                                                      : chi2 + log_variance;
    }
    return twice / 2;
}

/* A ternary search. With a negative beta the model dips below zero long before t_0. */
static double peak_phase(const double values[SL_VILLAR_PARAMETERS])
{
    double low =
        values[SL_VILLAR_T_0] - (values[SL_VILLAR_BETA] > 0 ? 10 * values[SL_VILLAR_TAU_RISE] : 0);
    double high = values[SL_VILLAR_T_0] + values[SL_VILLAR_GAMMA] + values[SL_VILLAR_TAU_FALL];
    while (high - low > 1e-5) {
        double third = (high - low) / 3;
        if (sl_villar_flux(values, low + third) < sl_villar_flux(values, high - third))
            low += third;
        else
            high -= third;
    }
    return low;
}

void find_peaks(sl_villar_fit *fit)
{
    for (sl_villar_band *band = fit->bands; band < fit->bands + SL_VILLAR_BANDS; band++) {
        double phase = peak_phase(band->values);
        band->peak_jd = fit->reference_jd + phase;
        band->peak_mag = sl_mag_from_flux(sl_villar_flux(band->values, phase));
    }
    const sl_villar_band *r = &fit->bands[SL_VILLAR_R], *g = &fit->bands[SL_VILLAR_G];
    fit->g_minus_r =
        sl_mag_from_flux(sl_villar_flux(g->values, r->peak_jd - fit->reference_jd)) - r->peak_mag;
}

static bool is_error(double value) { return value > 0 && isfinite(value); }

static void check_peaks(const sl_villar_fit *fit)
{
    sl_villar_fit want = *fit;
    find_peaks(&want);
    for (int b = 0; b < SL_VILLAR_BANDS; b++) {
        const sl_villar_band *band = &fit->bands[b];
        double at_peak_jd =
            sl_mag_from_flux(sl_villar_flux(band->values, band->peak_jd - fit->reference_jd));
        CHECK(close_to(band->peak_mag, want.bands[b].peak_mag, 0, 1e-4) &&
                  close_to(at_peak_jd, want.bands[b].peak_mag, 0, 1e-5),
              "peak %f at %f, want %f at %f", band->peak_mag, band->peak_jd, want.bands[b].peak_mag,
              want.bands[b].peak_jd);
        CHECK(is_error(band->peak_jd_err) && is_error(band->peak_mag_err), "peak errors %g and %g",
              band->peak_jd_err, band->peak_mag_err);
    }
    const sl_villar_band *r = &fit->bands[SL_VILLAR_R], *g = &fit->bands[SL_VILLAR_G];
    double colour =
        sl_mag_from_flux(sl_villar_flux(g->values, r->peak_jd - fit->reference_jd)) - r->peak_mag;
    CHECK(close_to(fit->g_minus_r, colour, 1e-4, 1e-4) && is_error(fit->g_minus_r_err),
          "g-r %f +- %g, want %f", fit->g_minus_r, fit->g_minus_r_err, colour);
}

void check_fit(const sl_villar_fit *fit, const sl_villar_curve *curve, starling_objective objective)
{
    CHECK(fit->present && is_allowed(fit, FLOAT_SLACK), "no fit, or one that is not allowed");
    CHECK(fit->peak_flux == curve->peak_flux && fit->reference_jd == curve->reference_jd &&
              fit->negative_flux == curve->negative_flux,
          "the fit is another curve's");
    double chi2 = 0, points = 0, cost = reference_cost(fit, curve, objective);
    for (int band = 0; band < SL_VILLAR_BANDS; band++) {
        assert_int_equal(fit->bands[band].n_points, curve->counts[band]);
        points += curve->counts[band];
        chi2 += reference_chi2(fit, curve, band);
        for (int p = 0; p < SL_VILLAR_PARAMETERS; p++)
            CHECK(is_error(fit->bands[band].errors[p]), "parameter %d has the error %g", p,
                  fit->bands[band].errors[p]);
    }
    CHECK(close_to(fit->cost, cost, 2e-5, 1e-3), "cost %f, want %f", fit->cost, cost);
    chi2 /= fmax(points - SL_VILLAR_DIMENSIONS, 1);
    /* The float32 model is good to about 1e-6 of the peak, and a sigma can be as small as 1e-3. */
    CHECK(close_to(fit->reduced_chi2, chi2, 1e-3, 1e-4), "reduced chi-square %g, want %g",
          fit->reduced_chi2, chi2);
    check_peaks(fit);
}

double share_within(const sl_batch *batch, const double *best_costs, starling_objective objective,
                    double limit)
{
    int within = 0;
    for (int slot = 0; slot < batch->count; slot++) {
        const sl_villar_fit *fit = &batch->results[slot].fit;
        within += fit->present && is_allowed(fit, FLOAT_SLACK) &&
                  reference_cost(fit, &batch->curves[slot], objective) <= best_costs[slot] + limit;
    }
    return (double)within / batch->count;
}

bool same_bits(const sl_villar_fit *a, const sl_villar_fit *b)
{
    /* The fit clears the padding too. */
    return memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}
