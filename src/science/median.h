/* Medians. That of an even count is the mean of the middle two, and that of none is NaN. */
#pragma once

#include <stddef.h>

/* All overwrite `values`, which hold no NaN. */
double sl_median(double *values, size_t count);
double sl_median_deviation(double *values, size_t count); /* from the median; not scaled */

/* The value that sorting would put at `rank`, which is under `count`, in a tenth of the time. */
double sl_value_of_rank(double *values, size_t count, size_t rank);
