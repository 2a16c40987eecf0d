/* From ZTF's measurements to an object's points, by the rules of BOOM's ingest.
 * In the readings, NaN stands for a number that is null or absent. */
#pragma once

#include "survey/ztf/candidate.h"

#define SL_FORCED_NO_VALUE (-99999.0f) /* how ZTF marks a forced flux that it could not measure */

/* False for a `fid` that is not 1, 2 or 3, which drops a history point or rejects an alert. */
bool sl_band_from_fid(int64_t fid, starling_band *band);

/* `isdiffpos` is true for "t", "true" and "1" in any case, and false for any other text. */
bool sl_isdiffpos_is_true(sl_bytes text);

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
    float magzpsci, diffmaglim;
    bool procstatus_ok; /* procstatus is exactly "0" */
} sl_forced_reading;

/* False without an uncertainty, a zero point or a known band. */
bool sl_point_from_forced(const sl_forced_reading *reading, sl_point *point);

/* The alert's own detection. Add it after the packet's history, whose copy of it wins. */
sl_point sl_point_from_candidate(const sl_candidate *candidate);
