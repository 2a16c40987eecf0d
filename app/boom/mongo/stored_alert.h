/* From the documents that BOOM's ingest wrote to an alert. */
#pragma once

#include "boom/mongo/documents.h"
#include "science/light_curve.h"

/* A point, with what only Babamul reads. A number that is not stored is NaN. */
typedef struct {
    sl_point point;
    double flux, flux_err; /* in BOOM's units */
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
    sl_light_curves *curves; /* working memory */
} sl_stored_alert;

/* Fills a cleared alert, but for its stamps, and replaces `history`. A point without a time or a
 * band is left out. STARLING_BAD_INPUT, with "kind: detail" for its cause, if the alert cannot be
 * enriched at all. */
starling_status sl_stored_alert_read(const sl_alert_documents *documents, sl_alert *alert,
                                     sl_stored_history *history, starling_error *err);

/* False unless the member is a band's letter. */
bool sl_member_band(const sl_member *member, starling_band *band);
