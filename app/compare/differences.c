#include "compare/differences.h"

#include "base/order.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

sl_comparison *sl_comparison_new(const sl_comparison_options *options)
{
    sl_comparison *comparison =
        calloc(1, sizeof *comparison + (size_t)options->a->count * sizeof comparison->fields[0]);
    if (!comparison)
        return NULL;
    comparison->options = *options;
    for (int i = 1; i < options->a->count; i++) { /* the first field is the key */
        const sl_field *a = &options->a->fields[i];
        const sl_field *b = a->flat[0] ? sl_schema_column(options->b, a->flat)
                                       : sl_schema_find(options->b, a->path);
        if (b && a->type != SL_FIELD_GROUP && !a->absent && !b->absent && !a->is_added &&
            !b->is_added)
            comparison->fields[comparison->count++] = (sl_field_differences){.a = a, .b = b};
    }
    return comparison;
}

void sl_comparison_free(sl_comparison *comparison)
{
    for (int i = 0; comparison && i < comparison->count; i++) {
        free(comparison->fields[i].differences);
        free(comparison->fields[i].pairs);
        free(comparison->fields[i].crossings);
    }
    free(comparison);
}

static bool add_scores(sl_field_differences *field, const sl_result *row, sl_score_pair pair,
                       double threshold)
{
    if (!sl_reserve((void *)&field->pairs, &field->pair_capacity, field->both + 1, sizeof pair))
        return false;
    field->pairs[field->both] = pair;
    if ((pair.a >= threshold) == (pair.b >= threshold))
        return true;
    if (!sl_reserve((void *)&field->crossings, &field->crossing_capacity, field->crossing_count + 1,
                    sizeof(sl_crossing)))
        return false;
    sl_crossing *crossing = &field->crossings[field->crossing_count++];
    *crossing = (sl_crossing){.candid = row->candid, .a = pair.a, .b = pair.b};
    memcpy(crossing->object_id, row->object_id, SL_NAME_SIZE);
    return true;
}

static bool add_difference(sl_field_differences *field, const sl_result *row, sl_row_kind kind,
                           double difference)
{
    if (!sl_reserve((void *)&field->differences, &field->difference_capacity, field->differing + 1,
                    sizeof(float)))
        return false;
    field->differences[field->differing++] = (float)difference;
    if (difference > field->largest) {
        field->largest = difference;
        if (kind == SL_ROWS_FITS)
            memcpy(field->largest_at, row->object_id, SL_NAME_SIZE);
        else
            snprintf(field->largest_at, SL_NAME_SIZE, "%" PRId64, row->candid);
    }
    return true;
}

static bool add_values(const sl_comparison_options *options, sl_field_differences *field,
                       const sl_result *row, sl_value a, sl_value b)
{
    if (a.null || b.null) {
        field->only_a += !a.null;
        field->only_b += !b.null;
        return true;
    }
    if (field->a->is_score &&
        !add_scores(field, row, (sl_score_pair){(float)a.number, (float)b.number},
                    options->threshold))
        return false;
    field->both++;
    if (!sl_field_is_measured(field->a)) {
        field->differing +=
            sl_field_is_integer(field->a) ? a.integer != b.integer : strcmp(a.text, b.text) != 0;
        return true;
    }
    double difference =
        sl_field_is_number(field->a) ? a.number - b.number : (double)(a.integer - b.integer);
    return difference == 0 || add_difference(field, row, options->a->kind, fabs(difference));
}

bool sl_comparison_add(sl_comparison *comparison, const sl_result *a, const sl_result *b)
{
    comparison->rows++;
    for (int i = 0; i < comparison->count; i++) {
        sl_field_differences *field = &comparison->fields[i];
        if (!add_values(&comparison->options, field, a, sl_field_get(field->a, a),
                        sl_field_get(field->b, b)))
            return false;
    }
    return true;
}

double sl_largest_difference(const sl_field_differences *field)
{
    return field->both && sl_field_is_measured(field->a) ? field->largest : NAN;
}

double sl_median_difference(sl_field_differences *field)
{
    if (field->both == 0 || !sl_field_is_measured(field->a))
        return NAN;
    size_t equal = field->both - field->differing;
    size_t low = (field->both - 1) / 2, high = field->both / 2;
    if (high < equal)
        return 0;
    qsort(field->differences, field->differing, sizeof(float), sl_order_floats);
    double below = low < equal ? 0 : field->differences[low - equal];
    return fmin((below + field->differences[high - equal]) / 2, field->largest);
}

/* Replaces each pair's first member by its rank less the mean rank, then swaps the members. A
 * float holds such half-integers exactly for up to 16 million pairs. */
static void rank_and_swap(sl_score_pair *pairs, size_t count)
{
    qsort(pairs, count, sizeof *pairs, sl_order_floats);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pairs[end].a == pairs[first].a)
            end++;
        float rank = (float)(((double)(first + end) - (double)count) / 2);
        for (size_t i = first; i < end; i++)
            pairs[i] = (sl_score_pair){pairs[i].b, rank};
    }
}

double sl_rank_correlation(sl_field_differences *field)
{
    size_t count = field->both;
    sl_score_pair *ranks = field->a->is_score && count ? calloc(count, sizeof *ranks) : NULL;
    if (!ranks)
        return NAN;
    memcpy(ranks, field->pairs, count * sizeof *ranks);
    rank_and_swap(ranks, count);
    rank_and_swap(ranks, count);
    double aa = 0, ab = 0, bb = 0;
    for (size_t i = 0; i < count; i++) {
        aa += (double)ranks[i].a * ranks[i].a;
        ab += (double)ranks[i].a * ranks[i].b;
        bb += (double)ranks[i].b * ranks[i].b;
    }
    free(ranks);
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : NAN;
}
