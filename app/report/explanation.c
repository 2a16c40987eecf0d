#include "report/explanation.h"

#include "base/path.h"
#include "base/text.h"
#include "codec/stamp.h"
#include "engine/options.h"
#include "fit/villar/curve.h"
#include "record/fields.h"
#include "record/magnitude.h"
#include "survey/survey.h"
#include "survey/ztf/candidate.h"
#include "survey/ztf/features.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    sl_buffer *out;
    const sl_engine_info *engine;
    const sl_alert *alert;
    const sl_result *result;
    sl_light_curves curves;
    sl_property_notes notes;
} account;

static void write_heading(const account *a)
{
    const sl_result *r = a->result;
    sl_buffer_terminal_text(a->out, r->object_id);
    sl_buffer_printf(a->out,
                     ", candid %" PRId64 "\n  JD %.6f, RA %.6f, Dec %+.6f, %s = %.3f +/- %.3f\n",
                     r->candid, r->jd, r->ra, r->dec, sl_band_names[r->band], r->mag, r->mag_err);
}

static const char *verdict(const account *a, const sl_point *point)
{
    double phase = point->jd - a->result->fit.reference_jd;
    if (point->band != STARLING_BAND_G && point->band != STARLING_BAND_R)
        return "kept; the fit takes only g and r";
    if (a->result->fit.present && (phase < SL_VILLAR_FIRST_PHASE || phase > SL_VILLAR_LAST_PHASE))
        return "kept; too far from the r peak for the fit";
    return "kept";
}

static void write_points(const account *a)
{
    static const char *const origins[][3] = {
        [SL_SURVEY_ZTF] = {"detection", "forced", "limit"},
        [SL_SURVEY_RUBIN] = {"LSST", "LSST forced", "LSST limit"}};
    const sl_photometry *all = &a->alert->photometry;
    sl_buffer_printf(a->out, "\nPoints: %zu of %zu kept\n", a->curves.multisurvey.count,
                     all->count);
    sl_buffer_printf(a->out, "  %14s %8s %4s %7s %6s %4s %-11s %s\n", "JD", "days", "band", "mag",
                     "error", "sign", "from", "outcome");
    for (const sl_point *point = all->points; point < all->points + all->count; point++) {
        sl_buffer_printf(a->out, "  %14.6f %8.2f %4s ", point->jd, point->jd - a->result->jd,
                         sl_band_names[point->band]);
        if (point->state == SL_POINT_USABLE)
            sl_buffer_printf(a->out, "%7.3f %6.3f %4s", point->mag, point->mag_err,
                             point->negative ? "-" : "+");
        else if (point->state == SL_POINT_UPPER_LIMIT)
            sl_buffer_printf(a->out, ">%6.3f %11s", point->mag, "");
        else
            sl_buffer_printf(a->out, "%19s", "");
        const char *dropped = sl_why_point_dropped(a->alert, &a->curves, point);
        sl_buffer_printf(a->out, " %-11s %s%s\n", origins[point->survey][point->kind],
                         dropped ? "dropped: " : "", dropped ? dropped : verdict(a, point));
    }
}

static void write_stamps(const account *a)
{
    sl_stamp_decoder *decoder = sl_stamp_decoder_new();
    a->out->failed |= !decoder;
    sl_buffer_text(a->out, "\nStamps, each of which the networks see divided by its norm\n");
    for (int i = 0; decoder && i < SL_STAMP_COUNT; i++) {
        sl_stamp stamp;
        starling_error fault = {.message = "missing"};
        sl_buffer_printf(a->out, "  %-11s", sl_stamp_names[i]);
        if (!a->alert->stamps[i].size ||
            sl_stamp_read(decoder, sl_buffer_bytes(&a->alert->stamps[i]), &stamp, &fault) !=
                STARLING_OK) {
            sl_buffer_terminal_text(a->out, fault.message);
            sl_buffer_text(a->out, "\n");
            continue;
        }
        int blank = 0;
        float squares = 0; /* overflows where the networks' own sum does */
        for (int k = 0; k < stamp.rows * stamp.columns; k++) {
            blank += !!isnan(stamp.pixels[k]);
            squares += isnan(stamp.pixels[k]) ? 0 : stamp.pixels[k] * stamp.pixels[k];
        }
        sl_buffer_printf(a->out, "%d x %d pixels, %d NaN, norm %.6g%s", stamp.columns, stamp.rows,
                         blank, sqrtf(squares), isinf(squares) ? ", so it is seen as zeros" : "");
        if (stamp.rows < SL_STAMP_SIDE || stamp.columns < SL_STAMP_SIDE)
            sl_buffer_printf(a->out, "; padded, at the %s",
                             sl_edge_stamps_name(a->engine->edge_stamps));
        sl_buffer_text(a->out, "\n");
    }
    sl_stamp_decoder_free(decoder);
}

static void write_networks(const account *a, sl_feature_set set)
{
    enum { ACROSS = 3 };
    float features[SL_FEATURE_COUNT];
    sl_reasons missing = {0};
    sl_buffer_printf(a->out, "\n%s inputs\n", set == SL_FEATURES_ACAI ? "ACAI's" : "BTSbot's");
    if (sl_features_compute(a->alert, &a->curves, set, features, &missing)) {
        for (int i = 0; i < SL_FEATURE_COUNT; i++)
            sl_buffer_printf(a->out, "  %-16s%12.7g%s", sl_feature_names[set][i], features[i],
                             i % ACROSS == ACROSS - 1 || i == SL_FEATURE_COUNT - 1 ? "\n" : "  ");
    } else {
        sl_buffer_printf(a->out, "  %s\n", missing.text);
    }

    bool titled = false;
    for (int i = 0; i < a->engine->models->count; i++) {
        const sl_model *model = &a->engine->models->models[i];
        if (model->feature_set != set)
            continue;
        sl_buffer_printf(a->out, "%s  %-11s", titled ? "" : "and the scores from them\n",
                         model->name);
        titled = true;
        if (isnan(a->result->scores[i]))
            sl_buffer_printf(a->out, "%-9s", "none");
        else
            sl_buffer_printf(a->out, "%-9.6f", a->result->scores[i]);
        sl_buffer_text(a->out, " ");
        sl_buffer_terminal_text(a->out, model->path ? sl_file_name(model->path) : "");
        sl_buffer_text(a->out, model->untrained ? " (" SL_UNTRAINED_WARNING ")\n" : "\n");
    }
}

static void write_flag(const account *a, const char *name, const char *condition,
                       const sl_candidate_field *inputs, size_t count)
{
    sl_buffer_printf(a->out, "  %-17s%s%s", name, condition ? "true: " : "false",
                     condition ? condition : "");
    for (size_t i = 0; i < count; i++) {
        sl_buffer_printf(a->out, "%s%s ", i % 4 ? ", " : "\n                     ",
                         sl_ztf_field_names[inputs[i]]);
        if (sl_candidate_has(&a->alert->candidate, inputs[i]))
            sl_buffer_printf(a->out, "%.5g", a->alert->candidate.values[inputs[i]]);
        else
            sl_buffer_text(a->out, "absent");
    }
    sl_buffer_text(a->out, "\n");
}

static void write_flags(const account *a)
{
#define F(name) SL_CANDIDATE_##name
    static const sl_candidate_field rock[] = {F(ssdistnr), F(ssmagnr)};
    static const sl_candidate_field star[] = {F(sgscore1), F(distpsnr1), F(srmag1), F(simag1),
                                              F(szmag1)};
    static const sl_candidate_field bright[] = {
        F(neargaiabright), F(maggaiabright), F(sgscore1), F(distpsnr1), F(sgmag1),
        F(srmag1),         F(simag1),        F(sgscore2), F(distpsnr2), F(srmag2),
        F(sgscore3),       F(distpsnr3),     F(srmag3)};
#undef F
    sl_buffer_text(a->out, "\nFlags, with the values that they read\n");
    write_flag(a, "rock", a->notes.rock, rock, SL_COUNT(rock));
    write_flag(a, "star", a->notes.star, star, SL_COUNT(star));
    write_flag(a, "near_brightstar", a->notes.near_brightstar, bright, SL_COUNT(bright));
    write_flag(a, "stationary", a->notes.stationary, NULL, 0);
}

static void write_rate(const account *a, const char *name, const sl_rate *rate, const char *why_not)
{
    if (rate->present)
        sl_buffer_printf(a->out, "     %s %+.4f +/- %.4f mag/day, from %d points in %.2f days\n",
                         name, rate->rate, rate->rate_error, rate->nb_data, rate->dt);
    else
        sl_buffer_printf(a->out, "     %s none: %s\n", name, why_not);
}

static void write_rates(const account *a)
{
    sl_buffer_text(a->out, "\nPeaks and rates\n");
    for (int band = 0; band < SL_BOOM_BAND_COUNT; band++) {
        const sl_band_stats *stats = &a->result->properties.photstats.bands[band];
        if (!stats->present)
            continue;
        sl_buffer_printf(a->out, "  %s  peak %.3f +/- %.3f at JD %.6f\n", sl_band_names[band],
                         stats->peak_mag, stats->peak_mag_err, stats->peak_jd);
        write_rate(a, "rising", &stats->rising, a->notes.no_rising[band]);
        write_rate(a, "fading", &stats->fading, a->notes.no_fading[band]);
    }
}

static void write_fit(const account *a)
{
    static const char *const names[SL_VILLAR_PARAMETERS] = {
        "A (uJy)",         "beta (1/day)",    "gamma (days)",     "t_0 (days)",
        "tau_rise (days)", "tau_fall (days)", "extra_sigma (uJy)"};
    static const char row[] = "  %-18s%14.*f +/- %-10.*f%14.*f +/- %.*f\n";
    const sl_villar_fit *fit = &a->result->fit;
    if (!fit->present) {
        sl_buffer_text(a->out, "\nVillar fit: none\n");
        return;
    }
    const sl_villar_band *g = &fit->bands[SL_VILLAR_G], *r = &fit->bands[SL_VILLAR_R];
    sl_buffer_printf(a->out, "\nVillar fit (%s objective), with times from JD %.6f\n  %32s%29s\n",
                     sl_objective_name(a->engine->objective), fit->reference_jd, "g", "r");
    sl_buffer_printf(a->out, "  %-18s%14d%29d\n", "points, merged", g->n_points, r->n_points);
    for (int i = 0; i < SL_VILLAR_PARAMETERS; i++) {
        int digits = i == SL_VILLAR_BETA ? 4 : 2;
        sl_buffer_printf(a->out, row, names[i], digits, g->values[i], digits, g->errors[i], digits,
                         r->values[i], digits, r->errors[i]);
    }
    sl_buffer_printf(a->out, row, "peak (JD)", 2, g->peak_jd, 2, g->peak_jd_err, 2, r->peak_jd, 2,
                     r->peak_jd_err);
    sl_buffer_printf(a->out, row, "peak (mag)", 3, g->peak_mag, 3, g->peak_mag_err, 3, r->peak_mag,
                     3, r->peak_mag_err);
    sl_buffer_printf(a->out,
                     "  g-r at the r peak %.3f +/- %.3f, reduced chi-square %.3f, cost %.3f\n",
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
            sl_buffer_printf(a->out, "  %s\n", flags[i].text);
}

static void write_reasons(const account *a)
{
    sl_reasons reasons = a->result->reasons;
    sl_buffer_text(a->out, reasons.kinds ? "\nWhy values are missing\n" : "");
    for (char *rest = reasons.kinds ? reasons.text : NULL; rest;) {
        sl_buffer_text(a->out, "  ");
        sl_buffer_terminal_text(a->out, strsep(&rest, "\n"));
        sl_buffer_text(a->out, "\n");
    }
}

void sl_explanation_write(sl_buffer *out, const sl_engine_info *engine, const sl_batch *batch)
{
    account a = {out, engine, &batch->alerts[0], &batch->results[0]};
    out->failed |= !sl_light_curves_build(&a.curves, a.alert, false);
    if (!out->failed) {
        sl_properties properties;
        sl_properties_explain(a.alert, &a.curves, NULL, &properties, &a.notes);
        write_heading(&a);
        write_points(&a);
        write_stamps(&a);
        write_networks(&a, SL_FEATURES_ACAI);
        write_networks(&a, SL_FEATURES_BTSBOT);
        write_flags(&a);
        write_rates(&a);
        write_fit(&a);
        write_reasons(&a);
    }
    sl_light_curves_free(&a.curves);
}
