#include "table/photometry/repeats.h"

#include <stdlib.h>

#define SAME_EXPOSURE_DAYS 1e-4 /* under the shortest exposure, and over the rounding of a time */
#define SAME_TIME_DAYS 1e-6
#define DROPPED SL_BAND_COUNT

static int compare_points(const void *a, const void *b)
{
    const sl_point *p = *(sl_point *const *)a, *q = *(sl_point *const *)b;
    if (p->band != q->band)
        return p->band - q->band;
    const double keys[][2] = {{p->jd, q->jd}, {p->flux, q->flux}, {p->flux_err, q->flux_err}};
    for (size_t i = 0; i < SL_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return (p > q) - (p < q);
}

/* Services round a measurement differently in an alert and in later alerts' histories. */
static bool identical(const sl_point *p, const sl_point *q)
{
    return fabs(p->jd - q->jd) < SAME_TIME_DAYS &&
           fabs(p->flux - q->flux) <= 1e-4 * fabs(p->flux) &&
           fabs(p->flux_err - q->flux_err) <= 1e-3 * p->flux_err;
}

static void drop(sl_point *point, bool is_new, sl_repeats *counts)
{
    *(point->kind == SL_KIND_LIMIT ? &counts->limits : &counts->measured[point->band]) += is_new;
    point->band = DROPPED;
}

/* Marks the repeats among `count` points of one band and time. */
static void mark_exposure(sl_point **points, size_t count, const sl_point *first_new,
                          bool one_exposure, sl_repeats *counts)
{
    bool measured[2] = {false, false}; /* before, and in this table */
    for (size_t i = 0, kept = 0; i < count; i++) {
        measured[points[i] >= first_new] |= points[i]->kind != SL_KIND_LIMIT;
        sl_point *later = SL_MAX(points[i], points[kept]);
        bool repeat = i > 0 && later >= first_new && identical(points[kept], points[i]);
        if (!repeat || later != points[i])
            kept = i;
        if (repeat) {
            drop(later, true, counts);
            counts->identical++;
        }
    }
    for (size_t i = 0; i < count && one_exposure; i++) {
        bool is_new = points[i] >= first_new;
        bool replaced = is_new ? measured[0] : measured[1] && points[i]->kind == SL_KIND_LIMIT;
        if (replaced && points[i]->band != DROPPED) {
            drop(points[i], is_new, counts);
            counts->remeasured++;
        }
    }
}

bool sl_drop_repeats(sl_named_curve *curve, size_t first_new, bool same_file, sl_repeats *counts)
{
    sl_point **order = (sl_point **)calloc(curve->count + 1, sizeof *order);
    if (!order)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < curve->count; i++)
        if (isfinite(curve->points[i].jd + curve->points[i].flux + curve->points[i].flux_err))
            order[count++] = &curve->points[i];
    qsort((void *)order, count, sizeof *order, compare_points);
    for (size_t first = 0, end; first < count; first = end) {
        const sl_point *start = order[first];
        for (end = first + 1; end < count && order[end]->band == start->band &&
                              order[end]->jd - start->jd < SAME_EXPOSURE_DAYS;)
            end++;
        bool precise = fabs(remainder(start->jd, 0.01)) > SAME_TIME_DAYS;
        mark_exposure(order + first, end - first, curve->points + first_new, same_file || precise,
                      counts);
    }
    free((void *)order);

    count = 0;
    for (size_t i = 0; i < curve->count; i++)
        if (curve->points[i].band != DROPPED)
            curve->points[count++] = curve->points[i];
    curve->count = count;
    return true;
}
