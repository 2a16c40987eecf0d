/* From ZTF's measurements to an object's points, by the rules of BOOM's ingest.
 * In the readings, NaN stands for a number that is null or absent. */
#pragma once

#include "record/alert.h"

enum { SL_PUBLIC_PROGRAM = 1 };

#define SL_FORCED_MIN_SNR 3.0f
#define SL_FORCED_NO_VALUE (-99999.0f) /* how ZTF marks a forced flux that it could not measure */

/* False for a `fid` that is not 1, 2 or 3, which drops a history point or rejects an alert. */
bool sl_band_from_fid(int64_t fid, starling_band *band);

/* False unless `name` is one of sl_band_names. */
bool sl_band_from_name(const char *name, starling_band *band);

/* `isdiffpos` is true for "t", "true" and "1" in any case, and false for any other text. */
bool sl_isdiffpos_is_true(sl_bytes text);

/* A point with no magnitude yet. A programid that is not in 0..255 becomes 0, which is not public.
 */
sl_point sl_point_new(double jd, starling_band band, int64_t programid, sl_origin origin);

/* An element of a packet's `prv_candidates`. */
typedef struct {
    double jd;
    int64_t fid, programid;
    float magpsf, sigmapsf, diffmaglim;
    bool has_isdiffpos, isdiffpos;
} sl_history_reading;

/* A detection or a non-detection. False if it is neither, or its band is unknown. */
bool sl_point_from_history(const sl_history_reading *reading, sl_point *point);

/* An element of a packet's `fp_hists`. */
typedef struct {
    double jd;
    int64_t fid, programid;
    float flux, flux_err; /* forcediffimflux and forcediffimfluxunc, in counts */
    float magzpsci;
    bool procstatus_ok; /* procstatus is exactly "0" */
} sl_forced_reading;

/* False without an uncertainty, a zero point or a known band. */
bool sl_point_from_forced(const sl_forced_reading *reading, sl_point *point);

/* The alert's own detection. Add it after the packet's history, whose copy of it wins. */
sl_point sl_point_from_candidate(const sl_candidate *candidate);

/* Sorts by time, then origin, and keeps the order of equals. Times must not be NaN.
 * False if memory runs out. */
bool sl_photometry_sort(sl_photometry *photometry);

/* Drops times that are not finite, sorts, and keeps the first point of each time and origin. So
 * that stored points win, append a later packet's after them. False if memory runs out. */
bool sl_photometry_merge(sl_photometry *photometry);

/* Drops the points after the alert's own time, from photometry that is sorted. */
void sl_alert_forget_later_points(sl_alert *alert);
