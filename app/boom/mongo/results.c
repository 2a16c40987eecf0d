#include "boom/mongo/results.h"

#include "base/text.h"

#include <math.h>

enum { MAX_NESTING = 8, STORED_FORMAT = 1 };

typedef struct {
    bson_t children[MAX_NESTING];
    bson_t *levels[MAX_NESTING + 1];
    int depth;
    sl_buffer *text;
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

static void end_group(void *context, const sl_field *group)
{
    (void)group;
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

static void append_own(nest *at, const sl_reasons *reasons)
{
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
    close_level(at);
}

static bool is_stored(const sl_field *field, const void *context)
{
    (void)context;
    if (sl_rule_of_field(field) >= 0)
        return false;
    static const char *const not_of_ztf[] = {"sky_motion", "phase_angle", "helio_dist",
                                             "topo_dist"};
    for (size_t i = 0; i < SL_COUNT(not_of_ztf); i++)
        if (strcmp(field->name, not_of_ztf[i]) == 0)
            return false;
    static const char *const groups[] = {"classifications.", "properties.", "villar_fit."};
    bool in_a_stored_group = false;
    for (size_t i = 0; i < SL_COUNT(groups); i++)
        in_a_stored_group |= strncmp(field->path, groups[i], strlen(groups[i])) == 0;
    return in_a_stored_group || !strchr(field->path, '.');
}

starling_status sl_stored_schema(const sl_engine_info *engine, sl_schema **schema,
                                 starling_error *err)
{
    SL_TRY(sl_engine_schema(engine, SL_ROWS_ALERTS, schema, err));
    sl_schema_narrow(*schema, is_stored, NULL);
    return STARLING_OK;
}

sl_result_writer sl_result_writer_new(const sl_schema *schema, bool fits)
{
    return (sl_result_writer){
        .schema = schema,
        .classifications = sl_schema_find(schema, "classifications"),
        .properties = sl_schema_find(schema, "properties"),
        .villar_fit = fits ? sl_schema_find(schema, "villar_fit") : NULL,
    };
}

void sl_result_writer_free(sl_result_writer *writer) { sl_buffer_free(&writer->text); }

bool sl_result_has_all_scores(const sl_result *result)
{
    for (int model = 0; model < SL_STANDARD_MODELS; model++)
        if (!isfinite(result->scores[model]))
            return false;
    return true;
}

bool sl_result_write(sl_result_writer *writer, const sl_result *result, double updated_jd,
                     bson_t *set)
{
    nest at;
    at.levels[0] = set;
    at.depth = 0;
    at.text = &writer->text;
    sl_buffer_clear(at.text);
    if (sl_result_has_all_scores(result))
        append_group(&at, writer->schema, writer->classifications, result);
    append_group(&at, writer->schema, writer->properties, result);
    if (writer->villar_fit)
        append_group(&at, writer->schema, writer->villar_fit, result);
    append_own(&at, &result->reasons);
    BSON_APPEND_DOUBLE(set, "updated_at", updated_jd);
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
            observer->unknown(observer->context, path);
        }
    }
}

static bool is_bookkeeping(const char *key)
{
    static const char *const keys[] = {"_id",        "objectId",   "candidate", "coordinates",
                                       "created_at", "updated_at", "starling"};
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
