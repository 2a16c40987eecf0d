#include "boom/mongo/results.h"

#include "base/text.h"

#include <math.h>

enum { MAX_NESTING = 8, STORED_FORMAT = 1 };

#define OUTBURST "properties.activity.outburst" /* it also has a list, which is no field */

typedef struct {
    bson_t children[MAX_NESTING];
    bson_t *levels[MAX_NESTING + 1];
    int depth;
    sl_buffer *text;
    sl_bytes outburst_points;
} nest;

static void open_level(nest *at, const char *key)
{
    BSON_APPEND_DOCUMENT_BEGIN(at->levels[at->depth], key, &at->children[at->depth]);
    at->levels[at->depth + 1] = &at->children[at->depth];
    at->depth++;
}

static void close_level(nest *at)
{
    at->depth--;
    bson_append_document_end(at->levels[at->depth], &at->children[at->depth]);
}

static void append_text(bson_t *into, const char *key, const char *text, size_t size,
                        sl_buffer *scratch)
{
    size_t start = scratch->size;
    sl_buffer_utf8(scratch, text, size);
    if (!scratch->failed)
        bson_append_utf8(into, key, -1, sl_buffer_string(scratch) + start, (int)size);
}

static void begin_group(void *context, const sl_field *group) { open_level(context, group->name); }

static void append_outburst_points(const nest *at)
{
    const sl_outburst_point *points = (const void *)at->outburst_points.data;
    bson_t list;
    BSON_APPEND_ARRAY_BEGIN(at->levels[at->depth], "points", &list);
    for (size_t i = 0; i < at->outburst_points.size / sizeof *points; i++) {
        char key[24];
        snprintf(key, sizeof key, "%zu", i);
        BCON_APPEND(&list, key, "{", "jd", BCON_DOUBLE(points[i].jd), "sigma",
                    BCON_DOUBLE(points[i].sigma), "}");
    }
    bson_append_array_end(at->levels[at->depth], &list);
}

static void end_group(void *context, const sl_field *group)
{
    if (strcmp(group->path, OUTBURST) == 0)
        append_outburst_points(context);
    close_level(context);
}

static void append_value(void *context, const sl_field *field, sl_value value)
{
    nest *at = context;
    bson_t *into = at->levels[at->depth];
    if (value.null && field->is_score)
        return; /* the filters cannot decode a null score */
    if (sl_field_is_number(field) && (!value.null || field->nan_on_wire))
        BSON_APPEND_DOUBLE(into, field->name, value.number);
    else if (value.null)
        BSON_APPEND_NULL(into, field->name);
    else if (field->type == SL_FIELD_BOOL)
        BSON_APPEND_BOOL(into, field->name, value.integer != 0);
    else if (field->type == SL_FIELD_INT32)
        BSON_APPEND_INT32(into, field->name, (int32_t)value.integer);
    else if (field->type == SL_FIELD_INT64)
        BSON_APPEND_INT64(into, field->name, value.integer);
    else
        append_text(into, field->name, value.text, strlen(value.text), at->text);
}

static void append_group(nest *at, const sl_schema *schema, const sl_field *group,
                         const sl_result *result)
{
    static const sl_visitor visitor = {begin_group, append_value, end_group};
    open_level(at, group->name);
    sl_result_walk(schema, group, result, &visitor, at);
    close_level(at);
}

static void append_own(nest *at, const sl_result_writer *writer, const sl_result *result)
{
    const sl_reasons *reasons = &result->reasons;
    open_level(at, "starling");
    bson_t *own = at->levels[at->depth];
    BSON_APPEND_INT32(own, "format", STORED_FORMAT);
    BSON_APPEND_UTF8(own, "version", STARLING_VERSION);
    bson_t lines;
    BSON_APPEND_ARRAY_BEGIN(own, "reasons", &lines);
    uint32_t count = 0;
    for (const char *line = reasons->text; *line; line += strspn(line, "\n")) {
        char digits[16];
        const char *key;
        bson_uint32_to_string(count++, &key, digits, sizeof digits);
        size_t length = strcspn(line, "\n");
        append_text(&lines, key, line, length, at->text);
        line += length;
    }
    bson_append_array_end(own, &lines);
    BSON_APPEND_UTF8(own, "boom", sl_boom_version_names[writer->boom]);
    for (size_t i = 0; i < SL_COUNT(writer->own); i++)
        if (writer->own[i] && sl_field_get(writer->own[i], result).null)
            BSON_APPEND_NULL(own, writer->own[i]->name);
        else if (writer->own[i])
            append_group(at, writer->schema, writer->own[i], result);
    close_level(at);
}

typedef struct {
    const sl_engine_info *engine;
    sl_survey_id survey;
    bool with_own;
} storing;

static bool lies_in(const sl_field *field, const char *group)
{
    return strncmp(field->path, group, strlen(group)) == 0 && field->path[strlen(group)] == '.';
}

static bool is_stored(const sl_field *field, const void *context)
{
    const storing *how = context;
    bool ztf = how->survey == SL_SURVEY_ZTF;
    int rule = sl_rule_of_field(field);
    if (rule >= 0 && !how->engine->rules[how->survey].on[rule])
        return false;
    if (field->offset >= offsetof(sl_result, properties.sso.sky_motion) &&
        field->offset <= offsetof(sl_result, properties.sso.topo_dist))
        return !ztf;
    if (lies_in(field, "properties.detection_history") || lies_in(field, "classifications"))
        return ztf;
    if (lies_in(field, "villar_fit"))
        return how->engine->fits || !how->with_own;
    if (lies_in(field, "forecast") || lies_in(field, "summary"))
        return how->with_own && (how->engine->forecasts || lies_in(field, "summary"));
    return lies_in(field, "properties") || !strchr(field->path, '.');
}

starling_status sl_stored_schema(const sl_engine_info *engine, sl_survey_id survey, bool with_own,
                                 sl_schema **schema, starling_error *err)
{
    SL_TRY(sl_engine_document_schema(engine, schema, err));
    sl_schema_narrow(*schema, is_stored, &(storing){engine, survey, with_own});
    const sl_boom_rules *rules = &engine->rules[survey];
    if (rules->fit_mags)
        sl_schema_key_fit_by_magnitudes(*schema);
    for (sl_field *field = (*schema)->fields; field < (*schema)->fields + (*schema)->count; field++)
        if (rules->null_red_chi2 && strcmp(field->name, "red_chi2") == 0)
            field->nan_on_wire = false;
    return STARLING_OK;
}

sl_result_writer sl_result_writer_new(const sl_schema *schema, sl_boom_version boom,
                                      int64_t enrichment_set)
{
    return (sl_result_writer){
        schema,
        {sl_schema_find(schema, "classifications"), sl_schema_find(schema, "properties"),
         sl_schema_find(schema, "villar_fit")},
        {sl_schema_find(schema, "forecast"), sl_schema_find(schema, "summary")},
        boom,
        enrichment_set,
        bson_new()};
}

void sl_result_writer_free(sl_result_writer *writer)
{
    bson_destroy(writer->values);
    sl_buffer_free(&writer->text);
}

bool sl_earlier_results_copy(const sl_member *alert, sl_buffer *earlier)
{
    static const char *const keys[] = {"classifications", "properties", "villar_fit"};
    sl_member groups[SL_COUNT(keys)];
    sl_members_pick(alert, keys, SL_COUNT(keys), groups);
    bson_t copy = BSON_INITIALIZER, group;
    for (size_t i = 0; i < SL_COUNT(keys); i++)
        if (groups[i].kind == SL_MEMBER_DOCUMENT &&
            bson_init_static(&group, groups[i].bytes.data, groups[i].bytes.size))
            BSON_APPEND_DOCUMENT(&copy, keys[i], &group);
    if (!bson_empty(&copy))
        sl_buffer_append(earlier, bson_get_data(&copy), copy.len);
    bson_destroy(&copy);
    return !earlier->failed;
}

bool sl_result_has_all_scores(const sl_result *result)
{
    for (int model = 0; model < SL_STANDARD_MODELS; model++)
        if (!isfinite(result->scores[model]))
            return false;
    return true;
}

/* Sets each of our members by its path. A document is set whole, which costs the server half as
 * much, unless one is stored there: that may hold more than ours. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the schema */
static void set_members(const sl_member *ours, const sl_member *stored, const char *prefix,
                        bson_t *set)
{
    bson_iter_t at;
    for (bool any = sl_member_iterate(ours, &at); any && bson_iter_next(&at);) {
        char path[2 * SL_FIELD_NAME_SIZE];
        snprintf(path, sizeof path, "%s%s%s", prefix, *prefix ? "." : "", bson_iter_key(&at));
        sl_member value = sl_member_at(&at), there = {0};
        if (value.kind == SL_MEMBER_DOCUMENT)
            there = sl_member_find(stored, bson_iter_key(&at));
        if (there.kind == SL_MEMBER_DOCUMENT)
            set_members(&value, &there, path, set);
        else
            bson_append_iter(set, path, -1, &at);
    }
}

bool sl_result_write(sl_result_writer *writer, const sl_alert *alert, const sl_result *result,
                     sl_bytes earlier, double updated_jd, bson_t *update)
{
    nest at;
    at.levels[0] = writer->values;
    at.depth = 0;
    at.text = &writer->text;
    at.outburst_points = sl_buffer_bytes(&alert->outburst_points);
    sl_buffer_clear(at.text);
    bson_reinit(writer->values);
    for (size_t i = !sl_result_has_all_scores(result); i < SL_COUNT(writer->shared); i++)
        if (writer->shared[i])
            append_group(&at, writer->schema, writer->shared[i], result);
    append_own(&at, writer, result);
    BSON_APPEND_DOUBLE(writer->values, "updated_at", updated_jd);
    if (writer->enrichment_set)
        BSON_APPEND_INT64(writer->values, "enrichment_set", writer->enrichment_set);
    else
        BCON_APPEND(update, "$unset", "{", "enrichment_set", BCON_BOOL(true), "}");

    sl_member ours = sl_member_of_document(writer->values);
    sl_member stored = {earlier.size ? SL_MEMBER_DOCUMENT : SL_MEMBER_ABSENT, .bytes = earlier};
    bson_t set;
    BSON_APPEND_DOCUMENT_BEGIN(update, "$set", &set);
    set_members(&ours, &stored, "", &set);
    bson_append_document_end(update, &set);
    return !writer->text.failed;
}

/* Searches only the group's own members, which follow it. */
static const sl_field *member_named(const sl_field *group, const char *name)
{
    for (const sl_field *field = group + 1; field <= group + group->members;
         field += 1 + field->members)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static void read_value(const sl_field *field, const sl_member *member, sl_result *result)
{
    const char *text = sl_member_text(member);
    sl_value value = {.integer = member->integer, .number = member->number, .text = text};
    if (sl_field_is_number(field))
        value.null = !isfinite(member->number);
    else if (sl_field_is_integer(field))
        value.null = member->kind != SL_MEMBER_NUMBER && member->kind != SL_MEMBER_BOOL;
    else
        value.null = !text;
    sl_field_set(field, result, value);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the schema, whatever the document */
static void read_member(const sl_field *field, const sl_member *member, sl_result *result,
                        const sl_stored_observer *observer)
{
    if (observer)
        observer->known(observer->context, field, member->kind == SL_MEMBER_DOCUMENT);
    if (field->type != SL_FIELD_GROUP) {
        read_value(field, member, result);
        return;
    }
    bson_iter_t at;
    if (!sl_member_iterate(member, &at))
        return;
    while (bson_iter_next(&at)) {
        const sl_field *inner = member_named(field, bson_iter_key(&at));
        sl_member value = sl_member_at(&at);
        if (inner) {
            read_member(inner, &value, result, observer);
        } else if (observer) {
            char path[2 * SL_FIELD_NAME_SIZE];
            snprintf(path, sizeof path, "%s.%s", field->path, bson_iter_key(&at));
            if (strcmp(path, OUTBURST ".points") != 0)
                observer->unknown(observer->context, path);
        }
    }
}

static bool is_bookkeeping(const char *key)
{
    static const char *const keys[] = {"_id",         "objectId",   "candidate",
                                       "coordinates", "created_at", "updated_at",
                                       "starling",    "ssObjectId", "ss_source"};
    for (size_t i = 0; i < SL_COUNT(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

void sl_result_read(const sl_schema *schema, const sl_member *alert, sl_result *result,
                    const sl_stored_observer *observer)
{
    sl_result_blank(schema, result);
    bson_iter_t at;
    if (!sl_member_iterate(alert, &at))
        return;
    while (bson_iter_next(&at)) {
        const char *key = bson_iter_key(&at);
        if (is_bookkeeping(key))
            continue;
        const sl_field *group = sl_schema_find(schema, key);
        sl_member member = sl_member_at(&at);
        if (group && group->type == SL_FIELD_GROUP)
            read_member(group, &member, result, observer);
        else if (observer)
            observer->unknown(observer->context, key);
    }
}
