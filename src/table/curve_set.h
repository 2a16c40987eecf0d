/* Light curves by object, gathered from any number of tables, and their fits. */
#pragma once

#include "engine/engine.h"
#include "fit/villar/curve.h"

typedef struct {
    char object_id[SL_NAME_SIZE];
    sl_point *points; /* in any order */
    size_t count, capacity;
    bool written; /* an earlier run's output holds its fit */
} sl_named_curve;

/* Owned; all zeros is an empty set. */
typedef struct {
    sl_named_curve **curves; /* in the order of their first rows */
    size_t count, capacity;
    void *by_name; /* owns the curves, so some may be dropped from the list */
} sl_curve_set;

sl_named_curve *sl_curve_set_find(const sl_curve_set *set, const char *object_id); /* or NULL */

/* The object's curve, which is added if it is new; NULL if memory runs out. An id is cut to fit. */
sl_named_curve *sl_curve_set_get(sl_curve_set *set, const char *object_id);
bool sl_named_curve_add(sl_named_curve *curve, sl_point point); /* false: out of memory */
void sl_curve_set_free(sl_curve_set *set);

/* How many curves to fit at a time: enough to keep every worker busy, yet a stop is soon seen. */
size_t sl_curve_set_chunk(const sl_engine_info *engine);

/* Fills `count` results for the curves from `first` on. */
starling_status sl_curve_set_fit(const sl_curve_set *set, size_t first, size_t count,
                                 sl_engine *engine, sl_result *results, starling_error *err);
