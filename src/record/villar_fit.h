/* A two-band fit of the supernova model of Villar et al. 2019, ApJ 884, 83. */
#pragma once

#include "base/base.h"

enum { SL_VILLAR_R, SL_VILLAR_G, SL_VILLAR_BANDS };

enum {
    SL_VILLAR_A,           /* microjansky */
    SL_VILLAR_BETA,        /* per day */
    SL_VILLAR_GAMMA,       /* days */
    SL_VILLAR_T_0,         /* days from reference_jd */
    SL_VILLAR_TAU_RISE,    /* days */
    SL_VILLAR_TAU_FALL,    /* days */
    SL_VILLAR_EXTRA_SIGMA, /* microjansky */
    SL_VILLAR_PARAMETERS
};

/* Errors are 1 sigma. */
typedef struct {
    double values[SL_VILLAR_PARAMETERS], errors[SL_VILLAR_PARAMETERS];
    double peak_jd, peak_jd_err;
    double peak_mag, peak_mag_err;                                 /* AB */
    double a_mag, a_mag_err, extra_sigma_mag, extra_sigma_mag_err; /* as later BOOM stores them */
    int32_t n_points; /* after merging and the cut in phase */
} sl_villar_band;

typedef struct {
    bool present; /* if false, no other member has a meaning */
    sl_villar_band bands[SL_VILLAR_BANDS];
    double reduced_chi2, chi2_per_dof, cost;
    float freedom_used; /* by the model: fewer than its 12 parameters, which have priors */
    int32_t n_rejected;
    double peak_flux;     /* microjansky */
    double brightest_mag; /* the same, AB */
    double reference_jd;
    double g_minus_r, g_minus_r_err; /* at the r peak */
    bool on_bound, negative_flux, before_peak, poor_fit, peak_not_seen, breaks_limits;
} sl_villar_fit;

/* One band's points, then the other's: see sl_villar_curve. */
typedef struct {
    float phase;       /* days from reference_jd */
    float flux, error; /* in units of peak_flux */
} sl_villar_point;

/* A light curve as it is fitted. Owns its points; all zeros is a curve with nothing to fit. */
typedef struct {
    sl_villar_point *points; /* r in time order, then g; then their limits, each in its `flux` */
    size_t capacity;
    int32_t counts[SL_VILLAR_BANDS]; /* both 0 if it cannot be fitted */
    int32_t limit_counts[SL_VILLAR_BANDS], rejected;
    double peak_flux, reference_jd;
    bool negative_flux;
} sl_villar_curve;
