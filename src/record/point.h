/* One measurement of an object, from any survey or table. Each consumer selects what it needs. */
#pragma once

#include "base/buffer.h"

#include <math.h>

enum {
    SL_BOOM_BAND_COUNT = STARLING_BAND_K + 1, /* the bands that BOOM's documents can name */
    SL_BAND_COUNT = STARLING_BAND_O + 1,
    SL_PUBLIC_PROGRAM = 1
};

#define SL_STRONG_SNR 5.0
#define SL_LIMIT_SIGMAS 5.0 /* an upper limit is this many times the noise */

extern const char *const sl_band_names[SL_BAND_COUNT];

/* History files hold the numbers of these three enums. */
typedef enum {
    SL_SURVEY_ZTF,
    SL_SURVEY_RUBIN,
    SL_SURVEY_OTHER,
    SL_SURVEY_DECAM /* only from BOOM's database; never fitted, published or kept */
} sl_survey_id;

typedef enum {
    SL_KIND_DETECTION,
    SL_KIND_FORCED, /* a flux measured whether or not anything was seen */
    SL_KIND_LIMIT
} sl_point_kind;

/* Why a point is not in BOOM's light curves, as far as the point alone shows. */
typedef enum {
    SL_POINT_USABLE,
    SL_POINT_UPPER_LIMIT,    /* a non-detection; `mag` holds the limit */
    SL_POINT_LOW_SNR,        /* forced photometry under S/N 3; it has a flux and no magnitude */
    SL_POINT_BAD_PROCSTATUS, /* forced photometry that the survey's pipeline flagged */
    SL_POINT_NO_MAGNITUDE    /* no magnitude, error or S/N */
} sl_point_state;

typedef struct {
    double jd;
    /* Microjansky, with the sign. A limit has a flux of 0, and its noise as the error. */
    double flux, flux_err;
    float mag, mag_err; /* AB, of the flux's size; NaN if the source gave only a flux */
    /* Of a forced point, as the survey gave them; 0 if not known, as in a history file. */
    float exposure_limit; /* its diffmaglim */
    float given_flux;     /* microjansky; `flux` may have been through a float32 magnitude */
    uint8_t band;         /* starling_band */
    uint8_t survey;       /* sl_survey_id */
    uint8_t kind;         /* sl_point_kind */
    uint8_t state;        /* sl_point_state */
    uint8_t programid;
    bool negative; /* the source marks it as fainter than the template */
    bool weak;     /* it has a magnitude, and is under SL_STRONG_SNR */
} sl_point;

/* A point with no brightness yet. A programid outside 0..255 becomes 0, which is not public. */
sl_point sl_point_new(double jd, starling_band band, int64_t programid, sl_survey_id survey,
                      sl_point_kind kind);

/* Each of these sets the point's state too. */
void sl_point_set_mag(sl_point *point, double mag, double mag_err, bool negative);
void sl_point_set_limit(sl_point *point, double mag);
/* A forced flux under S/N 3, in microjansky. Rounds to the float32 that a history stores. */
void sl_point_set_faint_flux(sl_point *point, double flux, double flux_err);

/* Rows of tables, which are public, of no known survey, and usable at any S/N. A positive flux
 * that is marked `negative` is a size. */
sl_point sl_point_of_mag(double jd, starling_band band, double mag, double mag_err, bool negative);
sl_point sl_point_of_flux(double jd, starling_band band, double flux, double flux_err,
                          bool negative);
sl_point sl_point_of_limit(double jd, starling_band band, double mag);

/* True of sound detections, forced fluxes of any S/N, and limits. */
static inline bool sl_point_is_measured(const sl_point *point)
{
    return point->state <= SL_POINT_LOW_SNR && isfinite(point->jd) && isfinite(point->flux) &&
           isfinite(point->flux_err) && point->flux_err > 0;
}

/* As BOOM's fit takes it, in microjansky. A magnitude has no sign, so its flux counts as positive.
 * A limit's flux is the limit. */
static inline double sl_point_boom_flux(const sl_point *point)
{
    if (point->kind == SL_KIND_LIMIT)
        return SL_LIMIT_SIGMAS * point->flux_err;
    return isnan(point->mag) ? point->flux : fabs(point->flux);
}

/* Owned; all zeros is an empty list. */
typedef struct {
    sl_point *points;
    size_t count, capacity;
} sl_photometry;

bool sl_photometry_add(sl_photometry *photometry, sl_point point); /* false: out of memory */
void sl_photometry_free(sl_photometry *photometry);
