/* What only BOOM's database can say of an alert. A float or double that has no value is NaN. */
#pragma once

#include "base/buffer.h"

/* A solar-system object as Palomar sees it. */
typedef struct {
    bool present;
    float helio_dist, topo_dist;     /* au */
    float phase_angle, true_anomaly; /* degrees */
    double perihelion_time;          /* JD */
} sl_geometry;

/* By how many sigma an asteroid is brighter than it was. */
typedef struct {
    bool present;
    float d7, d14, d30;
    float scatter; /* mag */
    float baseline;
} sl_outburst;

typedef struct {
    double jd;
    float sigma;
} sl_outburst_point;

typedef struct {
    bool present;
    int32_t nights, extended_nights;
    float seeratio, classtar;
} sl_morphology;

/* All zeros says nothing. */
typedef struct {
    sl_geometry geometry;
    sl_outburst outburst;
    sl_morphology morphology;
    bool host_sought, hosted;
    /* From the Legacy Surveys' sources near a Rubin alert; not known off their footprint. */
    bool stars_known, star, near_brightstar, near_galaxy;
} sl_stored_facts;
