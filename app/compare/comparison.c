/* A comparison in words and in JSON. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "compare/differences.h"

static const char *name_of(const sl_field_differences *field)
{
    return field->a->flat[0] ? field->a->flat : field->a->path;
}

static bool differs(const sl_field_differences *field)
{
    return field->differing || field->only_a || field->only_b;
}

static size_t count_rising(const sl_field_differences *field)
{
    size_t rising = 0;
    for (size_t i = 0; i < field->crossing_count; i++)
        rising += field->crossings[i].b > field->crossings[i].a;
    return rising;
}

static int by_falling_change(const void *left, const void *right)
{
    const sl_crossing *x = left, *y = right;
    float dx = fabsf(x->a - x->b), dy = fabsf(y->a - y->b);
    return dx != dy ? (dx < dy) - (dx > dy) : (x->candid > y->candid) - (x->candid < y->candid);
}

static void sort_crossings(sl_field_differences *field)
{
    if (field->crossing_count)
        qsort(field->crossings, field->crossing_count, sizeof(sl_crossing), by_falling_change);
}

static void text_number(sl_buffer *text, int digits, double value)
{
    if (isfinite(value))
        sl_buffer_printf(text, " %10.*g", digits, value);
    else
        sl_buffer_printf(text, " %10s", "-");
}

static void text_field(sl_buffer *text, int width, sl_field_differences *field)
{
    sl_buffer_printf(text, "%-*s %8zu %8zu %8zu %8zu", width, name_of(field), field->both,
                     field->only_a, field->only_b, field->differing);
    text_number(text, 3, sl_median_difference(field));
    text_number(text, 3, sl_largest_difference(field));
    sl_buffer_text(text, field->largest_at[0] ? "  " : "");
    sl_buffer_terminal_text(text, field->largest_at);
    sl_buffer_text(text, "\n");
}

static void text_fields(sl_comparison *comparison, sl_buffer *text)
{
    int width = 12, same = 0;
    for (int i = 0; i < comparison->count; i++) {
        const sl_field_differences *field = &comparison->fields[i];
        if (field->a->is_score || differs(field))
            width = SL_MAX(width, (int)strlen(name_of(field)));
        else
            same++;
    }
    if (same < comparison->count)
        sl_buffer_printf(text, "%-*s %8s %8s %8s %8s %10s %10s  %s\n", width, "field", "in both",
                         "only A", "only B", "differ", "median", "largest", "at");
    for (int i = 0; i < comparison->count; i++)
        if (comparison->fields[i].a->is_score || differs(&comparison->fields[i]))
            text_field(text, width, &comparison->fields[i]);
    sl_buffer_printf(text, "%s %d %sfields are identical.\n",
                     same < comparison->count ? "The" : "All", same,
                     same < comparison->count ? "other " : "");
}

static void text_crossings(sl_field_differences *field, double threshold, size_t listed,
                           sl_buffer *text)
{
    listed = SL_MIN(listed, field->crossing_count);
    if (listed == 0)
        return;
    sort_crossings(field);
    sl_buffer_printf(text, "\n%s crosses %g (%zu of %zu, largest change first):\n", name_of(field),
                     threshold, listed, field->crossing_count);
    for (size_t i = 0; i < listed; i++) {
        const sl_crossing *crossing = &field->crossings[i];
        sl_buffer_printf(text, "  %19" PRId64 "  %.4f -> %.4f  ", crossing->candid, crossing->a,
                         crossing->b);
        sl_buffer_terminal_text(text, crossing->object_id);
        sl_buffer_text(text, "\n");
    }
}

void sl_comparison_text(sl_comparison *comparison, size_t listed, sl_buffer *text)
{
    text_fields(comparison, text);
    if (comparison->options.a->kind == SL_ROWS_FITS)
        return;
    double threshold = comparison->options.threshold;
    sl_buffer_printf(text, "\n%-12s %16s   alerts that cross %g from A to B\n", "score",
                     "rank correlation", threshold);
    for (int i = 0; i < comparison->count; i++) {
        sl_field_differences *field = &comparison->fields[i];
        if (!field->a->is_score)
            continue;
        size_t rising = count_rising(field);
        sl_buffer_printf(text, "%-18s", name_of(field));
        text_number(text, 6, sl_rank_correlation(field));
        sl_buffer_printf(text, "   %zu up, %zu down\n", rising, field->crossing_count - rising);
    }
    for (int i = 0; i < comparison->count; i++)
        text_crossings(&comparison->fields[i], threshold, listed, text);
}

static void json_number(sl_buffer *text, const char *key, double value)
{
    sl_buffer_printf(text, ",\"%s\":", key);
    sl_buffer_json_number(text, value);
}

static void json_score(sl_buffer *text, sl_field_differences *field)
{
    json_number(text, "rank_correlation", sl_rank_correlation(field));
    sort_crossings(field);
    sl_buffer_text(text, ",\"crossings\":[");
    for (size_t i = 0; i < field->crossing_count; i++) {
        const sl_crossing *crossing = &field->crossings[i];
        sl_buffer_printf(text, "%s{\"candid\":%" PRId64 ",\"object_id\":", i ? "," : "",
                         crossing->candid);
        sl_buffer_json_string(text, crossing->object_id, strlen(crossing->object_id));
        json_number(text, "a", crossing->a);
        json_number(text, "b", crossing->b);
        sl_buffer_text(text, "}");
    }
    sl_buffer_text(text, "]");
}

void sl_comparison_json(sl_comparison *comparison, sl_buffer *text)
{
    sl_buffer_printf(text, "{\"matched\":%zu", comparison->rows);
    json_number(text, "threshold", comparison->options.threshold);
    sl_buffer_text(text, ",\"fields\":{");
    for (int i = 0; i < comparison->count; i++) {
        sl_field_differences *field = &comparison->fields[i];
        sl_buffer_printf(text,
                         "%s\"%s\":{\"both\":%zu,\"only_a\":%zu,\"only_b\":%zu,\"differing\":%zu",
                         i ? "," : "", name_of(field), field->both, field->only_a, field->only_b,
                         field->differing);
        json_number(text, "median", sl_median_difference(field));
        json_number(text, "largest", sl_largest_difference(field));
        if (field->largest_at[0]) {
            sl_buffer_text(text, ",\"largest_at\":");
            sl_buffer_json_string(text, field->largest_at, strlen(field->largest_at));
        }
        if (field->a->is_score)
            json_score(text, field);
        sl_buffer_text(text, "}");
    }
    sl_buffer_text(text, "}}");
}
