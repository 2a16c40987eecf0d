#include "report/explanation.h"

#include "base/path.h"
#include "base/text.h"
#include "codec/stamp.h"
#include "engine/options.h"
#include "fit/villar/curve.h"
#include "record/fields.h"
#include "record/magnitude.h"
#include "report/cutout.h"
#include "report/explained_fits.h"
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
    sl_buffer_printf(a->out, "  A %s alert, %.2f days after the first detection\n",
                     sl_survey_of(a->alert)->title, r->scan.age);
    if (r->scan.last_limit.present)
        sl_buffer_printf(a->out, "  Not seen to %s = %.2f, %.2f days before that detection\n",
                         sl_band_names[r->scan.last_limit.band], r->scan.last_limit.mag,
                         r->scan.first_detection_jd - r->scan.last_limit.jd);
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
        [SL_SURVEY_RUBIN] = {"Rubin", "Rubin forced", "Rubin limit"}};
    const sl_photometry *all = &a->alert->photometry;
    size_t kept = 0;
    for (size_t i = 0; i < a->alert->photometry.count; i++)
        kept += !sl_why_point_dropped(a->alert, &a->curves, &a->alert->photometry.points[i]);
    sl_buffer_printf(a->out, "\nPoints: %zu of %zu kept\n", kept, all->count);
    sl_buffer_printf(a->out, "  %14s %8s %4s %7s %6s %4s %-12s %s\n", "JD", "days", "band", "mag",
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
        sl_buffer_printf(a->out, " %-12s %s%s\n", origins[point->survey][point->kind],
                         dropped ? "dropped: " : "", dropped ? dropped : verdict(a, point));
    }
}

static void write_stamps(const account *a, bool are_scored)
{
    sl_cutout_reader *reader = sl_cutout_reader_new();
    a->out->failed |= !reader;
    sl_buffer_printf(a->out, "\nStamps, %s\n",
                     are_scored ? "each of which the networks see divided by its norm"
                                : "which no network here was trained on");
    for (int i = 0; reader && i < SL_STAMP_COUNT; i++) {
        sl_cutout stamp;
        starling_error fault;
        sl_buffer_printf(a->out, "  %-11s", sl_stamp_names[i]);
        if (sl_cutout_read(reader, sl_buffer_bytes(&a->alert->stamps[i]), &stamp, &fault) !=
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
        sl_buffer_printf(a->out, "%d x %d pixels, %d NaN", stamp.columns, stamp.rows, blank);
        if (are_scored)
            sl_buffer_printf(a->out, ", norm %.6g%s", sqrtf(squares),
                             isinf(squares) ? ", so it is seen as zeros" : "");
        if (are_scored && (stamp.rows < SL_STAMP_SIDE || stamp.columns < SL_STAMP_SIDE))
            sl_buffer_printf(a->out, "; padded, at the %s",
                             sl_edge_stamps_name(a->engine->edge_stamps));
        sl_buffer_text(a->out, "\n");
    }
    sl_cutout_reader_free(reader);
}

static void write_networks(const account *a, sl_feature_set set)
{
    enum { ACROSS = 3 };
    float features[SL_FEATURE_COUNT];
    sl_reasons missing = {0};
    sl_buffer_printf(a->out, "\n%s inputs\n", set == SL_FEATURES_ACAI ? "ACAI's" : "BTSbot's");
    if (sl_features_compute(a->alert, &a->curves, &a->engine->rules[a->alert->survey], set,
                            features, &missing)) {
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

static void write_ztf_flags(const account *a)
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
    write_flag(a, "rock", a->notes.rock, rock, SL_COUNT(rock));
    write_flag(a, "star", a->notes.star, star, SL_COUNT(star));
    write_flag(a, "near_brightstar", a->notes.near_brightstar, bright, SL_COUNT(bright));
}

static void write_flags(const account *a)
{
    sl_buffer_text(a->out, "\nFlags, with the values that they read\n");
    if (a->alert->survey == SL_SURVEY_ZTF) {
        write_ztf_flags(a);
    } else {
        write_flag(a, "rock", a->notes.rock, NULL, 0);
        sl_buffer_text(a->out, "  star, near_brightstar: unknown, as the packet has no catalogue "
                               "matches\n");
    }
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
        sl_properties_explain(a.alert, &a.curves, &engine->rules[a.alert->survey], &properties,
                              &a.notes);
        write_heading(&a);
        write_points(&a);
        bool has_networks = sl_survey_of(a.alert)->features != NULL;
        write_stamps(&a, has_networks);
        for (sl_feature_set set = 0; has_networks && set < SL_FEATURE_SETS; set++)
            write_networks(&a, set);
        write_flags(&a);
        write_rates(&a);
        sl_explain_fit(out, &a.result->fit, engine->objective);
        sl_explain_forecast(out, a.result);
        write_reasons(&a);
    }
    sl_light_curves_free(&a.curves);
}
