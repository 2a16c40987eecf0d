/* What a report keeps of a result file, however long it is. */
#pragma once

#include "results/results.h"

/* The sky's cells have equal areas: even steps in right ascension and in the declination's sine. */
enum { SL_SCORE_BINS = 20, SL_SKY_COLUMNS = 180, SL_SKY_ROWS = 90 };

typedef struct {
    sl_result result;
    double merit; /* 0 to 1: how like a transient it scores; NaN without trained scores */
    /* Filled by sl_pictures_draw, if the alert is found. */
    sl_buffer pictures; /* a JSON object */
} sl_report_candidate;

typedef struct {
    uint64_t alerts, scored, fitted, rocks, stars, likely_transients;
    uint64_t reasons[SL_REASON_COUNT];
    uint64_t histograms[SL_MAX_MODELS][SL_SCORE_BINS];
    uint64_t sky[SL_SKY_ROWS][SL_SKY_COLUMNS];
    double first_jd, last_jd; /* NaN if there is no alert */
    bool untrained;

    sl_report_candidate *candidates; /* best first, one alert of each object */
    size_t candidate_count, capacity;
} sl_digest;

/* Reads every row, and keeps up to `top` candidates. `*digest` is to be freed also on failure. */
starling_status sl_digest_read(sl_results *results, size_t top, sl_digest **digest,
                               starling_error *err);
void sl_digest_free(sl_digest *digest); /* accepts NULL */
