#include "fit/villar/review.h"

#include "fit/villar/curve.h"

typedef struct {
    const sl_villar_point *points, *limits;
    int32_t count, limit_count;
    const double *values;
    double peak_flux, peak_phase;
} band_view;

static band_view view_of(const sl_villar_curve *curve, const sl_villar_fit *fit, int band)
{
    const sl_villar_point *limits =
        curve->points + curve->counts[SL_VILLAR_R] + curve->counts[SL_VILLAR_G];
    bool second = band == SL_VILLAR_G;
    return (band_view){curve->points + (second ? curve->counts[SL_VILLAR_R] : 0),
                       limits + (second ? curve->limit_counts[SL_VILLAR_R] : 0),
                       curve->counts[band],
                       curve->limit_counts[band],
                       fit->bands[band].values,
                       curve->peak_flux,
                       fit->bands[band].peak_jd - curve->reference_jd};
}

static double model_at(const band_view *band, double phase)
{
    return sl_villar_flux(band->values, phase) / band->peak_flux;
}

static double chi_square(const band_view *band)
{
    const double tolerance = 0.03; /* of the model: about as well as surveys are calibrated */
    double sum = 0;
    for (const sl_villar_point *p = band->points; p < band->points + band->count; p++) {
        double model = model_at(band, p->phase), miss = p->flux - model;
        sum += miss * miss / ((double)p->error * p->error + tolerance * tolerance * model * model);
    }
    return sum;
}

static bool breaks_limits(const band_view *band)
{
    const double margin = 2; /* 0.75 mag */
    for (const sl_villar_point *p = band->limits; p < band->limits + band->limit_count; p++)
        if (model_at(band, p->phase) > margin * p->flux)
            return true;
    return false;
}

/* Whether a point up to the peak is surely brighter than an earlier point, or a recent limit. */
static bool shows_a_rise(const band_view *band)
{
    const double sigmas = 1, least_ratio = 1.08, limit_days = 20, late_days = 5;
    const sl_villar_point *lowest = band->points, *first = band->points;
    for (const sl_villar_point *p = first; p < first + band->count; p++) {
        if (p->flux > least_ratio * lowest->flux && lowest->phase < band->peak_phase + late_days &&
            p->flux - lowest->flux > sigmas * hypotf(p->error, lowest->error))
            return true;
        if (p->flux + p->error < lowest->flux + lowest->error && p->phase < band->peak_phase)
            lowest = p;
    }
    for (const sl_villar_point *p = band->limits; p < band->limits + band->limit_count; p++)
        if (p->phase < first->phase && p->phase > first->phase - limit_days &&
            least_ratio * p->flux < model_at(band, band->peak_phase))
            return true;
    return false;
}

/* The days between the points of either band that lie on each side of `phase`; 0 without both. */
static double gap_around(const sl_villar_curve *curve, double phase)
{
    double before = -INFINITY, after = INFINITY;
    for (int32_t i = 0; i < curve->counts[SL_VILLAR_R] + curve->counts[SL_VILLAR_G]; i++) {
        double at = curve->points[i].phase;
        before = at <= phase ? SL_MAX(before, at) : before;
        after = at > phase ? SL_MIN(after, at) : after;
    }
    return isfinite(after - before) ? after - before : 0;
}

void sl_villar_review(const sl_villar_curve *curve, sl_villar_fit *fit)
{
    const double longest_gap = 30; /* days */
    if (!fit->present)
        return;
    band_view r = view_of(curve, fit, SL_VILLAR_R), g = view_of(curve, fit, SL_VILLAR_G);
    fit->n_rejected = curve->rejected;
    fit->chi2_per_dof = (chi_square(&r) + chi_square(&g)) /
                        fmax((double)(r.count + g.count) - fit->freedom_used, 1);
    fit->breaks_limits = breaks_limits(&r) || breaks_limits(&g);
    fit->peak_not_seen =
        !(shows_a_rise(&r) || shows_a_rise(&g)) || gap_around(curve, r.peak_phase) > longest_gap;
}
