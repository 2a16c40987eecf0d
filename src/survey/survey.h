/* What differs from one survey to the next. A new survey is one folder and one row. */
#pragma once

#include "record/result.h"
#include "science/properties.h"
#include "survey/form.h"

enum { SL_SURVEY_COUNT = SL_SURVEY_OTHER };

typedef struct {
    const char *name, *key; /* "LSST" in metrics; "lsst" in configuration and topics */
    const char *queue, *filter_queue;
    const char *alerts, *objects, *cutouts; /* collections */
} sl_boom_names;

typedef struct {
    const char *name;               /* in results and options: "ztf" */
    const char *title;              /* in sentences: "ZTF" */
    const char *bands;              /* a letter each */
    const sl_form *const *forms;    /* up to a NULL; the first that fits a schema reads it */
    const char *const *field_names; /* of its candidate's numbers */
    int field_count;
    const sl_candidate_schema *candidate_schema;
    sl_boom_rules rules; /* unless the user names a version of BOOM */

    /* Copies to a result the numbers that only this survey's candidate has. */
    void (*describe)(const sl_candidate *candidate, sl_result *result);
    /* Sets the properties that do not follow from the light curve. */
    void (*flags)(const sl_alert *alert, const sl_boom_rules *rules, sl_properties *properties,
                  sl_property_notes *notes);
    /* As sl_features_compute. NULL if no network was trained on the survey, which then needs
     * neither model files nor stamps. */
    bool (*features)(const sl_alert *alert, const sl_light_curves *curves,
                     const sl_boom_rules *rules, sl_feature_set set,
                     float features[SL_FEATURE_COUNT], sl_reasons *reasons);

    sl_boom_names boom;
} sl_survey;

extern const sl_survey *const sl_surveys[SL_SURVEY_COUNT];

static inline const sl_survey *sl_survey_of(const sl_alert *alert)
{
    return sl_surveys[alert->survey];
}

static inline const sl_boom_rules *sl_survey_rules(sl_survey_id survey, sl_boom_version version)
{
    return version == SL_BOOM_AUTO ? &sl_surveys[survey]->rules : sl_boom_rules_of(version);
}

/* BOOM's flags and light-curve statistics, as the alert's survey has them. `rules` may be NULL, for
 * that survey's default. */
void sl_properties_compute(const sl_alert *alert, const sl_light_curves *curves,
                           const sl_boom_rules *rules, sl_properties *properties);

/* The same, with its notes. */
void sl_properties_explain(const sl_alert *alert, const sl_light_curves *curves,
                           const sl_boom_rules *rules, sl_properties *properties,
                           sl_property_notes *notes);
