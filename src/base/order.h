/* Ascending order, for qsort and bsearch. Each also serves a struct that starts with its type. */
#pragma once

#include <stdint.h>

static inline int sl_order_floats(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static inline int sl_order_int64s(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}
