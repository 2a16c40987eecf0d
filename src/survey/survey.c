#include "survey/survey.h"

extern const sl_survey sl_ztf_survey, sl_rubin_survey;

const sl_survey *const sl_surveys[SL_SURVEY_COUNT] = {
    [SL_SURVEY_ZTF] = &sl_ztf_survey,
    [SL_SURVEY_RUBIN] = &sl_rubin_survey,
};

void sl_properties_explain(const sl_alert *alert, const sl_light_curves *curves,
                           const sl_boom_rules *rules, sl_properties *properties,
                           sl_property_notes *notes)
{
    *notes = (sl_property_notes){0};
    rules = rules ? rules : &sl_survey_of(alert)->rules;
    sl_curve_properties(alert, curves, rules, properties, notes);
    sl_survey_of(alert)->flags(alert, rules, properties, notes);
}

void sl_properties_compute(const sl_alert *alert, const sl_light_curves *curves,
                           const sl_boom_rules *rules, sl_properties *properties)
{
    sl_property_notes notes;
    sl_properties_explain(alert, curves, rules, properties, &notes);
}
