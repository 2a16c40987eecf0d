/* A simulated night as a tar archive, made on several threads. */
#pragma once

#include "base/error.h"
#include "record/alert.h"
#include "simulate/sky.h"

typedef struct {
    const char *path;
    bool gzip;
    sl_survey_id survey;
    sl_sim_night night;
    uint64_t alerts;
    int threads;             /* the archive's bytes do not depend on it */
    bool (*cancelled)(void); /* asked from any thread; may be NULL */
} sl_night_options;

/* Adds to `kinds` the alerts of each kind. Replaces only an archive that it wrote itself. */
starling_status sl_night_write(const sl_night_options *options, uint64_t kinds[SL_SIM_KINDS],
                               starling_error *err);
