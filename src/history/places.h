/* Where a history's objects lie, so that one can find its counterpart in another survey. */
#pragma once

#include "history/file.h"
#include "record/alert.h"

#define SL_COUNTERPART_ARCSEC 2.0

/* An object's position at its first alert. */
typedef struct {
    bool known;
    sl_survey_id survey;
    double ra, dec; /* degrees */
} sl_place;

/* The nearest object of another survey so far. Start from all zeros. */
typedef struct {
    char object_id[SL_NAME_SIZE]; /* empty if none is near enough */
    double arcsec;
} sl_counterpart;

/* Not `known` unless the numbers are a position on the sky. */
sl_place sl_place_at(sl_survey_id survey, double ra, double dec);

/* Takes the object at `there` if it is a nearer counterpart of the one at `here`. */
void sl_counterpart_consider(sl_counterpart *nearest, const sl_place *here, const sl_place *there,
                             const char *object_id);

/* The file's index of places. All zeros finds nothing. */
typedef struct {
    const sl_database *database;
    sqlite3_stmt *select, *insert;
} sl_places;

starling_status sl_places_open(sl_places *places, const sl_database *database, starling_error *err);
void sl_places_close(sl_places *places);
starling_status sl_places_add(sl_places *places, const char *object_id, const sl_place *place,
                              starling_error *err);

/* Considers each stored object near `here`. */
starling_status sl_places_search(sl_places *places, const sl_place *here, sl_counterpart *nearest,
                                 starling_error *err);
