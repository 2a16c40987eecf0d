/* The truth behind a simulated alert: what is in the sky, and what each visit measured. */
#pragma once

#include "base/random.h"
#include "record/magnitude.h"
#include "record/villar_fit.h"
#include "starling.h"

#define SL_SIM_FIRST_NIGHT_JD 2460750.5 /* 2025 March 16, 0 h UT */
#define SL_SIM_ZERO_POINT 26.2          /* the magnitude of one count */

enum {
    SL_SIM_MAX_ALERTS = 100000000, /* a candid has eight digits for the index */
    SL_SIM_MAX_NIGHT = 3650,
    SL_SIM_HISTORY_DAYS = 30,
    SL_SIM_MAX_VISITS = 2 * (SL_SIM_HISTORY_DAYS + 1),
    SL_SIM_MAX_SOURCES = 32
};

/* One seed is one sky, which can be seen on any night. */
typedef struct {
    uint64_t seed;
    int night; /* days after the first */
} sl_sim_night;

typedef enum {
    SL_SIM_SUPERNOVA,
    SL_SIM_VARIABLE,
    SL_SIM_ASTEROID,
    SL_SIM_ARTEFACT,
    SL_SIM_KINDS
} sl_sim_kind;

/* What an archive notes of each alert. */
typedef struct {
    sl_sim_kind kind;
    int64_t candid;
    double jd;
} sl_sim_label;

/* A star or galaxy of the template. */
typedef struct {
    double x, y; /* arcsec, which are also pixels, from the alert */
    double mag;
    double radius;            /* a galaxy's scale length in arcsec; 0 for a star */
    double flattening, angle; /* minor over major axis; radians */
} sl_sim_source;

typedef struct {
    double jd;
    starling_band band;
    double limit;          /* magnitude at 5 sigma */
    double seeing;         /* FWHM, arcsec */
    double flux, flux_err; /* science minus template, microjansky */
    int64_t candid;
    uint64_t seed; /* of all else that is measured at this visit */
} sl_sim_visit;

typedef struct {
    sl_sim_kind kind;
    char object_id[13]; /* "ZTF99...", a year that no real object has */
    uint64_t seed;      /* of the object's catalogue values */
    double ra, dec;
    double first_detection_jd;

    double villar[SL_VILLAR_BANDS][SL_VILLAR_PARAMETERS]; /* supernovae; phase 0 is at `epoch_jd` */
    double epoch_jd;
    double period, amplitude; /* variables: days, magnitudes */
    double mag;               /* asteroids and artefacts */

    sl_sim_source sources[SL_SIM_MAX_SOURCES]; /* nearest first */
    int source_count;
    sl_sim_visit visits[SL_SIM_MAX_VISITS]; /* in time order; the last is the alert's own */
    int visit_count;
} sl_sim_alert;

/* Depends on `night` and `index` alone. A quarter of the alerts are an object's second tonight. */
void sl_sim_alert_draw(sl_sim_night night, uint64_t index, sl_sim_alert *alert);

static inline const sl_sim_visit *sl_sim_own_visit(const sl_sim_alert *alert)
{
    return &alert->visits[alert->visit_count - 1];
}

static inline bool sl_sim_detected(const sl_sim_visit *visit)
{
    return fabs(visit->flux) >= 5 * visit->flux_err;
}

static inline double sl_sim_counts(double microjansky)
{
    return microjansky * pow(10, 0.4 * (SL_SIM_ZERO_POINT - SL_MICROJANSKY_ZERO_POINT));
}
