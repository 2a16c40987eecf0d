/* An object's points as a list: sorted, merged and cut. */
#pragma once

#include "record/alert.h"

#define SL_FORCED_MIN_SNR 3.0f

/* False unless `name` is the name of one of BOOM's bands. */
bool sl_band_from_name(const char *name, starling_band *band);

/* Sorts by time, survey and kind, and keeps the order of equals. Times must not be NaN.
 * False if memory runs out. */
bool sl_photometry_sort(sl_photometry *photometry);

/* Replaces `measured` with those of `points` that have a flux or a limit, sorted. False if memory
 * runs out. */
bool sl_photometry_measured(const sl_point *points, size_t count, sl_photometry *measured);

/* Drops times that are not finite, sorts, and keeps the first of each time, survey and kind. So
 * that stored points win, append a later packet's after them. False if memory runs out. */
bool sl_photometry_merge(sl_photometry *photometry);

/* Drops the points after the alert's own time, from photometry that is sorted. */
void sl_alert_forget_later_points(sl_alert *alert);
