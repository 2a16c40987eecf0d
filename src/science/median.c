#include "science/median.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>

double sl_median(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, sl_order_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double sl_median_deviation(double *values, size_t count)
{
    double median = sl_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    return sl_median(values, count);
}
