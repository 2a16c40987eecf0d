/* Where Palomar is in the solar system. */
#pragma once

/* From the Sun, in au, on the axes of the J2000 ecliptic. */
typedef struct {
    double x, y, z;
} sl_vector;

#define SL_TT_LESS_UTC_DAYS (69.184 / 86400) /* since 2017 */

/* Good to 2e-5 au from 2015 to 2050. */
sl_vector sl_palomar_at(double jd_utc);
