/* A solar-system object's distances and phase, from two-body motion. */
#pragma once

#include "record/alert.h"

/* The Minor Planet Center's elements, in au, degrees and JD (TT), on the J2000 ecliptic. Either `q`
 * and `tp` are given, or else they are NaN and the last three are. */
typedef struct {
    double e, incl, node, peri;
    double q, tp;
    double a, epoch_jd, mean_anomaly;
} sl_orbit;

/* Not present if the elements describe no orbit. */
sl_geometry sl_orbit_geometry(sl_orbit orbit, double jd_utc);

/* The Minor Planet Center's form of ZTF's `ssnamenr`: "(100)Hekate" is "100", and "2015TW415" is
 * "2015 TW415". */
void sl_orbit_key(const char *ssnamenr, char key[SL_NAME_SIZE]);

/* Such as "C/2026O1" or "29P". */
bool sl_names_a_comet(const char *ssnamenr);
