/* The order of a report's objects. The page's footer and docs/report.md describe it. */
#pragma once

#include "record/result.h"

typedef enum { SL_TIER_KNOWN, SL_TIER_UNLIKELY, SL_TIER_LIKELY } sl_tier;

typedef struct {
    sl_tier tier;                   /* known: an asteroid or a star */
    float transient, young, bright; /* each from 0 to 1 */
    float merit;                    /* their product */
    float mag;
    int64_t candid;
} sl_rank;

sl_rank sl_rank_of(const sl_result *result);

/* Whether `a` is listed before `b`. */
static inline bool sl_rank_precedes(const sl_rank *a, const sl_rank *b)
{
    if (a->tier != b->tier)
        return a->tier > b->tier;
    if (a->merit != b->merit)
        return a->merit > b->merit;
    return a->mag != b->mag ? a->mag < b->mag : a->candid < b->candid;
}
