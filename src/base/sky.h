/* Directions on the sky. Angles are in degrees, in the ICRS. */
#pragma once

#include <math.h>
#include <stdbool.h>

#define SL_DEGREE (M_PI / 180) /* in radians */
#define SL_ARCSEC_PER_DEGREE 3600.0

typedef struct {
    double axis[3]; /* a unit vector */
} sl_direction;

sl_direction sl_direction_of(double ra, double dec);

/* The square of the straight line between two directions. It grows with their angle, and keeps its
 * precision where a cosine would not. */
static inline double sl_chord_squared(const sl_direction *a, const sl_direction *b)
{
    double x = a->axis[0] - b->axis[0], y = a->axis[1] - b->axis[1], z = a->axis[2] - b->axis[2];
    return x * x + y * y + z * z;
}

double sl_chord_squared_of_angle(double degrees);
double sl_angle_of_chord_squared(double chord_squared);

double sl_galactic_latitude(double ra, double dec);

/* Reads 12:34:56.7, -00 30 00, 12h34m56.7s, +12°34′56″ or 12:34.5. It is in hours if it says so, or
 * if it is a right ascension and does not say degrees. False for other text, and for a plain
 * number.
 */
bool sl_parse_sexagesimal(const char *text, bool is_ra, double *degrees);
