#include "science/median.h"

#include <math.h>

double sl_value_of_rank(double *values, size_t count, size_t rank)
{
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = values[rank];
        ptrdiff_t up = low, down = high;
        while (up <= down) {
            while (values[up] < pivot)
                up++;
            while (pivot < values[down])
                down--;
            if (up <= down) {
                double swapped = values[up];
                values[up++] = values[down];
                values[down--] = swapped;
            }
        }
        low = down < (ptrdiff_t)rank ? up : low;
        high = (ptrdiff_t)rank < up ? down : high;
    }
    return values[rank];
}

double sl_median(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    double lower = sl_value_of_rank(values, count, (count - 1) / 2);
    return (lower + sl_value_of_rank(values, count, count / 2)) / 2;
}

double sl_median_deviation(double *values, size_t count)
{
    double median = sl_median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - median);
    return sl_median(values, count);
}
