/* What people cut on when they scan a night for targets. A float or double with no value is NaN. */
#pragma once

#include "record/point.h"

typedef struct {
    bool present;
    double jd;
    float mag;
    starling_band band;
} sl_last_limit;

typedef struct {
    bool present;
    int32_t value;
} sl_packet_count;

typedef struct {
    double first_detection_jd;
    float age; /* days */
    sl_last_limit last_limit;
    float g_minus_r, g_minus_r_err;
    double g_minus_r_jd;
    float gal_lat; /* degrees */
    bool isdiffpos;
    sl_packet_count ndethist;
    float sgscore1, distpsnr1;
} sl_scan;

/* Before a survey has put in what its candidate says, which may be a first detection too. */
#define SL_UNKNOWN_SCAN {.first_detection_jd = NAN, .sgscore1 = NAN, .distpsnr1 = NAN}
