/* The Earth is the largest terms of VSOP87D (Bretagnon and Francou 1988, A&A 202, 309). */
#include "science/observer.h"

#include "base/base.h"
#include "base/sky.h"

#include <math.h>

#define ARCSEC (SL_DEGREE / 3600)
#define J2000 2451545.0

/* Adds 1e-8 * amplitude * t^power * cos(phase + rate * t), with t in millennia from J2000. */
typedef struct {
    int power;
    double amplitude, phase, rate;
} term;

/* clang-format off */
static const term longitude_terms[] = { /* radians, from the equinox of the date */
    {0, 175347046, 0, 0},          {0, 3341656, 4.6692568, 6283.07585},
    {0, 34894, 4.6261, 12566.1517}, {0, 3497, 2.7441, 5753.3849}, {0, 3418, 2.8289, 3.5231},
    {0, 3136, 3.6277, 77713.7715}, {0, 2676, 4.4181, 7860.4194}, {0, 2343, 6.1352, 3930.2097},
    {0, 1324, 0.7425, 11506.7698}, {0, 1273, 2.0371, 529.691},   {0, 1199, 1.1096, 1577.3435},
    {0, 990, 5.233, 5884.927},     {0, 902, 2.045, 26.298},      {0, 857, 3.508, 398.149},
    {0, 780, 1.179, 5223.694},     {0, 753, 2.533, 5507.553},    {0, 505, 4.583, 18849.228},
    {0, 492, 4.205, 775.523},      {0, 357, 2.92, 0.067},        {0, 317, 5.849, 11790.629},
    {0, 284, 1.899, 796.298},      {0, 271, 0.315, 10977.079},   {0, 243, 0.345, 5486.778},
    {1, 628331966747, 0, 0},       {1, 206059, 2.678235, 6283.07585},
    {1, 4303, 2.6351, 12566.1517}, {2, 52919, 0, 0}};

static const term radius_terms[] = { /* au */
    {0, 100013989, 0, 0},           {0, 1670700, 3.0984635, 6283.07585},
    {0, 13956, 3.05525, 12566.1517}, {0, 3084, 5.1985, 77713.7715}, {0, 1628, 1.1739, 5753.3849},
    {0, 1576, 2.8469, 7860.4194},   {0, 925, 5.453, 11506.77},      {0, 542, 4.564, 3930.21},
    {0, 472, 3.661, 5884.927},      {0, 346, 0.964, 5507.553},      {0, 329, 5.9, 5223.694},
    {0, 307, 0.299, 5573.143},      {0, 243, 4.273, 11790.629},     {0, 212, 5.847, 1577.344},
    {1, 103019, 1.10749, 6283.07585}, {1, 1721, 1.0644, 12566.1517}};
/* clang-format on */

static double sum_of(const term *terms, size_t count, double millennia)
{
    const double powers[] = {1, millennia, millennia * millennia};
    double sum = 0;
    for (const term *one = terms; one < terms + count; one++)
        sum += one->amplitude * powers[one->power] * cos(one->phase + one->rate * millennia);
    return 1e-8 * sum;
}

static sl_vector earth_at(double jd_tt)
{
    double millennia = (jd_tt - J2000) / 365250;
    double radius = sum_of(radius_terms, SL_COUNT(radius_terms), millennia);
    /* Since J2000 the equinox has moved, and the ecliptic has tilted about a node at 174.876. */
    double longitude = sum_of(longitude_terms, SL_COUNT(longitude_terms), millennia) -
                       (50290.966 + 111.113 * millennia) * ARCSEC * millennia;
    double latitude = 470.029 * ARCSEC * millennia * sin(longitude - 174.876 * SL_DEGREE);
    return (sl_vector){radius * cos(longitude), radius * sin(longitude), radius * latitude};
}

sl_vector sl_palomar_at(double jd_utc)
{
    const double earth_radius = 6378.137 / 149597870.7, obliquity = 23.439281 * SL_DEGREE;
    const double east = 243.14022, from_axis = 0.836325, from_equator = 0.546877;
    double sidereal = (280.46061837 + 360.98564736629 * (jd_utc - J2000) + east) * SL_DEGREE;
    double y = from_axis * sin(sidereal);
    sl_vector place = earth_at(jd_utc + SL_TT_LESS_UTC_DAYS);
    place.x += earth_radius * from_axis * cos(sidereal);
    place.y += earth_radius * (y * cos(obliquity) + from_equator * sin(obliquity));
    place.z += earth_radius * (from_equator * cos(obliquity) - y * sin(obliquity));
    return place;
}
