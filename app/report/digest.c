#include "report/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LIKELY 0.5 /* a score above this says yes */

/* ACAI's belief in a transient: hosted, nuclear or, if it stays in place, without a host. */
static float acai_transient(const sl_result *result)
{
    float score = fmaxf(result->scores[SL_MODEL_ACAI_H], result->scores[SL_MODEL_ACAI_N]);
    return result->properties.stationary ? fmaxf(score, result->scores[SL_MODEL_ACAI_O]) : score;
}

static double merit(const sl_result *result)
{
    double acai = acai_transient(result), btsbot = result->scores[SL_MODEL_BTSBOT];
    if (result->untrained)
        return NAN;
    return isnan(acai) || isnan(btsbot) ? fmax(acai, btsbot) : (acai + btsbot) / 2;
}

static bool is_known_otherwise(const sl_result *result)
{
    return result->properties.rock || result->properties.star;
}

/* Larger first, and NaN last. */
static int descending(double a, double b)
{
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a < b) - (a > b);
}

/* Without scores, what looks real, fits well and is bright comes first. */
static int compare_ranks(const void *left, const void *right)
{
    const sl_report_candidate *first = left, *second = right;
    const sl_result *a = &first->result, *b = &second->result;
    const double keys[][2] = {
        {!is_known_otherwise(a), !is_known_otherwise(b)},
        {first->merit, second->merit},
        {a->drb > LIKELY, b->drb > LIKELY},
        {a->fit.present && !a->fit.poor_fit, b->fit.present && !b->fit.poor_fit},
        {-a->mag, -b->mag},
    };
    for (size_t i = 0; i < SL_COUNT(keys); i++) {
        int order = descending(keys[i][0], keys[i][1]);
        if (order)
            return order;
    }
    return (a->candid < b->candid) - (a->candid > b->candid);
}

static int compare_ids(const sl_result *a, const sl_result *b)
{
    if (!*a->object_id && !*b->object_id)
        return (a->candid < b->candid) - (a->candid > b->candid);
    return strcmp(a->object_id, b->object_id);
}

static int compare_objects(const void *left, const void *right)
{
    const sl_report_candidate *first = left, *second = right;
    int order = compare_ids(&first->result, &second->result);
    return order ? order : compare_ranks(left, right);
}

/* Leaves the best alert of each of the best `top` objects. */
static void thin(sl_digest *digest, size_t top)
{
    sl_report_candidate *candidates = digest->candidates;
    if (digest->candidate_count == 0)
        return;
    qsort(candidates, digest->candidate_count, sizeof *candidates, compare_objects);
    size_t kept = 1;
    for (size_t i = 1; i < digest->candidate_count; i++)
        if (compare_ids(&candidates[i].result, &candidates[kept - 1].result) != 0)
            candidates[kept++] = candidates[i];
    qsort(candidates, kept, sizeof *candidates, compare_ranks);
    digest->candidate_count = SL_MIN(kept, top);
}

static int bin(double fraction, int bins) { return (int)fmin(fmax(fraction * bins, 0), bins - 1); }

static void count(sl_digest *digest, const sl_result *result, int model_count)
{
    bool scored = model_count > 0;
    for (int model = 0; model < model_count; model++) {
        if (isnan(result->scores[model]))
            scored = false;
        else
            digest->histograms[model][bin(result->scores[model], SL_SCORE_BINS)]++;
    }
    digest->alerts++;
    digest->scored += scored;
    digest->fitted += result->fit.present;
    digest->rocks += result->properties.rock;
    digest->stars += result->properties.star;
    digest->likely_transients += !is_known_otherwise(result) && merit(result) > LIKELY;
    digest->untrained |= result->untrained;
    for (int reason = 0; reason < SL_REASON_COUNT; reason++)
        digest->reasons[reason] += result->reasons.kinds >> reason & 1;
    digest->first_jd = fmin(digest->first_jd, result->jd);
    digest->last_jd = fmax(digest->last_jd, result->jd);
    if (isfinite(result->ra) && fabs(result->dec) <= 90)
        digest->sky[bin((1 + sin(result->dec * M_PI / 180)) / 2, SL_SKY_ROWS)]
                   [bin(result->ra / 360 - floor(result->ra / 360), SL_SKY_COLUMNS)]++;
}

starling_status sl_digest_read(sl_results *results, size_t top, sl_digest **digest,
                               starling_error *err)
{
    sl_digest *self = *digest = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->first_jd = self->last_jd = NAN;
    bool full = false; /* the first `top` are in order, so the last of them is the one to beat */
    for (;;) {
        sl_report_candidate next = {0};
        bool found;
        SL_TRY(sl_results_next(results, &next.result, &found, err));
        if (!found)
            break;
        count(self, &next.result, sl_results_about(results)->schema->model_count);
        next.merit = merit(&next.result);
        if (full && compare_ranks(&next, &self->candidates[top - 1]) > 0)
            continue;
        if (!sl_reserve((void *)&self->candidates, &self->capacity, self->candidate_count + 1,
                        sizeof next))
            return sl_out_of_memory(err);
        self->candidates[self->candidate_count++] = next;
        if (self->candidate_count == 2 * top) {
            thin(self, top);
            full = self->candidate_count == top;
        }
    }
    thin(self, top);
    return STARLING_OK;
}

void sl_digest_free(sl_digest *digest)
{
    if (!digest)
        return;
    for (size_t i = 0; i < digest->candidate_count; i++)
        sl_buffer_free(&digest->candidates[i].pictures);
    free(digest->candidates);
    free(digest);
}
