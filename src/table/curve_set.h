/* Light curves by object, gathered from any number of tables. */
#pragma once

#include "record/point.h"
#include "record/result.h"

typedef struct {
    char object_id[SL_NAME_SIZE];
    sl_point *points; /* in any order */
    size_t count, capacity;
    size_t last_table; /* the number of the latest table that had rows of it, or 0 */
    bool written;      /* an earlier run's output holds its fit */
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
