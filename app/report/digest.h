/* What a report keeps of a run's results, however many they are. */
#pragma once

#include "record/fields.h"
#include "report/shortlist.h"

/* The sky's cells have equal areas: even steps in right ascension and in the declination's sine. */
enum { SL_SCORE_BINS = 20, SL_SKY_COLUMNS = 180, SL_SKY_ROWS = 90 };

typedef struct {
    const sl_schema *schema; /* borrowed */
    uint64_t alerts, scored, fitted, rocks, stars, likely_transients;
    uint64_t reasons[SL_REASON_COUNT];
    uint64_t histograms[SL_MAX_MODELS][SL_SCORE_BINS];
    uint64_t sky[SL_SKY_ROWS][SL_SKY_COLUMNS];
    double first_jd, last_jd; /* NaN if there is no alert */
    bool untrained;
    sl_shortlist *shortlist;
} sl_digest;

sl_digest *sl_digest_new(const sl_schema *schema, size_t top); /* NULL if memory runs out */
void sl_digest_free(sl_digest *digest);                        /* accepts NULL */

/* `alert` may be NULL. False if memory runs out. */
bool sl_digest_add(sl_digest *digest, const sl_result *result, const sl_alert *alert);
