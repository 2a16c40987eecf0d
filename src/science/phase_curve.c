#include "science/phase_curve.h"

#include "base/sky.h"

#include <math.h>

enum { MOST_KNOTS = 9 };

/* A cubic spline with given slopes at its ends, which it follows beyond them. */
typedef struct {
    int count;
    double degrees[MOST_KNOTS], values[MOST_KNOTS];
    double first_slope, last_slope; /* per radian */
} basis;

/* clang-format off */
static const basis bases[] = {
    {6, {7.5, 30, 60, 90, 120, 150},
     {.75, .33486016, .1341056, .051104756, .021465687, .0036396989}, -1.9098593, -.091328612},
    {6, {7.5, 30, 60, 90, 120, 150},
     {.925, .62884169, .31755495, .12716367, .022373903, .00016505689}, -.5729578, -8.6573138e-8},
    {9, {0, .3, 1, 2, 4, 8, 12, 20, 30},
     {1, .83381185, .57735424, .42144772, .2317423, .10348178, .061733473, .016107006, 0},
     -1.0630097, 0}};
/* clang-format on */

/* The slopes at the knots, per degree, that make the curvature continuous: a tridiagonal system. */
static void find_slopes(const basis *curve, double slopes[MOST_KNOTS])
{
    const double *x = curve->degrees, *y = curve->values;
    int last = curve->count - 1;
    double upper[MOST_KNOTS] = {0};
    slopes[0] = curve->first_slope * SL_DEGREE;
    slopes[last] = curve->last_slope * SL_DEGREE;
    for (int i = 1; i < last; i++) {
        double left = 1 / (x[i] - x[i - 1]), right = 1 / (x[i + 1] - x[i]);
        double rises = (y[i] - y[i - 1]) * left * left + (y[i + 1] - y[i]) * right * right;
        double pivot = 2 * (left + right) - left * upper[i - 1];
        upper[i] = right / pivot;
        slopes[i] = (3 * rises - left * slopes[i - 1]) / pivot;
    }
    for (int i = last - 1; i > 0; i--)
        slopes[i] -= upper[i] * slopes[i + 1];
}

static double value_at(const basis *curve, double angle)
{
    const double *x = curve->degrees, *y = curve->values;
    int last = curve->count - 1;
    if (angle <= x[0])
        return y[0] + curve->first_slope * (angle - x[0]) * SL_DEGREE;
    if (!(angle < x[last]))
        return y[last] + curve->last_slope * (angle - x[last]) * SL_DEGREE;
    double slopes[MOST_KNOTS] = {0};
    find_slopes(curve, slopes);
    int i = 0;
    while (angle > x[i + 1])
        i++;
    double width = x[i + 1] - x[i], rise = y[i + 1] - y[i], t = (angle - x[i]) / width;
    double bend = (1 - t) * (slopes[i] * width - rise) + t * (rise - slopes[i + 1] * width);
    return y[i] + t * rise + t * (1 - t) * bend;
}

static double brightness(double angle, double g12)
{
    double g1 = 0.84293649 * g12, g2 = 0.5351335 * (1 - g12);
    return g1 * fmax(value_at(&bases[0], angle), 0) + g2 * fmax(value_at(&bases[1], angle), 0) +
           (1 - g1 - g2) * fmax(value_at(&bases[2], angle), 0);
}

double sl_phase_dimming(double angle_degrees, double g12)
{
    return -2.5 * log10(brightness(angle_degrees, g12) / brightness(0, g12));
}
