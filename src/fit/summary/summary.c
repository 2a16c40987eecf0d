/* The process is laid around the brightest night: it bends quickly there, and less far from it. */
#include "fit/summary/summary.h"

#include "fit/summary/flux_process.h"
#include "record/magnitude.h"

#include <string.h>

/* Days. Only nights near the brightest, or near now, are used. */
static const double BEFORE_PEAK = 100, AFTER_PEAK = 200, BEFORE_NOW = 60;
static const double RECENT = 20; /* a band needs such a night for its rate and colours */
/* The process's length is LENGTH * hypot(QUICK, days from QUICKEST_AT), and grows no more after
 * STIFF days. */
static const double QUICKEST_AT = -15, QUICK = 20, STIFF = 100, LENGTH = 1.5;
static const double AMPLITUDE = 0.8; /* the prior's, over the largest flux */
static const double FLOOR = 0.02;    /* of a flux, added to its error in quadrature */
static const double PEAK_DROP = 0.2; /* of the peak's error: the fall that marks its time's error */
static const double LEAST_SNR =
    3; /* of a night that sets the scale, and of a value that is given */
static const double MAGS_PER_E = 2.5 / M_LN10;

enum { GRID = 48 };

typedef struct {
    double origin_jd, unit;   /* the brightest night's time; microjansky */
    double first_jd, last_jd; /* of the nights around it */
    double now_jd;
    double latest_jd[SL_BAND_COUNT]; /* of each band's nights that are no limits; or 0 */
    bool near_peak[SL_BAND_COUNT];   /* the band has a detection there */
    double inflation; /* of variances, where the points are rougher than the process */
    sl_flux_process process;
} smoothing;

static double x_of(const smoothing *self, double jd)
{
    double days = jd - self->origin_jd - QUICKEST_AT, near = fmax(-STIFF, fmin(days, STIFF));
    double u = asinh(near / QUICK) + (days - near) / hypot(STIFF, QUICK);
    return sqrt(3) * u / LENGTH;
}

/* Nights far from the peak are moved to where they are as good as independent of it, and exp() is
 * still finite. */
static sl_process_time time_of(const smoothing *self, double jd)
{
    double excess = fmax(self->now_jd - BEFORE_NOW - self->origin_jd - 10 * AFTER_PEAK, 0);
    return sl_process_time_of(x_of(self, jd > self->origin_jd + 2 * AFTER_PEAK ? jd - excess : jd));
}

static bool is_sound(const sl_night *night)
{
    return night->trust != SL_OUTLIER && sl_process_has_band(night->band);
}

static bool is_near_peak(const smoothing *self, const sl_night *night)
{
    return night->jd >= self->origin_jd - BEFORE_PEAK && night->jd <= self->origin_jd + AFTER_PEAK;
}

static bool is_used(const smoothing *self, const sl_night *night)
{
    return is_sound(night) && (is_near_peak(self, night) || night->jd >= self->now_jd - BEFORE_NOW);
}

/* False if no night is bright enough. */
static bool survey_nights(smoothing *self, const sl_nights *all)
{
    const sl_night *end = all->nights + all->count;
    double brightest = 0;
    for (const sl_night *night = all->nights; night < end; night++) {
        double sure = night->flux - LEAST_SNR * night->flux_err;
        if (is_sound(night) && sure > brightest) {
            brightest = sure;
            self->origin_jd = night->jd;
        }
        self->now_jd = fmax(self->now_jd, night->jd);
    }
    self->first_jd = self->last_jd = self->origin_jd;
    for (const sl_night *night = all->nights; brightest > 0 && night < end; night++) {
        if (!is_used(self, night) || night->is_limit)
            continue;
        self->unit = fmax(self->unit, AMPLITUDE * (fabs(night->flux) - night->flux_err));
        self->latest_jd[night->band] = night->jd;
        if (is_near_peak(self, night)) {
            self->near_peak[night->band] |= night->flux > LEAST_SNR * night->flux_err;
            self->first_jd = fmin(self->first_jd, night->jd);
            self->last_jd = fmax(self->last_jd, night->jd);
        }
    }
    return brightest > 0;
}

/* A limit says only that the flux is somewhere under it. */
static double variance_of(const smoothing *self, const sl_night *night)
{
    double error = (night->is_limit ? SL_LIMIT_SIGMAS / 2 : 1) * night->flux_err / self->unit;
    double least = FLOOR * night->flux / self->unit;
    return fmin(error * error + least * least + 1e-8, 1e12);
}

/* Makes a point of each band's nights within `width` in x of the first of them. False if there are
 * too many. */
static bool merge(smoothing *self, const sl_nights *all, double width)
{
    struct run {
        double start, weight, x, flux;
        starling_band band;
    } runs[SL_PROCESS_POINTS], *open[SL_BAND_COUNT] = {0};
    int count = 0;
    for (const sl_night *night = all->nights; night < all->nights + all->count; night++) {
        if (!is_used(self, night))
            continue;
        double x = time_of(self, night->jd).x, weight = 1 / variance_of(self, night);
        if (!open[night->band] || x - open[night->band]->start > width) {
            if (count == SL_PROCESS_POINTS)
                return false;
            *(open[night->band] = &runs[count++]) = (struct run){x, .band = night->band};
        }
        open[night->band]->weight += weight;
        open[night->band]->x += weight * x;
        open[night->band]->flux += weight * night->flux / self->unit;
    }
    self->process.count = count;
    for (int i = 0; i < count; i++)
        self->process.points[i] =
            (sl_process_point){sl_process_time_of(runs[i].x / runs[i].weight),
                               runs[i].flux / runs[i].weight, 1 / runs[i].weight, runs[i].band};
    return true;
}

static double error_of(const smoothing *self, double variance)
{
    return sqrt(self->inflation * fmax(variance, 0));
}

/* False unless the flux there is clearly positive. */
static bool read_flux(const smoothing *self, double jd, starling_band band, sl_process_reading *at,
                      double *error)
{
    sl_process_read(&self->process, time_of(self, jd), band, at);
    *error = error_of(self, sl_process_covariance(&self->process, at, at));
    return at->flux > LEAST_SNR * *error;
}

/* The first flux's magnitude less the second's. */
static sl_colour difference(const smoothing *self, const sl_process_reading *a,
                            const sl_process_reading *b)
{
    const sl_flux_process *process = &self->process;
    double variance = sl_process_covariance(process, a, a) / (a->flux * a->flux) +
                      sl_process_covariance(process, b, b) / (b->flux * b->flux) -
                      2 * sl_process_covariance(process, a, b) / (a->flux * b->flux);
    return (sl_colour){true, (float)(MAGS_PER_E * log(b->flux / a->flux)),
                       (float)(MAGS_PER_E * error_of(self, variance))};
}

typedef struct {
    double jd[GRID], fluxes[GRID][SL_BAND_COUNT];
} grid;

static void fill_grid(const smoothing *self, grid *curve)
{
    double centre = self->origin_jd + QUICKEST_AT;
    double from = asinh((self->first_jd - centre) / QUICK),
           to = asinh((self->last_jd - centre) / QUICK);
    double power = exp(from), step = exp((to - from) / (GRID - 1)); /* spares each point a sinh */
    for (int i = 0; i < GRID; i++) {
        double u = from + (to - from) * i / (GRID - 1), days = QUICK * (power - 1 / power) / 2;
        power *= step;
        curve->jd[i] = centre + days;
        sl_process_time time = fabs(days) < STIFF ? sl_process_time_of(sqrt(3) * u / LENGTH)
                                                  : time_of(self, curve->jd[i]);
        sl_process_means(&self->process, time, curve->fluxes[i]);
    }
}

/* The time at which the curve, followed from `top` one way, falls to `level` or ends. */
static double crossing(const grid *curve, starling_band band, int top, int step, double level)
{
    int i = top;
    for (; i + step >= 0 && i + step < GRID; i += step) {
        double here = curve->fluxes[i][band], next = curve->fluxes[i + step][band];
        if (next < level)
            return curve->jd[i] +
                   (curve->jd[i + step] - curve->jd[i]) * (here - level) / (here - next);
    }
    return curve->jd[i];
}

static void find_peak(const smoothing *self, const grid *curve, starling_band band,
                      sl_band_summary *summary)
{
    int top = 0;
    for (int i = 1; i < GRID; i++)
        top = curve->fluxes[i][band] > curve->fluxes[top][band] ? i : top;
    double jd = curve->jd[top], height = curve->fluxes[top][band];
    if (top > 0 && top < GRID - 1) { /* the vertex of a parabola */
        double left = height - curve->fluxes[top - 1][band],
               right = height - curve->fluxes[top + 1][band];
        jd += (curve->jd[top + 1] - curve->jd[top - 1]) / 4 * (left - right) / (left + right);
    }
    sl_process_reading peak;
    double error;
    if (!read_flux(self, jd, band, &peak, &error))
        return;
    double level = height - error * PEAK_DROP;
    summary->present = true;
    summary->peak_jd = jd;
    summary->peak_jd_err =
        (float)(crossing(curve, band, top, 1, level) - crossing(curve, band, top, -1, level)) / 2;
    summary->peak_mag = (float)sl_mag_from_flux(peak.flux * self->unit);
    summary->peak_mag_err = (float)(MAGS_PER_E * error / peak.flux);
}

static void read_the_present(const smoothing *self, sl_summary *summary)
{
    static const starling_band pairs[SL_COLOURS][2] = {
        [SL_U_G] = {STARLING_BAND_U, STARLING_BAND_G},
        [SL_G_R] = {STARLING_BAND_G, STARLING_BAND_R},
        [SL_R_I] = {STARLING_BAND_R, STARLING_BAND_I},
        [SL_I_Z] = {STARLING_BAND_I, STARLING_BAND_Z},
        [SL_Z_Y] = {STARLING_BAND_Z, STARLING_BAND_Y},
        [SL_C_O] = {STARLING_BAND_C, STARLING_BAND_O}};
    sl_process_reading now[SL_BAND_COUNT], yesterday;
    bool known[SL_BAND_COUNT];
    double error;
    for (starling_band band = 0; (int)band < SL_BAND_COUNT; band++) {
        known[band] = self->latest_jd[band] >= self->now_jd - RECENT &&
                      read_flux(self, self->now_jd, band, &now[band], &error);
        if (!known[band] || !read_flux(self, self->now_jd - 1, band, &yesterday, &error))
            continue;
        sl_colour change = difference(self, &now[band], &yesterday);
        summary->bands[band].present = true;
        summary->bands[band].rate = change.mag;
        summary->bands[band].rate_err = change.mag_err;
    }
    for (int i = 0; i < SL_COLOURS; i++)
        if (known[pairs[i][0]] && known[pairs[i][1]])
            summary->colours[i] = difference(self, &now[pairs[i][0]], &now[pairs[i][1]]);
}

void sl_summarise(const sl_nights *nights, sl_summary *summary)
{
    smoothing self;
    memset(&self, 0, offsetof(smoothing, process));
    *summary = (sl_summary){0};
    if (!survey_nights(&self, nights))
        return;
    for (double width = 0.02; !merge(&self, nights, width);)
        width *= 1.6;
    sl_process_solve(&self.process);
    self.inflation = fmax(self.process.roughness, 1);

    grid curve;
    fill_grid(&self, &curve);
    for (starling_band band = 0; (int)band < SL_BAND_COUNT; band++) {
        summary->bands[band] = (sl_band_summary){false, NAN, NAN, NAN, NAN, NAN, NAN};
        if (self.near_peak[band])
            find_peak(&self, &curve, band, &summary->bands[band]);
    }
    read_the_present(&self, summary);
    summary->present = true;
    summary->now_jd = self.now_jd;
}
