/* The sums are float32, in list order and unfused, because BOOM's are: float64 moves a chi-square
 * in its sixth digit, past the tolerance of BOOM's own tests. */
#include "science/photstats.h"

#include <math.h>

/* The points of one band from `first` to `last`, both included. Other bands lie between them. */
typedef struct {
    const sl_point *first, *last;
} segment;

/* The band's next point, or NULL after the segment's last. */
static const sl_point *next(segment span, const sl_point *point)
{
    if (point == span.last)
        return NULL;
    do
        point++;
    while (point->band != span.first->band);
    return point;
}

static float days_in(segment span, const sl_point *point)
{
    return (float)(point->jd - span.first->jd);
}

static float weight(const sl_point *point) { return 1 / (point->mag_err * point->mag_err); }

static const char *why_no_line(segment span)
{
    if (span.first == span.last)
        return "fewer than 2 points";
    if (span.last->jd - span.first->jd <= SL_MIN_BASELINE)
        return "the points span no more than 0.01 days";

    const sl_point *brightest = span.first;
    const sl_point *faintest = span.first;
    for (const sl_point *point = span.first; point; point = next(span, point)) {
        if (!(point->mag_err > 0) || !isfinite(point->mag_err) || !isfinite(weight(point)))
            return "an error is not a positive number";
        if (point->mag < brightest->mag)
            brightest = point;
        if (point->mag > faintest->mag)
            faintest = point;
    }
    if (brightest->mag + brightest->mag_err >= faintest->mag - faintest->mag_err)
        return "the brightest and faintest points agree within their errors";
    return NULL;
}

/* Weighted least squares. Returns why there is no line, or NULL. */
static const char *fit_line(segment span, sl_rate *rate)
{
    const char *why = why_no_line(span);
    if (why)
        return why;

    int32_t count = 0;
    float sum_w = 0;
    float sum_wx = 0;
    float sum_wy = 0;
    for (const sl_point *point = span.first; point; point = next(span, point)) {
        count++;
        sum_w += weight(point);
        sum_wx += weight(point) * days_in(span, point);
        sum_wy += weight(point) * point->mag;
    }
    float mean_x = sum_wx / sum_w;
    float mean_y = sum_wy / sum_w;

    float sxx = 0;
    float sxy = 0;
    for (const sl_point *point = span.first; point; point = next(span, point)) {
        float dx = days_in(span, point) - mean_x;
        sxx += weight(point) * dx * dx;
        sxy += weight(point) * dx * (point->mag - mean_y);
    }
    if (!(sxx >= 1e-10f))
        return "the weighted times do not spread";
    float slope = sxy / sxx;
    float intercept = mean_y - slope * mean_x;

    float chi2 = 0;
    for (const sl_point *point = span.first; point; point = next(span, point)) {
        float pull = (point->mag - (slope * days_in(span, point) + intercept)) / point->mag_err;
        chi2 += pull * pull;
    }
    *rate = (sl_rate){
        .present = true,
        .rate = slope,
        .rate_error = sqrtf(1 / sxx),
        .chi2 = chi2,
        .dof = count - 2,
        .red_chi2 = count > 2 ? chi2 / (float)(count - 2) : NAN,
        .nb_data = count,
        .dt = days_in(span, span.last),
    };
    return NULL;
}

/* For each band, its points and the first brightest of them. A band without points has no peak. */
typedef struct {
    segment span;
    const sl_point *peak;
    int32_t count;
} band_points;

static void find_bands(const sl_point *first, const sl_point *end,
                       band_points bands[SL_BOOM_BAND_COUNT])
{
    for (const sl_point *point = first; point != end; point++) {
        band_points *band = &bands[point->band];
        if (band->count++ == 0)
            band->span.first = band->peak = point;
        if (point->mag < band->peak->mag)
            band->peak = point;
        band->span.last = point;
    }
}

void sl_photstats_compute(const sl_photometry *curve, sl_photstats *stats,
                          const char *no_rising[SL_BOOM_BAND_COUNT],
                          const char *no_fading[SL_BOOM_BAND_COUNT])
{
    band_points bands[SL_BOOM_BAND_COUNT] = {0};
    if (curve->count > 0)
        find_bands(curve->points, curve->points + curve->count, bands);

    *stats = (sl_photstats){0};
    for (int band = 0; band < SL_BOOM_BAND_COUNT; band++) {
        const sl_point *peak = bands[band].peak;
        if (!peak)
            continue;
        segment span = bands[band].span;
        sl_band_stats *out = &stats->bands[band];
        out->present = true;
        out->nb_data = bands[band].count;
        out->peak_jd = peak->jd;
        out->peak_mag = peak->mag;
        out->peak_mag_err = peak->mag_err;
        out->dt = days_in(span, span.last);
        no_rising[band] = fit_line((segment){span.first, peak}, &out->rising);
        no_fading[band] = fit_line((segment){peak, span.last}, &out->fading);
    }
}

void sl_photstats_add_window(const sl_photometry *curve, sl_window window, sl_photstats *stats)
{
    if (curve->count == 0)
        return;
    float days = window == SL_WINDOW_RECENT ? 30 : 1;
    const sl_point *end = curve->points + curve->count, *first = end - 1;
    while (first > curve->points && first[-1].jd >= end[-1].jd - days)
        first--;
    band_points bands[SL_BOOM_BAND_COUNT] = {0};
    find_bands(first, end, bands);

    for (int band = 0; band < SL_BOOM_BAND_COUNT; band++) {
        const sl_point *peak = bands[band].peak;
        if (!peak)
            continue;
        sl_window_stats *out =
            window == SL_WINDOW_RECENT ? &stats->bands[band].recent : &stats->bands[band].last_day;
        *out = (sl_window_stats){true, days, bands[band].count, peak->mag, peak->jd};
        fit_line((segment){bands[band].span.first, peak}, &out->rising);
        fit_line((segment){peak, bands[band].span.last}, &out->fading);
    }
}
