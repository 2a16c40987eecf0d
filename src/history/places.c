/* The sky is cut into zones of declination, each ordered by right ascension (Gray et al. 2006,
 * "The zones algorithm", MSR-TR-2006-52). */
#include "history/places.h"

#include <stdio.h>
#include <string.h>

enum { ZONES_PER_DEGREE = 60 }; /* history files depend on it */

static const double RADIUS = SL_COUNTERPART_ARCSEC / 3600, RADIAN = M_PI / 180;

static int zone_of(double dec) { return (int)floor(dec * ZONES_PER_DEGREE); }

sl_place sl_place_at(sl_survey_id survey, double ra, double dec)
{
    return (sl_place){ra >= 0 && ra <= 360 && fabs(dec) <= 90, survey, ra, dec};
}

static double arcsec_between(const sl_place *a, const sl_place *b)
{
    double across = sin((a->ra - b->ra) * RADIAN / 2), up = sin((a->dec - b->dec) * RADIAN / 2);
    double haversine = up * up + cos(a->dec * RADIAN) * cos(b->dec * RADIAN) * across * across;
    return 2 * asin(sqrt(haversine)) / RADIAN * 3600;
}

void sl_counterpart_consider(sl_counterpart *nearest, const sl_place *here, const sl_place *there,
                             const char *object_id)
{
    if (!there->known || there->survey == here->survey || fabs(there->dec - here->dec) > RADIUS)
        return;
    double arcsec = arcsec_between(here, there);
    bool nearer = !nearest->object_id[0] || arcsec < nearest->arcsec ||
                  (arcsec == nearest->arcsec && strcmp(object_id, nearest->object_id) < 0);
    if (arcsec <= SL_COUNTERPART_ARCSEC && nearer) {
        snprintf(nearest->object_id, sizeof nearest->object_id, "%s", object_id);
        nearest->arcsec = arcsec;
    }
}

starling_status sl_places_open(sl_places *places, const sl_database *database, starling_error *err)
{
    *places = (sl_places){.database = database};
    SL_TRY(sl_database_prepare(database,
                               "SELECT ra, dec, object_id FROM places"
                               " WHERE survey = ? AND zone = ? AND ra BETWEEN ? AND ?",
                               &places->select, err));
    return sl_database_prepare(database, "INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?, ?)",
                               &places->insert, err);
}

void sl_places_close(sl_places *places)
{
    sqlite3_finalize(places->select);
    sqlite3_finalize(places->insert);
}

starling_status sl_places_add(sl_places *places, const char *object_id, const sl_place *place,
                              starling_error *err)
{
    sqlite3_stmt *insert = places->insert;
    sqlite3_bind_int(insert, 1, (int)place->survey);
    sqlite3_bind_int(insert, 2, zone_of(place->dec));
    sqlite3_bind_double(insert, 3, place->ra);
    sqlite3_bind_double(insert, 4, place->dec);
    sqlite3_bind_text(insert, 5, object_id, -1, SQLITE_STATIC);
    starling_status status = sqlite3_step(insert) == SQLITE_DONE
                                 ? STARLING_OK
                                 : sl_history_file_fault(places->database, err);
    sqlite3_reset(insert);
    return status;
}

static starling_status search_zone(sl_places *places, const sl_place *here, int zone, double low_ra,
                                   double high_ra, sl_counterpart *nearest, starling_error *err)
{
    sl_survey_id other = here->survey == SL_SURVEY_ZTF ? SL_SURVEY_RUBIN : SL_SURVEY_ZTF;
    sqlite3_stmt *rows = places->select;
    sqlite3_bind_int(rows, 1, (int)other);
    sqlite3_bind_int(rows, 2, zone);
    sqlite3_bind_double(rows, 3, low_ra);
    sqlite3_bind_double(rows, 4, high_ra);
    int code;
    while ((code = sqlite3_step(rows)) == SQLITE_ROW) {
        sl_place there =
            sl_place_at(other, sqlite3_column_double(rows, 0), sqlite3_column_double(rows, 1));
        const char *object_id = (const char *)sqlite3_column_text(rows, 2);
        if (object_id)
            sl_counterpart_consider(nearest, here, &there, object_id);
    }
    starling_status status =
        code == SQLITE_DONE ? STARLING_OK : sl_history_file_fault(places->database, err);
    sqlite3_reset(rows);
    return status;
}

starling_status sl_places_search(sl_places *places, const sl_place *here, sl_counterpart *nearest,
                                 starling_error *err)
{
    if (!places->select || !here->known)
        return STARLING_OK;
    /* A circle near a pole, or across right ascension 0, takes its zones whole. */
    double polar = fabs(here->dec) + RADIUS;
    double reach = polar < 89 ? RADIUS / cos(polar * RADIAN) : 360;
    if (here->ra - reach <= 0 || here->ra + reach >= 360)
        reach = 360;
    for (int zone = zone_of(here->dec - RADIUS); zone <= zone_of(here->dec + RADIUS); zone++)
        SL_TRY(search_zone(places, here, zone, here->ra - reach, here->ra + reach, nearest, err));
    return STARLING_OK;
}
