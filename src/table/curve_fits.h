/* Fits the curves of a set, for the command and the library alike. */
#pragma once

#include "engine/engine.h"
#include "table/curve_set.h"

typedef struct {
    /* Takes the results of the next `count` curves. A failure ends the fitting. */
    starling_status (*take)(void *context, sl_named_curve *const *curves, const sl_result *results,
                            size_t count, starling_error *err);
    bool (*stopped)(void *context); /* asked before each chunk */
    void *context;
} sl_fit_taker;

/* Works in chunks that keep every worker busy, yet let a stop be seen soon: STARLING_CANCELLED. */
starling_status sl_fit_curves(const sl_curve_set *set, sl_engine *engine, const sl_fit_taker *taker,
                              starling_error *err);
