#include "fit/villar/curve.h"

#include "fit/villar/trust.h"
#include "record/photometry.h"

#include <stdlib.h>

enum { MIN_BAND_POINTS = 3 };

static const double MERGE_DAYS = 0.04;
/* In units of the peak. These keep the float32 sums of the search finite. A point whose error is
 * lowered to the limit still has no weight. */
static const double MAX_ERROR = 1e4, MAX_DEPTH = 1e6;

static bool is_fitted(const sl_point *point)
{
    return point->state == SL_POINT_USABLE &&
           (point->band == STARLING_BAND_R || point->band == STARLING_BAND_G);
}

/* r before g, then by time. Ties are broken too, so that sums never depend on the input's order. */
static int compare_points(const void *left, const void *right)
{
    const sl_villar_sample *a = left, *b = right;
    if (a->band != b->band)
        return a->band == STARLING_BAND_R ? -1 : 1;
    if (a->jd != b->jd)
        return a->jd < b->jd ? -1 : 1;
    if (a->flux != b->flux)
        return a->flux > b->flux ? -1 : 1;
    return (a->flux_err > b->flux_err) - (a->flux_err < b->flux_err);
}

/* What phases and fluxes are measured from: under BOOM's objective, the last of the brightest. */
static const sl_villar_sample *choose_brightest(const sl_villar_sample *points, size_t count,
                                                bool careful)
{
    if (careful)
        return sl_villar_brightest_trusted(points, count);
    const sl_villar_sample *brightest = points;
    for (size_t i = 1; i < count; i++)
        if (points[i].flux >= brightest->flux)
            brightest = &points[i];
    return brightest;
}

static bool in_window(double phase)
{
    return phase >= SL_VILLAR_FIRST_PHASE && phase <= SL_VILLAR_LAST_PHASE;
}

static sl_villar_sample weighted_mean(const sl_villar_sample *run, size_t count)
{
    double unit = run[0].flux_err; /* weights are relative to the largest, so none overflows */
    for (size_t i = 1; i < count; i++)
        unit = fmin(unit, run[i].flux_err);

    sl_villar_sample mean = {.band = run[0].band};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double ratio = unit / run[i].flux_err, weight = ratio * ratio;
        total += weight;
        mean.jd += weight * run[i].jd;
        mean.flux += weight * run[i].flux;
        mean.negative |= run[i].negative;
        mean.confirmed |= run[i].confirmed;
    }
    mean.jd /= total;
    mean.flux /= total;
    mean.flux_err = unit / sqrt(total);
    return mean;
}

/* Writes one band's merged points, with the phase in `jd`, to `merged`, which may overlap `points`
 * from below. Returns their number. */
static size_t merge_band(sl_villar_sample *points, size_t count, double reference_jd,
                         sl_villar_sample *merged)
{
    for (size_t i = 0; i < count; i++)
        points[i].jd -= reference_jd;

    size_t kept = 0;
    for (size_t start = 0, stop; start < count; start = stop) {
        stop = start + 1;
        while (stop < count && points[stop].jd - points[start].jd < MERGE_DAYS)
            stop++;
        sl_villar_sample mean = weighted_mean(points + start, stop - start);
        if (in_window(mean.jd))
            merged[kept++] = mean;
    }
    return kept;
}

static bool has_enough(size_t n_r, size_t n_g, const char *where, sl_reasons *reasons)
{
    if (n_r >= MIN_BAND_POINTS && n_g >= MIN_BAND_POINTS)
        return true;
    sl_reasons_add(reasons, SL_REASON_TOO_FEW_POINTS,
                   "the fit needs %d points in each of g and r, and has %zu in g and %zu in r%s",
                   MIN_BAND_POINTS, n_g, n_r, where);
    return false;
}

static bool can_scale(const sl_villar_sample *points, size_t count, double peak,
                      sl_reasons *reasons)
{
    double lowest = peak;
    for (size_t i = 0; i < count; i++)
        lowest = fmin(lowest, points[i].flux);
    if (peak > 0 && isfinite(peak) && lowest / peak >= -MAX_DEPTH)
        return true;
    sl_reasons_add(reasons, SL_REASON_FIT_FAILED,
                   "there is no positive peak to fit: fluxes run from %g to %g microjansky", lowest,
                   peak);
    return false;
}

typedef struct {
    const sl_photometry *measured;
    const sl_nights *nights;
    bool careful; /* leaves out the points that deserve no trust */
    sl_villar_curve *curve;
    sl_reasons *reasons;
} preparation;

static bool is_rejected(const preparation *self, size_t index)
{
    return self->careful && (sl_trust_in_point(self->nights, index) != SL_TRUSTED ||
                             sl_villar_is_negative(&self->measured->points[index]));
}

/* Gives 0, and a reason, if they are too few or only noise. */
static size_t select_points(const preparation *self, sl_villar_sample *points, size_t *in_r)
{
    size_t count = 0, all = 0, all_in_r = 0;
    *in_r = 0;
    for (size_t i = 0; i < self->measured->count; i++) {
        const sl_point *point = &self->measured->points[i];
        if (!is_fitted(point))
            continue;
        all++;
        all_in_r += point->band == STARLING_BAND_R;
        if (is_rejected(self, i))
            continue;
        *in_r += point->band == STARLING_BAND_R;
        points[count++] = (sl_villar_sample){
            point->jd,       sl_point_boom_flux(point),
            point->flux_err, point->band,
            point->negative, self->careful && sl_villar_is_confirmed(self->nights, i)};
    }
    if (!has_enough(all_in_r, all - all_in_r, "", self->reasons))
        return 0;
    if (self->careful && !sl_villar_has_detection(points, count)) {
        sl_reasons_add(
            self->reasons, SL_REASON_NO_DETECTION,
            "no stretch of the %zu points in g and r is surely brighter than the template", all);
        return 0;
    }
    return has_enough(*in_r, count - *in_r, " that are neither outliers nor negative",
                      self->reasons)
               ? count
               : 0;
}

/* Drops those that are far above the peak, and so were not trusted with it. Returns how many stay.
 */
static size_t drop_above(sl_villar_sample *points, size_t count, double peak, size_t *in_r)
{
    const double most_ratio = 2;
    size_t kept = 0;
    *in_r = 0;
    for (size_t i = 0; i < count; i++)
        if (peak <= 0 || points[i].flux <= most_ratio * peak) {
            *in_r += points[i].band == STARLING_BAND_R;
            points[kept++] = points[i];
        }
    return kept;
}

static void count_rejected(const preparation *self)
{
    sl_villar_curve *curve = self->curve;
    for (size_t i = 0; i < self->measured->count; i++) {
        const sl_point *point = &self->measured->points[i];
        if (is_fitted(point) && in_window(point->jd - curve->reference_jd) &&
            is_rejected(self, i)) {
            curve->rejected++;
            curve->negative_flux |= sl_villar_is_negative(point);
        }
    }
}

/* Writes the nights of one band on which nothing was seen, and returns their number. */
static int32_t add_limits(const preparation *self, starling_band band, sl_villar_point *limits)
{
    const sl_nights *nights = self->nights;
    int32_t count = 0;
    for (const sl_night *night = nights->nights; night < nights->nights + nights->count; night++) {
        double phase = night->jd - self->curve->reference_jd;
        double limit = SL_LIMIT_SIGMAS * night->flux_err;
        if (night->band == band && night->trust == SL_TRUSTED && in_window(phase) &&
            fabs(night->flux) < SL_FORCED_MIN_SNR * night->flux_err)
            limits[count++] = (sl_villar_point){
                (float)phase, (float)fmin(limit / self->curve->peak_flux, MAX_ERROR)};
    }
    return count;
}

static bool store_points(const preparation *self, const sl_villar_sample *points, size_t count,
                         size_t in_r)
{
    sl_villar_curve *curve = self->curve;
    if (!sl_reserve(&curve->points, &curve->capacity, count + self->nights->count,
                    sizeof *curve->points))
        return false;
    double peak = curve->peak_flux;
    for (size_t i = 0; i < count; i++) {
        curve->points[i] = (sl_villar_point){(float)points[i].jd, (float)(points[i].flux / peak),
                                             (float)fmin(points[i].flux_err / peak, MAX_ERROR)};
        curve->negative_flux |= points[i].negative && !self->careful;
    }
    curve->counts[SL_VILLAR_R] = (int32_t)in_r;
    curve->counts[SL_VILLAR_G] = (int32_t)(count - in_r);
    int32_t *limits = curve->limit_counts;
    limits[SL_VILLAR_R] = add_limits(self, STARLING_BAND_R, curve->points + count);
    limits[SL_VILLAR_G] =
        add_limits(self, STARLING_BAND_G, curve->points + count + limits[SL_VILLAR_R]);
    count_rejected(self);
    return true;
}

static bool prepare_points(const preparation *self, sl_villar_sample *points)
{
    static const char in_window_text[] =
        ", once merged, from 50 days before the r peak to 100 after";
    size_t all_r, count = select_points(self, points, &all_r);
    if (count == 0)
        return true;

    qsort(points, count, sizeof *points, compare_points);
    double reference_jd = choose_brightest(points, all_r, self->careful)->jd;
    size_t n_r = merge_band(points, all_r, reference_jd, points);
    size_t merged = n_r + merge_band(points + all_r, count - all_r, reference_jd, points + n_r);
    double peak = merged ? choose_brightest(points, merged, self->careful)->flux : 0;
    count = drop_above(points, merged, peak, &n_r);
    if (!has_enough(n_r, count - n_r, in_window_text, self->reasons) ||
        !can_scale(points, count, peak, self->reasons))
        return true;

    self->curve->peak_flux = peak;
    self->curve->reference_jd = reference_jd;
    self->curve->rejected = (int32_t)(merged - count);
    return store_points(self, points, count, n_r);
}

bool sl_villar_prepare(const sl_photometry *measured, const sl_nights *nights,
                       starling_objective objective, sl_villar_curve *curve, sl_reasons *reasons)
{
    *curve = (sl_villar_curve){.points = curve->points, .capacity = curve->capacity};
    preparation self = {measured, nights, objective != STARLING_OBJECTIVE_BOOM, curve, reasons};
    sl_villar_sample *points = malloc((measured->count + 1) * sizeof *points);
    bool prepared = points && prepare_points(&self, points);
    free(points);
    return prepared;
}

void sl_villar_curve_free(sl_villar_curve *curve)
{
    free(curve->points);
    *curve = (sl_villar_curve){0};
}

double sl_villar_flux(const double values[SL_VILLAR_PARAMETERS], double phase)
{
    double rise = values[SL_VILLAR_TAU_RISE], gamma = values[SL_VILLAR_GAMMA];
    double t = fmax(phase - values[SL_VILLAR_T_0], -50 * rise);
    return values[SL_VILLAR_A] * (1 - values[SL_VILLAR_BETA] * fmin(t, gamma)) *
           exp(-fmax(t - gamma, 0) / values[SL_VILLAR_TAU_FALL]) / (1 + exp(-t / rise));
}
