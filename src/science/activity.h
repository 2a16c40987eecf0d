/* Whether an asteroid has brightened or grown a coma, from its alerts of the last 30 days. */
#pragma once

#include "record/alert.h"

#define SL_ACTIVITY_DAYS 30.0
#define SL_ACTIVITY_ARCSEC 20.0 /* an alert farther from the ephemeris is not of the asteroid */

/* A fixed source that lies near the asteroid's track, and is far brighter than it should be. */
static inline bool sl_is_interloper(double ssdistnr, double ssmagnr, double magpsf, double ndethist,
                                    double distnr)
{
    return ssdistnr >= 2 && ssmagnr >= 0 && magpsf < ssmagnr - 2 &&
           (ndethist > 1 || (distnr >= 0 && distnr < 1.5));
}

/* One alert that names the asteroid. A number that is not known is NaN. */
typedef struct {
    double jd, ra, dec;
    double mag, mag_err;
    int64_t fid;
    double ssdistnr, seeratio, classtar, exptime; /* as in ZTF's candidate */
    bool interloper;
    sl_geometry geometry;
} sl_asteroid_alert;

/* Those before an alert, and within SL_ACTIVITY_DAYS of it, in time order. */
typedef struct {
    const sl_asteroid_alert *alerts;
    size_t count;
} sl_asteroid_history;

/* A fit of the asteroid's long-term brightness in one band; NaN if there is none. */
typedef struct {
    double h, g12, scatter;
} sl_asteroid_baseline;

/* Both are false if memory runs out. `points` gains an sl_outburst_point for each earlier alert in
 * the same band. */
bool sl_outburst_compute(const sl_asteroid_alert *alert, sl_asteroid_history history,
                         sl_asteroid_baseline baseline, sl_outburst *outburst, sl_buffer *points);
bool sl_morphology_compute(const sl_asteroid_alert *alert, sl_asteroid_history history,
                           sl_morphology *morphology);
