#include "science/activity.h"
#include "science/median.h"
#include "science/phase_curve.h"

#include <stdlib.h>

enum { FIDS = 4, FEWEST_FOR_SCATTER = 5 };
#define SIGMAS_PER_DEVIATION 1.4826
#define USUAL_G12 0.5

/* An earlier magnitude, as it would be at the alert's distances and phase. */
typedef struct {
    double jd, mag, mag_err;
    int64_t fid;
} moved_point;

typedef struct {
    const sl_asteroid_alert *alert;
    moved_point *points;
    size_t count;
    double *scratch; /* room for the points and the alert */
    double scatter;
} comparison;

static bool is_comparable(const sl_asteroid_alert *alert)
{
    return alert->geometry.present && !alert->interloper && alert->ssdistnr >= 0 &&
           alert->ssdistnr < SL_ACTIVITY_ARCSEC && alert->fid > 0 && alert->fid < FIDS;
}

/* The apparent magnitude less the absolute one. */
static double dimming(const sl_geometry *seen, double g12)
{
    return 5 * log10((double)seen->helio_dist * seen->topo_dist) +
           sl_phase_dimming(seen->phase_angle, g12);
}

static double own_scatter(const comparison *self)
{
    size_t count = 0;
    self->scratch[count++] = self->alert->mag;
    for (size_t i = 0; i < self->count; i++)
        if (self->points[i].fid == self->alert->fid)
            self->scratch[count++] = self->points[i].mag;
    if (count < FEWEST_FOR_SCATTER)
        return 0;
    return SIGMAS_PER_DEVIATION * sl_median_deviation(self->scratch, count);
}

static double sigmas(const comparison *self, const moved_point *point, double colour)
{
    return (point->mag - colour - self->alert->mag) /
           hypot(hypot(self->alert->mag_err, point->mag_err), M_SQRT2 * self->scatter);
}

/* NaN if the window lacks the alert's band, as no colour is known then. */
static float median_sigmas(const comparison *self, double days)
{
    const moved_point *first = self->points, *end = first + self->count;
    while (first < end && first->jd < self->alert->jd - days)
        first++;
    double sum_w[FIDS] = {0}, sum_wm[FIDS] = {0};
    for (const moved_point *point = first; point < end; point++) {
        sum_w[point->fid] += 1 / (point->mag_err * point->mag_err);
        sum_wm[point->fid] += point->mag / (point->mag_err * point->mag_err);
    }
    double own_mean = sum_wm[self->alert->fid] / sum_w[self->alert->fid];
    size_t count = 0;
    for (const moved_point *point = first; point < end; point++) {
        double colour = sum_wm[point->fid] / sum_w[point->fid] - own_mean;
        self->scratch[count] = sigmas(self, point, colour);
        count += isfinite(self->scratch[count]) != 0;
    }
    return (float)sl_median(self->scratch, count);
}

static void compare(comparison *self, sl_asteroid_history history, sl_asteroid_baseline baseline,
                    sl_outburst *out, sl_buffer *points)
{
    const sl_asteroid_alert *alert = self->alert;
    double g12 = isnan(baseline.g12) ? USUAL_G12 : baseline.g12;
    double dimming_now = dimming(&alert->geometry, g12);
    for (size_t i = 0; i < history.count; i++) {
        const sl_asteroid_alert *then = &history.alerts[i];
        double mag = then->mag + dimming_now - dimming(&then->geometry, g12);
        if (is_comparable(then) && isfinite(mag) && then->mag_err > 0)
            self->points[self->count++] = (moved_point){then->jd, mag, then->mag_err, then->fid};
    }
    self->scatter = isnan(baseline.scatter) ? own_scatter(self) : baseline.scatter;

    for (size_t i = 0; i < self->count; i++) {
        sl_outburst_point point = {self->points[i].jd, (float)sigmas(self, &self->points[i], 0)};
        if (self->points[i].fid == alert->fid && isfinite(point.sigma))
            sl_buffer_append(points, &point, sizeof point);
    }
    *out = (sl_outburst){
        .d7 = median_sigmas(self, 7),
        .d14 = median_sigmas(self, 14),
        .d30 = median_sigmas(self, SL_ACTIVITY_DAYS),
        .scatter = (float)self->scatter,
        .baseline =
            (float)((baseline.h + dimming_now - alert->mag) / hypot(alert->mag_err, self->scatter)),
    };
    out->present = isfinite(out->d30) || points->size > 0 || isfinite(out->baseline);
}

bool sl_outburst_compute(const sl_asteroid_alert *alert, sl_asteroid_history history,
                         sl_asteroid_baseline baseline, sl_outburst *outburst, sl_buffer *points)
{
    if (!is_comparable(alert) || !isfinite(alert->mag))
        return true;
    comparison self = {alert, calloc(history.count + 1, sizeof(moved_point)),
                       .scratch = calloc(history.count + 1, sizeof(double))};
    bool has_memory = self.points && self.scratch;
    if (has_memory)
        compare(&self, history, baseline, outburst, points);
    free(self.points);
    free(self.scratch);
    return has_memory && !points->failed;
}
