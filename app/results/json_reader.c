/* Fields are found by name. Rows from several runs may have different keys, so the schema has the
 * keys of them all. */
#include "results/json_reader.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "results/lines.h"

enum { KEY_SLOTS = 1 << 14 };

typedef struct {
    sl_results results;
    json_t *row;              /* lends its texts to the result */
    bool held;                /* the line was read to learn the schema, and is still to be given */
    bool by_magnitudes;       /* some row keys its fit as later BOOM does */
    bool fit_keys_differ;     /* and this row does not */
    uint64_t keys[KEY_SLOTS]; /* hashes of those that have been seen */
    sl_lines lines;
} json_reader;

static void release(sl_results *results)
{
    json_reader *self = (json_reader *)results;
    json_decref(self->row);
    sl_lines_close(&self->lines);
}

/* A run without alerts leaves an empty file. Before the brace may come a byte-order mark. */
bool sl_is_json_lines(sl_bytes start)
{
    size_t at = 0;
    while (at < start.size && strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", start.data[at]))
        at++;
    return at == start.size || start.data[at] == '{';
}

static starling_status read_value(json_reader *self, const sl_field *field, const json_t *json,
                                  sl_result *result, starling_error *err)
{
    sl_value value = {.integer = json_is_true(json) ? 1 : json_integer_value(json),
                      .number = json_number_value(json),
                      .text = json_string_value(json)};
    bool right_kind = value.text != NULL;
    value.null = field->is_added && field->type == SL_FIELD_TEXT && value.text && !value.text[0];
    char lines[sizeof(sl_reasons)] = "";
    if (sl_field_is_integer(field)) {
        right_kind = json_is_integer(json) || json_is_boolean(json);
    } else if (sl_field_is_number(field)) {
        right_kind = json_is_number(json);
    } else if (field->type == SL_FIELD_REASONS && json_is_array(json)) {
        right_kind = true;
        for (size_t i = 0; right_kind && i < json_array_size(json); i++) {
            const char *line = json_string_value(json_array_get(json, i));
            size_t used = strlen(lines);
            right_kind = line != NULL;
            snprintf(lines + used, sizeof lines - used, "%s%s", i ? "\n" : "", line ? line : "");
        }
        value.text = lines;
    }
    return sl_results_store(&self->results, field, result, value, right_kind, err);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the field table */
static starling_status read_members(json_reader *self, const sl_field *first, int count,
                                    const json_t *object, sl_result *result, starling_error *err)
{
    for (const sl_field *field = first; field < first + count; field += 1 + field->members) {
        const char *dot = self->fit_keys_differ ? strrchr(field->path, '.') : NULL;
        const json_t *member = json_object_get(object, dot ? dot + 1 : field->name);
        if (!member || json_is_null(member))
            continue;
        if (field->type != SL_FIELD_GROUP)
            SL_TRY(read_value(self, field, member, result, err));
        else if (json_is_object(member))
            SL_TRY(read_members(self, field + 1, field->members, member, result, err));
        else
            return sl_fail(err, STARLING_BAD_INPUT, "%s is not an object", field->path);
    }
    return STARLING_OK;
}

static starling_status parse_row(json_reader *self, starling_error *err)
{
    json_error_t fault;
    json_decref(self->row);
    self->row = json_loads(self->lines.row, 0, &fault);
    return self->row ? STARLING_OK : sl_fail(err, STARLING_BAD_INPUT, "not JSON: %s", fault.text);
}

static bool keys_fit_by_magnitudes(const json_t *row)
{
    return json_object_get(json_object_get(row, "villar_fit"), SL_KEY_OF_FIT_FLUX) != NULL;
}

static starling_status read_row(json_reader *self, sl_result *result, starling_error *err)
{
    const sl_schema *schema = self->results.schema;
    SL_TRY(parse_row(self, err));
    if (!schema->fields[0].absent && !json_object_get(self->row, schema->fields[0].name))
        return sl_fail(err, STARLING_BAD_INPUT, "no %s", schema->fields[0].name);
    self->fit_keys_differ = self->by_magnitudes && !keys_fit_by_magnitudes(self->row);
    return read_members(self, schema->fields, schema->count, self->row, result, err);
}

static starling_status next(sl_results *results, sl_result *result, bool *found,
                            starling_error *err)
{
    json_reader *self = (json_reader *)results;
    starling_status status = self->held ? STARLING_OK : sl_lines_next(&self->lines, err);
    self->held = false;
    if (status == STARLING_OK && self->lines.row[0]) {
        status = read_row(self, result, err);
        *found = status == STARLING_OK;
    }
    return status == STARLING_OK
               ? status
               : sl_wrap(err, status, "%s: line %zu", results->path, self->lines.line);
}

/* A letter for the kind of value that starts there. */
static char kind_of_value(const char *value)
{
    value += strspn(value, " \t");
    size_t digits = strspn(value, "-0123456789");
    return !digits ? *value : value[digits] && strchr(".eE", value[digits]) ? '.' : '0';
}

/* Whether the line has a key under one of its outermost, or a kind of value for one, that no line
 * had before. Only such lines are worth parsing twice. A full table only makes more of them look
 * new.
 */
static bool shows_something_new(json_reader *self)
{
    bool new = false;
    int depth = 0;
    uint64_t parent = 0;
    for (const char *at = self->lines.row; *(at += strcspn(at, "\"{}")); at++) {
        depth += (*at == '{') - (*at == '}');
        if (*at != '"')
            continue;
        uint64_t hash = depth == 1 ? 1 : parent;
        for (at++; *at && *at != '"'; at += *at == '\\' && at[1] ? 2 : 1)
            hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
        if (!*at)
            return true;
        const char *colon = at + 1 + strspn(at + 1, " \t");
        if (*colon != ':')
            continue;
        parent = depth == 1 ? hash : parent;
        hash = (hash ^ (uint8_t)kind_of_value(colon + 1)) * UINT64_C(0x9e3779b97f4a7c15);
        uint64_t *slot = &self->keys[(hash >> 40) % KEY_SLOTS];
        slot += *slot && *slot != hash && slot + 1 < self->keys + KEY_SLOTS;
        new |= *slot != hash;
        *slot = hash;
    }
    return new;
}

static sl_field_type type_of(const json_t *value)
{
    if (json_is_string(value))
        return SL_FIELD_TEXT;
    if (json_is_object(value) || json_is_array(value))
        return SL_FIELD_GROUP;
    return json_is_real(value)      ? SL_FIELD_DOUBLE
           : json_is_integer(value) ? SL_FIELD_INT64
                                    : SL_FIELD_BOOL;
}

/* `sample` gains the row's keys, each with the widest value seen. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as jansson parses */
static bool merge_row(json_t *sample, json_t *row)
{
    for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at), *earlier = json_object_get(sample, key);
        if (json_is_object(value) && json_is_object(earlier)) {
            if (!merge_row(earlier, value))
                return false;
        } else if ((!earlier || type_of(value) > type_of(earlier)) &&
                   json_object_set(sample, key, value) != 0) {
            return false;
        }
    }
    return true;
}

/* A bad row ends the survey, and is named when its turn comes. */
static starling_status survey_rows(json_reader *self, bool peeks, json_t *sample,
                                   starling_error *err)
{
    SL_TRY(parse_row(self, err));
    if (!merge_row(sample, self->row))
        return sl_out_of_memory(err);
    self->held = peeks || !sl_lines_can_rewind(&self->lines);
    if (self->held)
        return STARLING_OK;
    while (sl_lines_next(&self->lines, NULL) == STARLING_OK && self->lines.row[0]) {
        if (!shows_something_new(self))
            continue;
        if (parse_row(self, NULL) != STARLING_OK)
            break;
        if (!merge_row(sample, self->row))
            return sl_out_of_memory(err);
    }
    return sl_lines_rewind(&self->lines) ? STARLING_OK
                                         : sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
}

/* All within a null group count as held, but for optional columns that show nowhere else. `groups`
 * has a bit for each column group that shows. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the field table */
static void mark_held(sl_field *first, int count, const json_t *object, uint64_t *groups)
{
    for (sl_field *field = first; field < first + count; field += 1 + field->members) {
        const sl_column_group *group = field->column_group;
        uint64_t bit = group && group->off ? UINT64_C(1) << (group - sl_column_groups) : 0;
        const json_t *member = json_object_get(object, field->name);
        if (member)
            *groups |= bit;
        else if (json_is_null(object) && (*groups & bit) == bit)
            member = object;
        field->absent = !member;
        if (member)
            mark_held(field + 1, field->members, member, groups);
    }
}

static starling_status make_schema(sl_results *results, json_t *sample, starling_error *err)
{
    const char *scores[SL_MAX_MODELS + 1];
    size_t count = 0;
    json_t *classifications = json_object_get(sample, "classifications");
    for (void *at = json_object_iter(classifications); at && count < SL_COUNT(scores);
         at = json_object_iter_next(classifications, at))
        scores[count++] = json_object_iter_key(at);
    bool fits = json_object_get(sample, "reasons") && !json_object_get(sample, "candid") &&
                !json_object_get(sample, "jd") && !classifications;
    SL_TRY(
        sl_results_begin_schema(results, fits ? SL_ROWS_FITS : SL_ROWS_ALERTS, scores, count, err));
    sl_schema *schema = results->schema;
    if ((((json_reader *)results)->by_magnitudes = keys_fit_by_magnitudes(sample)))
        sl_schema_key_fit_by_magnitudes(schema);
    uint64_t groups = 0;
    for (int pass = 0; pass < 2; pass++) /* a null band can come before one that shows a group */
        mark_held(schema->fields, schema->count, sample, &groups);
    for (void *at = json_object_iter(sample); at; at = json_object_iter_next(sample, at)) {
        sl_added_column column = {json_object_iter_key(at), type_of(json_object_iter_value(at))};
        if (column.type == SL_FIELD_GROUP || sl_schema_find(schema, column.name))
            continue;
        SL_TRY(sl_schema_add(schema, column, err));
        snprintf(schema->fields[schema->count - 1].name, SL_FIELD_NAME_SIZE, "%s", column.name);
    }
    return sl_results_end_schema(results, err);
}

static starling_status start(json_reader *self, bool peeks, starling_error *err)
{
    SL_TRY(sl_lines_next(&self->lines, err));
    if (!self->lines.row[0])
        return sl_results_end_schema(&self->results, err);
    json_t *sample = json_object();
    starling_status status = sample ? survey_rows(self, peeks, sample, err) : sl_out_of_memory(err);
    if (status == STARLING_OK)
        status = make_schema(&self->results, sample, err);
    json_decref(sample);
    return status;
}

starling_status sl_json_results_open(const char *path, FILE *file, bool peeks, sl_results **results,
                                     starling_error *err)
{
    json_reader *self = (json_reader *)sl_results_new(sizeof *self, path);
    if (!self) {
        fclose(file);
        return sl_out_of_memory(err);
    }
    *results = &self->results;
    self->results.next = next;
    self->results.release = release;
    SL_TRY(sl_lines_open(&self->lines, path, file, false, err));
    starling_status status = start(self, peeks, err);
    if (status == STARLING_BAD_INPUT)
        return sl_wrap(err, status, "%s is not a starling result file", path);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}
