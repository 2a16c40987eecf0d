#include "science/orbit.h"

#include "base/sky.h"
#include "science/observer.h"

#include <stdio.h>
#include <string.h>

#define GAUSS 0.01720209895 /* the mean motion at 1 au, in radians a day */
#define LIGHT_DAYS_PER_AU 0.0057755183
#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Solves Kepler's equation, or the hyperbola's, for a mean anomaly of 0 or more (up to pi on an
 * ellipse). Both are convex there, so Newton's steps fall steadily from a start above the root. */
static double eccentric_anomaly(double mean, double e)
{
    double anomaly = e < 1 ? fmin(M_PI, mean + e) : asinh(mean / (e - 1));
    for (int step = 0; step < 200; step++) {
        double change = e < 1 ? (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly))
                              : (e * sinh(anomaly) - anomaly - mean) / (e * cosh(anomaly) - 1);
        if (!(change > 1e-15))
            break;
        anomaly -= change;
    }
    return anomaly;
}

/* In radians, `days` after perihelion. */
static double true_anomaly(const sl_orbit *orbit, double days)
{
    double e = orbit->e;
    if (fabs(e - 1) < 1e-8) /* Barker's equation */
        return 2 * atan(2 * sinh(asinh(1.5 * GAUSS * days / sqrt(2 * pow(orbit->q, 3))) / 3));
    double mean = GAUSS * days * pow(fabs(1 - e) / orbit->q, 1.5);
    if (e < 1)
        mean = remainder(mean, 2 * M_PI);
    double half = copysign(eccentric_anomaly(fabs(mean), e), mean) / 2;
    return 2 * atan(sqrt((1 + e) / fabs(1 - e)) * (e < 1 ? tan(half) : tanh(half)));
}

static sl_vector place_at(const sl_orbit *orbit, double anomaly)
{
    double radius = orbit->q * (1 + orbit->e) / (1 + orbit->e * cos(anomaly));
    double along = radius * cos(anomaly + orbit->peri * SL_DEGREE); /* the line of nodes */
    double across = radius * sin(anomaly + orbit->peri * SL_DEGREE);
    double node = orbit->node * SL_DEGREE, incl = orbit->incl * SL_DEGREE;
    return (sl_vector){along * cos(node) - across * cos(incl) * sin(node),
                       along * sin(node) + across * cos(incl) * cos(node), across * sin(incl)};
}

static double dot(sl_vector a, sl_vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static double length(sl_vector a) { return sqrt(dot(a, a)); }
static sl_vector less(sl_vector a, sl_vector b)
{
    return (sl_vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

sl_geometry sl_orbit_geometry(sl_orbit orbit, double jd_utc)
{
    if (isnan(orbit.q) || isnan(orbit.tp)) {
        orbit.q = orbit.a * (1 - orbit.e);
        orbit.tp =
            orbit.epoch_jd - orbit.mean_anomaly * SL_DEGREE * pow(fabs(orbit.a), 1.5) / GAUSS;
    }
    if (!(orbit.q > 0 && orbit.e >= 0))
        return (sl_geometry){0};

    sl_vector observer = sl_palomar_at(jd_utc);
    double days = jd_utc + SL_TT_LESS_UTC_DAYS - orbit.tp;
    sl_vector now = place_at(&orbit, true_anomaly(&orbit, days));
    double anomaly = true_anomaly(&orbit, days - LIGHT_DAYS_PER_AU * length(less(now, observer)));
    sl_vector object = place_at(&orbit, anomaly), sight = less(object, observer);
    double cosine = dot(object, sight) / (length(object) * length(sight));
    return (sl_geometry){
        .present = isfinite(cosine),
        .helio_dist = (float)length(object),
        .topo_dist = (float)length(sight),
        .phase_angle = (float)(acos(fmax(-1, fmin(cosine, 1))) / SL_DEGREE),
        .true_anomaly = (float)(anomaly / SL_DEGREE),
        .perihelion_time = orbit.tp,
    };
}

void sl_orbit_key(const char *ssnamenr, char key[SL_NAME_SIZE])
{
    const char *name = ssnamenr + strspn(ssnamenr, " \t");
    int size = (int)strlen(name);
    while (size > 0 && strchr(" \t", name[size - 1]))
        size--;
    int number = name[0] == '(' ? (int)strspn(name + 1, DIGITS) : 0;
    if (number > 0 && name[1 + number] == ')')
        snprintf(key, SL_NAME_SIZE, "%.*s", number, name + 1);
    else if (strspn(name, DIGITS) == 4 && strspn(name + 4, CAPITALS) == 2)
        snprintf(key, SL_NAME_SIZE, "%.4s %.*s", name, size - 4, name + 4);
    else
        snprintf(key, SL_NAME_SIZE, "%.*s", size, name);
}

bool sl_names_a_comet(const char *ssnamenr)
{
    const char *name = ssnamenr + strspn(ssnamenr, " \t");
    const char *kind = name + strspn(name, DIGITS);
    if (!*kind || !strchr("PCDXAI", *kind))
        return false;
    return kind[1] == '/' || (kind > name && strspn(kind, CAPITALS) == 1);
}
