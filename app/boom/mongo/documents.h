/* The documents behind a set of alerts, read with one projected find for each collection. */
#pragma once

#include "boom/mongo/client.h"
#include "boom/mongo/members.h"
#include "science/activity.h"

/* Each is absent if it is not stored or not needed, and borrowed until the next load. */
typedef struct {
    sl_member alert, object;
    sl_member match; /* the object in the other of ZTF and LSST */
    sl_member decam_match, orbit, baseline;
    sl_asteroid_history asteroid; /* its earlier alerts */
    bool left_out;                /* the load had no room for them, so their absence says nothing */
} sl_alert_documents;

typedef enum {
    SL_LOAD_TO_ENRICH,
    SL_LOAD_TO_PUBLISH, /* also what only Babamul carries */
    SL_LOAD_TO_COMPARE  /* also all the rest of the alert */
} sl_load_purpose;

static inline sl_survey_id sl_other_survey(sl_survey_id survey)
{
    return survey == SL_SURVEY_ZTF ? SL_SURVEY_RUBIN : SL_SURVEY_ZTF;
}

/* For one thread at a time. */
typedef struct sl_documents sl_documents;

/* Borrows `rules`. NULL if memory runs out. */
sl_documents *sl_documents_new(sl_mongo *mongo, sl_survey_id survey, const sl_boom_rules *rules,
                               sl_load_purpose purpose);
void sl_documents_free(sl_documents *documents);

/* Long histories can leave some alerts out, though never all, and none that is loaded to compare.
 */
starling_status sl_documents_load(sl_documents *documents, const int64_t *candids, size_t count,
                                  starling_error *err);
sl_alert_documents sl_documents_get(const sl_documents *documents, int64_t candid);
