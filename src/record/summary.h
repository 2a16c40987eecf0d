/* Each band's peak and its state now, from a smooth curve through all the bands. */
#pragma once

#include "record/point.h"

/* NaN stands for a value that the points do not give. */
typedef struct {
    bool present; /* if false, no other member has a meaning */
    double peak_jd;
    float peak_jd_err, peak_mag, peak_mag_err;
    float rate, rate_err; /* mag/day */
} sl_band_summary;

typedef struct {
    bool present;
    float mag, mag_err;
} sl_colour;

enum { SL_U_G, SL_G_R, SL_R_I, SL_I_Z, SL_Z_Y, SL_C_O, SL_COLOURS };

typedef struct {
    bool present;
    double now_jd;
    sl_band_summary bands[SL_BAND_COUNT];
    sl_colour colours[SL_COLOURS];
} sl_summary;
