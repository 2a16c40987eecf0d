/* From the documents that BOOM's ingest wrote to an alert. */
#pragma once

#include "boom/mongo/documents.h"
#include "science/light_curve.h"

/* A point, with what only Babamul reads. A number that is not stored is NaN. */
typedef struct {
    sl_point point;
    double flux,
        flux_err; /* LSST's in nJy; ZTF's on one scale, which is the alert's if that is ZTF's */
    double ra, dec;
} sl_stored_point;

/* Owned; all zeros is an empty list. Points are grouped by origin, in their stored order. */
typedef struct {
    sl_stored_point *points;
    size_t count, capacity;
} sl_stored_history;

/* An alert with all that it was read from. Everything is borrowed. */
typedef struct {
    const sl_alert *alert;
    const sl_alert_documents *documents;
    const sl_stored_history *history;
    const sl_boom_rules *rules;
    sl_light_curves *curves; /* working memory */
} sl_stored_alert;

#define SL_NO_PHOTOMETRY "no_photometry"

/* Fills a cleared alert, but for its stamps and facts, and replaces `history`. A point without a
 * time or a band is left out. STARLING_BAD_INPUT, with "kind: detail" for its cause, if the alert
 * cannot be enriched at all. */
starling_status sl_stored_alert_read(const sl_alert_documents *documents, sl_survey_id survey,
                                     sl_alert *alert, sl_stored_history *history,
                                     starling_error *err);

/* BOOM once stored ZTF's fluxes a million times too large, and a database may hold both kinds. */
typedef enum { SL_UNKNOWN_SCALE, SL_FIRST_SCALE, SL_TRUE_NANOJANSKY } sl_flux_scale;

/* Of a candidate or a detection, by its flux against its magnitude. */
sl_flux_scale sl_flux_scale_of(const sl_member *point);

/* False unless the member is a band's letter. */
bool sl_member_band(const sl_member *member, starling_band *band);
