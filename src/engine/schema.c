#include "engine/schema.h"

#include "survey/survey.h"

static int extra_models(const sl_engine_info *engine, const char *names[SL_MAX_MODELS])
{
    int count = 0;
    for (int model = SL_STANDARD_MODELS; model < engine->models->count; model++)
        names[count++] = engine->models->models[model].name;
    return count;
}

starling_status sl_engine_schema(const sl_engine_info *engine, sl_row_kind kind, sl_schema **schema,
                                 starling_error *err)
{
    const char *extra[SL_MAX_MODELS] = {0};
    SL_TRY(sl_schema_new(kind, extra, extra_models(engine, extra), schema, err));
    if (engine->boom != SL_BOOM_2026_10)
        return STARLING_OK;
    for (int i = 0; sl_column_groups[i].name; i++)
        if (sl_boom_rule_named(sl_column_groups[i].name) >= 0)
            (*schema)->also_default |= UINT64_C(1) << i;
    sl_schema_key_fit_by_magnitudes(*schema);
    return STARLING_OK;
}

starling_status sl_engine_document_schema(const sl_engine_info *engine, sl_schema **schema,
                                          starling_error *err)
{
    const char *extra[SL_MAX_MODELS] = {0};
    return sl_schema_of_documents(extra, extra_models(engine, extra), schema, err);
}

int sl_rule_of_field(const sl_field *field)
{
    return field->column_group ? sl_boom_rule_named(field->column_group->name) : -1;
}

starling_status sl_engine_compute_groups(sl_engine *engine, const char *groups, starling_error *err)
{
    sl_schema *schema;
    SL_TRY(sl_engine_schema(sl_engine_about(engine), SL_ROWS_ALERTS, &schema, err));
    starling_status status = sl_schema_choose(schema, groups, err);
    for (sl_survey_id survey = 0; status == STARLING_OK && (int)survey < SL_SURVEY_COUNT;
         survey++) {
        sl_boom_rules rules = *sl_survey_rules(survey, sl_engine_about(engine)->boom);
        for (int i = 0; i < schema->column_count; i++) {
            int rule = sl_rule_of_field(schema->columns[i]);
            if (rule >= 0)
                rules.on[rule] = true;
        }
        sl_engine_follow(engine, survey, &rules);
    }
    sl_schema_free(schema);
    return status;
}
