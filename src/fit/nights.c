#include "fit/nights.h"

#include "science/median.h"

#include <stdlib.h>

static const double NIGHT_DAYS = 0.5;
static const double SIGMAS = 4;      /* of its own error, by which an outlier must stand out */
static const double ROUGHNESSES = 4; /* of the curve's usual step, likewise */
static const double SLACK = 1.5;     /* the ratio by which a sound flux may pass its neighbours' */
static const double FADE_DAYS = 15;  /* for a further factor of e, as fast supernovae fade */
static const double MOST_FADE = 6;   /* across a gap, however long */

/* Reorders `values`, of which there is at least one. Of two middle ones, gives the lower. */
static double median(double *values, size_t count)
{
    return sl_value_of_rank(values, count, (count - 1) / 2);
}

typedef struct {
    const sl_point *points;
    size_t count;
    sl_nights *out;
    size_t *members; /* the points of the night at hand */
    double *scratch;
    int32_t last[SL_BAND_COUNT]; /* each band's latest night that is no limit */
} builder;

enum { UNSEEN = -2, REFUTED = -1 };

static void add_night(builder *self, const size_t *members, size_t count)
{
    const sl_point *first = &self->points[members[0]];
    double unit = first->flux_err; /* weights are relative to the largest, so none overflows */
    for (size_t i = 1; i < count; i++)
        unit = SL_MIN(unit, self->points[members[i]].flux_err);

    int32_t index = (int32_t)self->out->count++;
    double total = 0, days = 0, flux = 0;
    for (size_t i = 0; i < count; i++) {
        const sl_point *point = &self->points[members[i]];
        double ratio = unit / point->flux_err, weight = ratio * ratio;
        total += weight;
        days += weight * (point->jd - first->jd);
        flux += weight * point->flux;
        self->out->night_of[members[i]] = index;
    }
    bool is_limit = first->kind == SL_KIND_LIMIT; /* two limits are no deeper than the deeper */
    int32_t before = self->last[first->band];
    self->out->nights[index] = (sl_night){.jd = first->jd + days / total,
                                          .flux = flux / total,
                                          .flux_err = is_limit ? unit : unit / sqrt(total),
                                          .before = before,
                                          .band = first->band,
                                          .is_limit = is_limit};
    if (!is_limit)
        self->last[first->band] = index;
}

/* Some limits are false, so no night is judged by one. */
static void link_forwards(sl_nights *all)
{
    int32_t next[SL_BAND_COUNT];
    for (int band = 0; band < SL_BAND_COUNT; band++)
        next[band] = -1;
    for (int32_t i = (int32_t)all->count - 1; i >= 0; i--) {
        sl_night *night = &all->nights[i];
        night->after = next[night->band];
        if (!night->is_limit)
            next[night->band] = i;
    }
}

static bool disagree(double flux, double other, double error)
{
    return fabs(flux - other) > SIGMAS * error + (SLACK - 1) * SL_MIN(fabs(flux), fabs(other));
}

/* Keeps the members that agree with their median, and returns how many do. */
static size_t keep_majority(builder *self, size_t count)
{
    size_t *members = self->members, kept = 0;
    for (size_t i = 0; i < count; i++)
        self->scratch[i] = self->points[members[i]].flux_err;
    double usual_error = median(self->scratch, count);
    for (size_t i = 0; i < count; i++)
        self->scratch[i] = self->points[members[i]].flux;
    double middle = median(self->scratch, count);
    for (size_t i = 0; i < count; i++) {
        const sl_point *point = &self->points[members[i]];
        if (!disagree(point->flux, middle, point->flux_err + usual_error))
            members[kept++] = members[i];
    }
    return kept;
}

/* Makes the night that begins with point `first`. Its limits count only if it has nothing else. */
static void gather_night(builder *self, size_t first)
{
    const sl_point *points = self->points;
    size_t *members = self->members, count = 0;
    bool limits = true;
    for (size_t i = first; i < self->count && points[i].jd - points[first].jd < NIGHT_DAYS; i++) {
        if (points[i].band != points[first].band)
            continue;
        self->out->night_of[i] = REFUTED;
        bool is_limit = points[i].kind == SL_KIND_LIMIT;
        if (limits && !is_limit) {
            limits = false;
            count = 0;
        }
        if (is_limit == limits)
            members[count++] = i;
    }
    const sl_point *a = &points[members[0]], *b = &points[members[count - 1]];
    if (count == 2 && disagree(a->flux, b->flux, a->flux_err + b->flux_err)) {
        add_night(self, members, 1); /* other nights will decide between them */
        add_night(self, members + 1, 1);
    } else {
        add_night(self, members, count > 2 ? keep_majority(self, count) : count);
    }
}

static double most(const sl_night *night) { return night->flux + 1.5 * night->flux_err; }
static double least(const sl_night *night) { return night->flux - 1.5 * night->flux_err; }

/* A supernova's rise slows down, so the line through earlier nights bounds what follows `before`.
 * One that has not been seen yet may do anything. */
static double ceiling_from_before(const sl_night *nights, const sl_night *before, double jd)
{
    enum { MOST_STEPS = 8 };
    if (before->before < 0 || before->flux < SIGMAS * before->flux_err)
        return INFINITY;
    const sl_night *base = &nights[before->before];
    double ahead = jd - before->jd;
    for (int i = 0; i < MOST_STEPS && base->before >= 0 && before->jd - base->jd < ahead / 2; i++)
        base = &nights[base->before];
    double slope = (most(before) - least(base)) / fmax(before->jd - base->jd, NIGHT_DAYS);
    return most(before) + fmax(slope, 0) * ahead;
}

/* It fades no faster than FADE_DAYS, and not at all before it rises. */
static double ceiling_from_after(const sl_night *nights, const sl_night *after, double jd)
{
    enum { MOST_STEPS = 3 };
    const sl_night *later = after;
    for (int i = 0; i < MOST_STEPS && later->after >= 0; i++) {
        later = &nights[later->after];
        if (least(later) > most(after))
            return most(after);
    }
    return most(after) * fmin(exp((after->jd - jd) / FADE_DAYS), MOST_FADE);
}

static double loosened(double flux, double ratio) { return flux > 0 ? flux * ratio : flux / ratio; }

/* How far `night` lies beyond both its neighbours, if a supernova could not; else 0. */
static double excess(const sl_night *nights, const sl_night *night)
{
    bool first = night->before < 0, last = night->after < 0;
    if (first && last)
        return 0;
    const sl_night *before = &nights[first ? night->after : night->before];
    const sl_night *after = &nights[last ? night->before : night->after];
    double margin = (night->is_limit ? SL_LIMIT_SIGMAS : SIGMAS) * night->flux_err;

    double bottom = SL_MIN(least(before), least(after));
    if (bottom > 0 && (first || (last && night->jd - before->jd > FADE_DAYS)))
        bottom = 0; /* it may rise from nothing, and fade to it */
    if (night->flux + margin < loosened(bottom, last ? 1 / MOST_FADE : 1 / SLACK))
        return night->flux - SL_MIN(before->flux, after->flux);

    double ceiling = SL_MAX(most(before), most(after));
    if (night->is_limit || night->flux - margin <= loosened(ceiling, SLACK))
        return 0;
    ceiling = fmax(ceiling, fmin(first ? INFINITY : ceiling_from_before(nights, before, night->jd),
                                 last ? INFINITY : ceiling_from_after(nights, after, night->jd)));
    return night->flux - margin > loosened(ceiling, SLACK)
               ? night->flux - SL_MAX(before->flux, after->flux)
               : 0;
}

/* The usual step from one night to the next, which is large for a variable star. */
static double roughness(const sl_nights *all, double *scratch)
{
    size_t count = 0;
    for (const sl_night *night = all->nights; night < all->nights + all->count; night++)
        if (night->before >= 0 && !night->is_limit)
            scratch[count++] = fabs(night->flux - all->nights[night->before].flux);
    return count ? median(scratch, count) : 0;
}

static void mark_outliers(sl_nights *all, double *scratch)
{
    double step = -1;
    for (sl_night *night = all->nights; night < all->nights + all->count; night++) {
        double beyond = excess(all->nights, night);
        if (beyond == 0)
            continue;
        step = step < 0 ? roughness(all, scratch) : step;
        if (!night->is_limit && fabs(beyond) < ROUGHNESSES * step)
            continue;
        night->trust = night->after < 0 && beyond > 0 ? SL_UNCONFIRMED : SL_OUTLIER;
    }
}

/* An end of a band has one neighbour, and must not be condemned by an outlier. */
static void acquit_ends(sl_nights *all)
{
    for (sl_night *night = all->nights; night < all->nights + all->count; night++) {
        if (night->trust == SL_TRUSTED || (night->before >= 0 && night->after >= 0))
            continue;
        const sl_night *only = &all->nights[SL_MAX(night->before, night->after)];
        if (only->trust == SL_OUTLIER)
            night->trust = SL_TRUSTED;
    }
}

bool sl_nights_build(sl_nights *nights, const sl_photometry *measured)
{
    size_t count = measured->count, room = count + 1;
    *nights = (sl_nights){.nights = malloc(room * sizeof *nights->nights),
                          .night_of = malloc(room * sizeof *nights->night_of)};
    builder self = {measured->points, count, nights, malloc(room * sizeof *self.members),
                    malloc(room * sizeof *self.scratch)};
    bool allocated = nights->nights && nights->night_of && self.members && self.scratch;
    if (allocated) {
        for (int band = 0; band < SL_BAND_COUNT; band++)
            self.last[band] = -1;
        for (size_t i = 0; i < count; i++)
            nights->night_of[i] = UNSEEN;
        for (size_t i = 0; i < count; i++)
            if (nights->night_of[i] == UNSEEN)
                gather_night(&self, i);
        link_forwards(nights);
        mark_outliers(nights, self.scratch);
        acquit_ends(nights);
    }
    free(self.members);
    free(self.scratch);
    return allocated;
}

void sl_nights_free(sl_nights *nights)
{
    free(nights->nights);
    free(nights->night_of);
    *nights = (sl_nights){0};
}
