#include "record/photometry.h"

#include <stdlib.h>
#include <string.h>

bool sl_band_from_name(const char *name, starling_band *band)
{
    for (int i = 0; i < SL_BOOM_BAND_COUNT; i++)
        if (strcmp(name, sl_band_names[i]) == 0) {
            *band = (starling_band)i;
            return true;
        }
    return false;
}

static bool precedes(const sl_point *a, const sl_point *b)
{
    if (a->jd != b->jd)
        return a->jd < b->jd;
    return a->survey != b->survey ? a->survey < b->survey : a->kind < b->kind;
}

/* Where the ordered stretch that begins at `start` ends. */
static size_t run_end(const sl_point *points, size_t start, size_t count)
{
    size_t end = SL_MIN(start + 1, count);
    while (end < count && !precedes(&points[end], &points[end - 1]))
        end++;
    return end;
}

/* Merges neighbouring ordered stretches in pairs. Returns how many pairs there were. */
static size_t merge_runs(const sl_point *from, sl_point *to, size_t count)
{
    size_t pairs = 0;
    for (size_t start = 0; start < count; pairs++) {
        size_t middle = run_end(from, start, count);
        size_t end = run_end(from, middle, count);
        size_t left = start;
        size_t right = middle;
        while (left < middle && right < end)
            to[start++] = precedes(&from[right], &from[left]) ? from[right++] : from[left++];
        while (left < middle)
            to[start++] = from[left++];
        while (right < end)
            to[start++] = from[right++];
    }
    return pairs;
}

/* qsort is not stable. Histories are also a few ordered arrays end to end, which a natural merge
 * sort finishes in a pass or two. The list's spare capacity is its working space, which a long list
 * gives back. */
bool sl_photometry_sort(sl_photometry *photometry)
{
    size_t count = photometry->count;
    if (run_end(photometry->points, 0, count) == count)
        return true;
    if (!sl_reserve((void *)&photometry->points, &photometry->capacity, 2 * count,
                    sizeof(sl_point)))
        return false;

    sl_point *from = photometry->points;
    sl_point *to = from + count;
    while (merge_runs(from, to, count) > 1) {
        sl_point *spare = from;
        from = to;
        to = spare;
    }
    if (to != photometry->points)
        memcpy(photometry->points, to, count * sizeof *to);
    enum { LONG_LIST = 1 << 16 };
    sl_point *smaller = count > LONG_LIST ? realloc(photometry->points, count * sizeof *to) : NULL;
    if (smaller)
        *photometry = (sl_photometry){.points = smaller, .count = count, .capacity = count};
    return true;
}

/* Ties are broken too, so that no sum depends on the order of a table's rows. */
static int compare_points(const void *left, const void *right)
{
    const sl_point *a = left, *b = right;
    const double keys[][2] = {
        {a->jd, b->jd},     {a->band, b->band},         {a->kind, b->kind},
        {a->flux, b->flux}, {a->flux_err, b->flux_err}, {a->negative, b->negative}};
    for (size_t i = 0; i < SL_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

bool sl_photometry_measured(const sl_point *points, size_t count, sl_photometry *measured)
{
    measured->count = 0;
    for (size_t i = 0; i < count; i++)
        if (sl_point_is_measured(&points[i]) && !sl_photometry_add(measured, points[i]))
            return false;
    if (measured->count > 1)
        qsort(measured->points, measured->count, sizeof(sl_point), compare_points);
    return true;
}

/* A packet's copy of a forced point knows more than a history's, which in format 1 lacks even a
 * faint one's flux. */
static bool fills_in(const sl_point *later, const sl_point *first)
{
    if (first->kind != SL_KIND_FORCED || first->state != later->state)
        return false;
    if (first->state == SL_POINT_LOW_SNR && isnan(first->flux))
        return true;
    return first->given_flux == 0 && first->flux == later->flux &&
           first->flux_err == later->flux_err;
}

bool sl_photometry_merge(sl_photometry *photometry)
{
    size_t kept = 0;
    for (size_t i = 0; i < photometry->count; i++)
        if (isfinite(photometry->points[i].jd))
            photometry->points[kept++] = photometry->points[i];
    photometry->count = kept;
    if (!sl_photometry_sort(photometry))
        return false;

    sl_point *points = photometry->points;
    kept = 0;
    for (size_t i = 0; i < photometry->count; i++) {
        if (kept == 0 || precedes(&points[kept - 1], &points[i]))
            points[kept++] = points[i];
        else if (fills_in(&points[i], &points[kept - 1]))
            points[kept - 1] = points[i];
    }
    photometry->count = kept;
    return true;
}

void sl_alert_forget_later_points(sl_alert *alert)
{
    sl_photometry *known = &alert->photometry;
    double jd = alert->candidate.values[SL_CANDIDATE_jd];
    while (known->count > 0 && known->points[known->count - 1].jd > jd)
        known->count--;
}
