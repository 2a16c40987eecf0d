#include "boom/filters.h"

#include "boom/mongo/members.h"

#include <strings.h>

enum { NEVER = -1 };

/* A part of each field's path, and the rule under which the worker writes it. */
static const struct {
    const char *text;
    int rule;
} later_fields[] = {{"applecider_fusion", NEVER},
                    {"applecider_outputs", NEVER},
                    {"gp_fit", NEVER},
                    {"arnett_fit", NEVER},
                    {"thermal_fit", NEVER},
                    {"properties.best_host", NEVER},
                    {".recent", SL_RULE_recent},
                    {".last_day", SL_RULE_last_day},
                    {"villar_fit.peak_mag\"", SL_RULE_fit_mags},
                    {"villar_fit.t_peak", SL_RULE_fit_mags},
                    {"first_activity_jd", SL_RULE_span},
                    {"last_detection_jd", SL_RULE_span},
                    {"n_forced_detections", SL_RULE_span},
                    {"first_pos_jd", SL_RULE_span},
                    {"first_forced_jd", SL_RULE_span},
                    {"n_nights", SL_RULE_span},
                    {"_nondet_", SL_RULE_span},
                    {"multisurvey_detection_history", SL_RULE_multisurvey},
                    {"episode_history", SL_RULE_episodes},
                    {"properties.variability", SL_RULE_variability},
                    {"helio_dist", SL_RULE_geometry},
                    {"topo_dist", SL_RULE_geometry},
                    {"phase_angle", SL_RULE_geometry},
                    {"true_anomaly", SL_RULE_geometry},
                    {"perihelion_time", SL_RULE_geometry},
                    {"activity.outburst", SL_RULE_outbursts},
                    {"activity.morphology", SL_RULE_morphology},
                    {"properties.hosted", SL_RULE_hosted}};

void sl_name_unwritten_fields(const sl_config *config, const sl_dialect *dialect,
                              const char *pipeline, sl_buffer *names)
{
    for (size_t i = 0, start = names->size; i < SL_COUNT(later_fields); i++) {
        const char *text = later_fields[i].text;
        int rule = later_fields[i].rule;
        bool exists =
            config->survey == SL_SURVEY_ZTF || (rule != NEVER && sl_boom_lsst_rules.on[rule]);
        if (!exists || (rule != NEVER && (!pipeline || dialect->rules.on[rule])) ||
            (pipeline && !strstr(pipeline, text)))
            continue;
        text += strspn(text, "._");
        sl_buffer_printf(names, "%s%.*s", names->size > start ? ", " : "", (int)strcspn(text, "\""),
                         text);
    }
}

typedef struct {
    const sl_config *config;
    const sl_dialect *dialect;
    sl_listener listener;
} inspection;

static const char *text_at(const sl_member *document, const char *path)
{
    sl_member member = sl_member_find(document, path);
    return sl_member_text(&member) ? sl_member_text(&member) : "";
}

/* A pipeline is JSON in a string, or in older databases an array. */
static void name_fields_of(const inspection *self, const sl_member *version, sl_buffer *names)
{
    sl_member pipeline = sl_member_find(version, "pipeline");
    bson_t stages;
    char *json = pipeline.kind == SL_MEMBER_ARRAY &&
                         bson_init_static(&stages, pipeline.bytes.data, pipeline.bytes.size)
                     ? bson_as_relaxed_extended_json(&stages, NULL)
                     : NULL;
    sl_name_unwritten_fields(self->config, self->dialect,
                             json ? json : text_at(version, "pipeline"), names);
    bson_free(json);
}

static bool inspect(void *context, const bson_t *document)
{
    const inspection *self = context;
    sl_member filter = sl_member_of_document(document), versions = sl_member_find(&filter, "fv");
    const char *survey = sl_config_names(self->config)->name;
    if (strcasecmp(text_at(&filter, "survey"), survey) != 0 &&
        strncasecmp(text_at(&filter, "catalog"), survey, strlen(survey)) != 0)
        return true;
    sl_buffer names = {0};
    bson_iter_t at;
    for (bool any = sl_member_iterate(&versions, &at); any && bson_iter_next(&at);) {
        sl_member version = sl_member_at(&at);
        if (strcmp(text_at(&version, "fid"), text_at(&filter, "active_fid")) == 0)
            name_fields_of(self, &version, &names);
    }
    if (names.size)
        sl_tell(&self->listener, "the %sfilter \"%.80s\" (%.64s) reads %s",
                sl_member_find(&filter, "active").integer ? "" : "inactive ",
                text_at(&filter, "name"), text_at(&filter, "_id"), sl_buffer_string(&names));
    bool failed = names.failed;
    sl_buffer_free(&names);
    return !failed;
}

starling_status sl_filters_check(const sl_config *config, const sl_dialect *dialect,
                                 sl_mongo *database, sl_listener listener, starling_error *err)
{
    inspection self = {config, dialect, listener};
    return sl_mongo_find_once(database,
                              (sl_mongo_query){"filters", bson_new(), NULL, inspect, &self}, err);
}
