/* What a comparison keeps of each field, and the statistics that it gives. */
#pragma once

#include "compare/comparison.h"

/* An alert whose two scores lie on either side of the threshold. */
typedef struct {
    int64_t candid;
    char object_id[SL_NAME_SIZE];
    float a, b;
} sl_crossing;

typedef struct {
    float a, b;
} sl_score_pair;

typedef struct {
    const sl_field *a, *b;
    size_t both;           /* pairs with two values */
    size_t only_a, only_b; /* pairs with one */
    size_t differing;      /* of `both` */
    double largest;
    char largest_at[SL_NAME_SIZE]; /* a candid, or the object of a fit */
    float *differences;            /* the `differing` absolute differences, if it is measured */
    sl_score_pair *pairs;          /* `both` of them, if it is a score */
    sl_crossing *crossings;
    size_t crossing_count;
    size_t difference_capacity, pair_capacity, crossing_capacity;
} sl_field_differences;

struct sl_comparison {
    sl_comparison_options options;
    size_t rows;
    int count;
    sl_field_differences fields[];
};

/* Whether the size of a difference has a meaning. */
static inline bool sl_field_is_measured(const sl_field *field)
{
    return sl_field_is_number(field) || field->type == SL_FIELD_INT32;
}

/* Each is NaN where it has no value, and may reorder what the field keeps. */
double sl_largest_difference(const sl_field_differences *field);
double sl_median_difference(sl_field_differences *field);
double sl_rank_correlation(sl_field_differences *field); /* Spearman's; ties share their ranks */
