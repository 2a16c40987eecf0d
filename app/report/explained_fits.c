#include "report/explained_fits.h"

#include "engine/options.h"

void sl_explain_fit(sl_buffer *out, const sl_villar_fit *fit, starling_objective objective)
{
    static const char *const names[SL_VILLAR_PARAMETERS] = {
        "A (uJy)",         "beta (1/day)",    "gamma (days)",     "t_0 (days)",
        "tau_rise (days)", "tau_fall (days)", "extra_sigma (uJy)"};
    static const char row[] = "  %-18s%14.*f +/- %-10.*f%14.*f +/- %.*f\n";
    if (!fit->present) {
        sl_buffer_text(out, "\nVillar fit: none\n");
        return;
    }
    const sl_villar_band *g = &fit->bands[SL_VILLAR_G], *r = &fit->bands[SL_VILLAR_R];
    sl_buffer_printf(out, "\nVillar fit (%s objective), with times from JD %.6f\n  %32s%29s\n",
                     sl_objective_name(objective), fit->reference_jd, "g", "r");
    sl_buffer_printf(out, "  %-18s%14d%29d\n", "points, merged", g->n_points, r->n_points);
    for (int i = 0; i < SL_VILLAR_PARAMETERS; i++) {
        int digits = i == SL_VILLAR_BETA ? 4 : 2;
        sl_buffer_printf(out, row, names[i], digits, g->values[i], digits, g->errors[i], digits,
                         r->values[i], digits, r->errors[i]);
    }
    sl_buffer_printf(out, row, "peak (JD)", 2, g->peak_jd, 2, g->peak_jd_err, 2, r->peak_jd, 2,
                     r->peak_jd_err);
    sl_buffer_printf(out, row, "peak (mag)", 3, g->peak_mag, 3, g->peak_mag_err, 3, r->peak_mag, 3,
                     r->peak_mag_err);
    sl_buffer_printf(out, "  g-r at the r peak %.3f +/- %.3f, reduced chi-square %.3f, cost %.3f\n",
                     fit->g_minus_r, fit->g_minus_r_err, fit->reduced_chi2, fit->cost);
    const struct {
        bool set;
        const char *text;
    } flags[] = {{fit->on_bound, "on_bound: a parameter rests on a bound"},
                 {fit->negative_flux, "negative_flux: some points are negative subtractions"},
                 {fit->before_peak, "before_peak: the r peak has not been passed"},
                 {fit->poor_fit, "poor_fit: the model does not describe the points"}};
    for (size_t i = 0; i < SL_COUNT(flags); i++)
        if (flags[i].set)
            sl_buffer_printf(out, "  %s\n", flags[i].text);
}

static void write_quantiles(sl_buffer *out, const char *name, const float values[SL_QUANTILES])
{
    sl_buffer_printf(out, "  %-28s%10.2f%10.2f%10.2f\n", name, values[SL_P16], values[SL_P50],
                     values[SL_P84]);
}

void sl_explain_forecast(sl_buffer *out, const sl_result *result)
{
    static const char *const types[SL_FORECAST_TYPES] = {
        [SL_SN_IA] = "Ia",   [SL_SN_II] = "II",    [SL_SN_IBC] = "Ib/c",
        [SL_SN_IIN] = "IIn", [SL_SLSN] = "SLSN-I", [SL_OTHER_TYPE] = "other"};
    const sl_forecast *forecast = &result->forecast;
    if (!forecast->present) {
        sl_buffer_text(out, "\nForecast: none\n");
        return;
    }
    sl_buffer_printf(out,
                     "\nForecast (weights %s), which assumes a supernova\n"
                     "  It reads %d detections over %.2f days, from JD %.6f to %.6f.\n"
                     "  %38s%10s%10s\n",
                     forecast->version, forecast->n_detections,
                     forecast->from_jd - forecast->first_jd, forecast->first_jd, forecast->from_jd,
                     "16%", "50%", "84%");
    float days[SL_QUANTILES];
    for (int q = 0; q < SL_QUANTILES; q++)
        days[q] = (float)(forecast->peak_jd[q] - result->jd);
    write_quantiles(out, "r peak (days from the alert)", days);
    write_quantiles(out, "r peak (mag)", forecast->peak_mag);
    write_quantiles(out, "r in 3 days (mag)", forecast->mag_3d);
    write_quantiles(out, "r in 7 days (mag)", forecast->mag_7d);
    sl_buffer_printf(out, "  chance of a peak brighter than 18.5 mag: %.2f\n  chance of each type:",
                     forecast->p_bright);
    for (int type = 0; type < SL_FORECAST_TYPES; type++)
        sl_buffer_printf(out, "%s %s %.2f", type ? "," : "", types[type], forecast->p_type[type]);
    sl_buffer_text(out, "\n");
    if (forecast->n_detections < 5)
        sl_buffer_text(out, "  With so few detections the type says little more than how common "
                            "each one is.\n");
}
