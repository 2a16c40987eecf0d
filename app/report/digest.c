#include "report/digest.h"

#include <math.h>
#include <stdlib.h>

sl_digest *sl_digest_new(const sl_schema *schema, size_t top)
{
    sl_digest *digest = calloc(1, sizeof *digest);
    if (!digest || !(digest->shortlist = sl_shortlist_new(schema, top))) {
        free(digest);
        return NULL;
    }
    digest->schema = schema;
    digest->first_jd = digest->last_jd = NAN;
    return digest;
}

void sl_digest_free(sl_digest *digest)
{
    if (digest)
        sl_shortlist_free(digest->shortlist);
    free(digest);
}

static int bin(double fraction, int bins)
{
    return fraction > 0 ? (int)SL_MIN(fraction * bins, bins - 1) : 0;
}

bool sl_digest_add(sl_digest *digest, const sl_result *result, const sl_alert *alert)
{
    bool scored = digest->schema->model_count > 0;
    for (int model = 0; model < digest->schema->model_count; model++) {
        if (isnan(result->scores[model]))
            scored = false;
        else
            digest->histograms[model][bin(result->scores[model], SL_SCORE_BINS)]++;
    }
    sl_rank rank = sl_rank_of(result);
    digest->alerts++;
    digest->scored += scored;
    digest->fitted += result->fit.present;
    digest->rocks += result->properties.rock;
    digest->stars += result->properties.star;
    digest->likely_transients += scored && rank.tier == SL_TIER_LIKELY;
    digest->untrained |= result->untrained;
    for (int reason = 0; reason < SL_REASON_COUNT; reason++)
        digest->reasons[reason] += result->reasons.kinds >> reason & 1;
    digest->first_jd = fmin(digest->first_jd, result->jd);
    digest->last_jd = fmax(digest->last_jd, result->jd);
    if (isfinite(result->ra) && fabs(result->dec) <= 90)
        digest->sky[bin((1 + sin(result->dec * M_PI / 180)) / 2, SL_SKY_ROWS)]
                   [bin(result->ra / 360 - floor(result->ra / 360), SL_SKY_COLUMNS)]++;
    return sl_shortlist_offer(digest->shortlist, &rank, result, alert);
}
