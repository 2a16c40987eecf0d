#include "fit/villar/curve.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "record/magnitude.h"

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
    const sl_flux_point *a = left, *b = right;
    if (a->band != b->band)
        return a->band == STARLING_BAND_R ? -1 : 1;
    if (a->jd != b->jd)
        return a->jd < b->jd ? -1 : 1;
    if (a->flux != b->flux)
        return a->flux > b->flux ? -1 : 1;
    return (a->flux_err > b->flux_err) - (a->flux_err < b->flux_err);
}

static double time_of_brightest(const sl_flux_point *points, size_t count)
{
    size_t brightest = 0;
    for (size_t i = 1; i < count; i++)
        if (points[i].flux >= points[brightest].flux)
            brightest = i;
    return points[brightest].jd;
}

static sl_flux_point weighted_mean(const sl_flux_point *run, size_t count)
{
    double unit = run[0].flux_err; /* weights are relative to the largest, so none overflows */
    for (size_t i = 1; i < count; i++)
        unit = fmin(unit, run[i].flux_err);

    sl_flux_point mean = {.band = run[0].band};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double ratio = unit / run[i].flux_err, weight = ratio * ratio;
        total += weight;
        mean.jd += weight * run[i].jd;
        mean.flux += weight * run[i].flux;
        mean.negative |= run[i].negative;
    }
    mean.jd /= total;
    mean.flux /= total;
    mean.flux_err = unit / sqrt(total);
    return mean;
}

/* Writes one band's merged points, with the phase in `jd`, to `merged`, which may overlap `points`
 * from below. Returns their number. */
static size_t merge_band(sl_flux_point *points, size_t count, double reference_jd,
                         sl_flux_point *merged)
{
    for (size_t i = 0; i < count; i++)
        points[i].jd -= reference_jd;

    size_t kept = 0;
    for (size_t start = 0, stop; start < count; start = stop) {
        stop = start + 1;
        while (stop < count && points[stop].jd - points[start].jd < MERGE_DAYS)
            stop++;
        sl_flux_point mean = weighted_mean(points + start, stop - start);
        if (mean.jd >= SL_VILLAR_FIRST_PHASE && mean.jd <= SL_VILLAR_LAST_PHASE)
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

/* 0 if the fluxes cannot be scaled by it. */
static double find_peak(const sl_flux_point *points, size_t count, sl_reasons *reasons)
{
    double peak = points[0].flux, lowest = peak;
    for (size_t i = 1; i < count; i++) {
        peak = fmax(peak, points[i].flux);
        lowest = fmin(lowest, points[i].flux);
    }
    if (peak > 0 && isfinite(peak) && lowest / peak >= -MAX_DEPTH)
        return peak;
    sl_reasons_add(reasons, SL_REASON_FIT_FAILED,
                   "there is no positive peak to fit: fluxes run from %g to %g microjansky", lowest,
                   peak);
    return 0;
}

static bool prepare_points(sl_flux_point *points, size_t count, sl_villar_curve *curve,
                           sl_reasons *reasons)
{
    size_t all_r = 0;
    for (size_t i = 0; i < count; i++)
        all_r += points[i].band == STARLING_BAND_R;
    if (!has_enough(all_r, count - all_r, "", reasons))
        return true;

    qsort(points, count, sizeof *points, compare_points);
    double reference_jd = time_of_brightest(points, all_r);
    size_t n_r = merge_band(points, all_r, reference_jd, points);
    size_t n_g = merge_band(points + all_r, count - all_r, reference_jd, points + n_r);
    if (!has_enough(n_r, n_g, ", once merged, from 50 days before the r peak to 100 after",
                    reasons))
        return true;

    double peak = find_peak(points, n_r + n_g, reasons);
    if (peak == 0)
        return true;
    if (!sl_reserve(&curve->points, &curve->capacity, n_r + n_g, sizeof *curve->points))
        return false;
    for (size_t i = 0; i < n_r + n_g; i++) {
        curve->points[i] = (sl_villar_point){(float)points[i].jd, (float)(points[i].flux / peak),
                                             (float)fmin(points[i].flux_err / peak, MAX_ERROR)};
        curve->negative_flux |= points[i].negative;
    }
    curve->counts[SL_VILLAR_R] = (int32_t)n_r;
    curve->counts[SL_VILLAR_G] = (int32_t)n_g;
    curve->peak_flux = peak;
    curve->reference_jd = reference_jd;
    return true;
}

bool sl_villar_prepare(const sl_photometry *measured, starling_objective objective,
                       sl_villar_curve *curve, sl_reasons *reasons)
{
    (void)objective;
    *curve = (sl_villar_curve){.points = curve->points, .capacity = curve->capacity};
    sl_flux_point *points = malloc((measured->count + 1) * sizeof *points);
    if (!points)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < measured->count; i++)
        if (is_fitted(&measured->points[i]))
            points[count++] = sl_point_as_flux(&measured->points[i]);
    bool prepared = prepare_points(points, count, curve, reasons);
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
