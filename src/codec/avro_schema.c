#include "codec/avro_schema.h"

#include "base/buffer.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PRIMITIVE_COUNT = SL_AVRO_STRING + 1, NAME_SIZE = 1024 };

static const char *const kind_names[] = {"null",   "boolean", "int",    "long", "float",
                                         "double", "bytes",   "string", "enum", "fixed",
                                         "record", "array",   "map"};

static const sl_avro_type primitives[PRIMITIVE_COUNT] = {
    {.kind = SL_AVRO_NULL, .weightless = true},
    {.kind = SL_AVRO_BOOLEAN},
    {.kind = SL_AVRO_INT},
    {.kind = SL_AVRO_LONG},
    {.kind = SL_AVRO_FLOAT},
    {.kind = SL_AVRO_DOUBLE},
    {.kind = SL_AVRO_BYTES},
    {.kind = SL_AVRO_STRING},
};

struct sl_avro_schema {
    const sl_avro_type *root;
    sl_avro_type **types; /* owns all but the primitives */
    size_t count, capacity;
    json_t *named; /* while parsing: a full name to its place in `types` */
};

/* Where in the schema a type stands. */
typedef struct {
    sl_avro_schema *schema;
    const char *enclosing; /* the full name of the nearest record, or "" */
    int depth;
} scope;

static starling_status parse_type(scope at, const json_t *json, const sl_avro_type **type,
                                  starling_error *err);

static int find_kind(const char *name)
{
    for (size_t kind = 0; kind < SL_COUNT(kind_names); kind++)
        if (strcmp(name, kind_names[kind]) == 0)
            return (int)kind;
    return strcmp(name, "error") == 0 ? SL_AVRO_RECORD : -1;
}

static sl_avro_type *new_type(sl_avro_schema *schema, sl_avro_kind kind)
{
    if (!sl_reserve((void *)&schema->types, &schema->capacity, schema->count + 1,
                    sizeof(sl_avro_type *)))
        return NULL;
    sl_avro_type *type = calloc(1, sizeof *type);
    if (type) {
        type->kind = kind;
        schema->types[schema->count++] = type;
    }
    return type;
}

/* A name without a dot lies in `space` or, if that is NULL, in the enclosing record's namespace. */
static starling_status qualify(scope at, const char *name, const char *space, char full[NAME_SIZE],
                               starling_error *err)
{
    const char *dot = strrchr(at.enclosing, '.');
    int length = space ? (int)strlen(space) : dot ? (int)(dot - at.enclosing) : 0;
    if (strchr(name, '.'))
        length = 0;
    if (snprintf(full, NAME_SIZE, "%.*s%s%s", length, space ? space : at.enclosing,
                 length ? "." : "", name) >= NAME_SIZE)
        return sl_fail(err, STARLING_BAD_INPUT, "a name is longer than the limit of %d bytes",
                       NAME_SIZE - 1);
    return STARLING_OK;
}

static starling_status look_up(scope at, const char *name, const sl_avro_type **type,
                               starling_error *err)
{
    int kind = find_kind(name);
    if (kind >= 0 && kind < PRIMITIVE_COUNT) {
        *type = &primitives[kind];
        return STARLING_OK;
    }
    char full[NAME_SIZE];
    SL_TRY(qualify(at, name, NULL, full, err));
    const json_t *place = json_object_get(at.schema->named, full);
    if (!place)
        place = json_object_get(at.schema->named, name); /* in the null namespace */
    if (!place || !at.schema->types)
        return sl_fail(err, STARLING_BAD_INPUT, "the type \"%.100s\" is not defined", name);
    *type = at.schema->types[json_integer_value(place)];
    return STARLING_OK;
}

/* Registers the newest type under its name. */
static starling_status define(scope at, const json_t *json, sl_avro_type *type, starling_error *err)
{
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!name)
        return sl_fail(err, STARLING_BAD_INPUT, "a %s has no name", kind_names[type->kind]);
    char full[NAME_SIZE];
    SL_TRY(qualify(at, name, json_string_value(json_object_get(json, "namespace")), full, err));
    type->name = strdup(full);
    if (!type->name || json_object_set_new(at.schema->named, full,
                                           json_integer((json_int_t)at.schema->count - 1)) != 0)
        return sl_out_of_memory(err);
    return STARLING_OK;
}

static sl_avro_member make_field(const sl_avro_type *type)
{
    sl_avro_member field = {.type = type};
    if (type->kind == SL_AVRO_UNION && type->count == 2) {
        for (int null = 0; null < 2; null++)
            if (type->members[null].type->kind == SL_AVRO_NULL)
                field = (sl_avro_member){.type = type->members[1 - null].type,
                                         .optional = true,
                                         .null_byte = (uint8_t)(2 * null)};
    }
    return field;
}

static starling_status parse_fields(scope at, const json_t *fields, sl_avro_type *record,
                                    starling_error *err)
{
    if (!json_is_array(fields))
        return sl_fail(err, STARLING_BAD_INPUT, "the record %.100s has no fields", record->name);
    record->members = calloc(json_array_size(fields) + 1, sizeof *record->members);
    if (!record->members)
        return sl_out_of_memory(err);
    at.enclosing = record->name;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *json = json_array_get(fields, i);
        const char *name = json_string_value(json_object_get(json, "name"));
        if (!name)
            return sl_fail(err, STARLING_BAD_INPUT, "a field of %.100s has no name", record->name);
        const sl_avro_type *type;
        SL_TRY(parse_type(at, json_object_get(json, "type"), &type, err));
        if (type->weightless)
            continue;
        sl_avro_member *field = &record->members[record->count++];
        *field = make_field(type);
        field->name = strdup(name);
        if (!field->name)
            return sl_out_of_memory(err);
    }
    record->weightless = record->count == 0;
    return STARLING_OK;
}

static starling_status parse_union(scope at, const json_t *json, const sl_avro_type **result,
                                   starling_error *err)
{
    sl_avro_type *type = new_type(at.schema, SL_AVRO_UNION);
    if (!type || !(type->members = calloc(json_array_size(json) + 1, sizeof *type->members)))
        return sl_out_of_memory(err);
    for (; type->count < json_array_size(json); type->count++) {
        sl_avro_member *branch = &type->members[type->count];
        SL_TRY(parse_type(at, json_array_get(json, type->count), &branch->type, err));
        if (branch->type->kind == SL_AVRO_UNION)
            return sl_fail(err, STARLING_BAD_INPUT, "a union holds another union");
    }
    *result = type;
    return STARLING_OK;
}

static starling_status parse_symbols(const json_t *symbols, sl_avro_type *type, starling_error *err)
{
    if (!(type->members = calloc(json_array_size(symbols) + 1, sizeof *type->members)))
        return sl_out_of_memory(err);
    for (; type->count < json_array_size(symbols); type->count++) {
        const char *symbol = json_string_value(json_array_get(symbols, type->count));
        if (!(type->members[type->count].name = strdup(symbol ? symbol : "")))
            return sl_out_of_memory(err);
    }
    return STARLING_OK;
}

static starling_status parse_complex(scope at, const json_t *json, sl_avro_type *type,
                                     starling_error *err)
{
    if (type->kind == SL_AVRO_ARRAY || type->kind == SL_AVRO_MAP) {
        const char *key = type->kind == SL_AVRO_ARRAY ? "items" : "values";
        return parse_type(at, json_object_get(json, key), &type->items, err);
    }
    SL_TRY(define(at, json, type, err));
    if (type->kind == SL_AVRO_RECORD)
        return parse_fields(at, json_object_get(json, "fields"), type, err);
    if (type->kind == SL_AVRO_ENUM)
        return parse_symbols(json_object_get(json, "symbols"), type, err);
    if (type->kind == SL_AVRO_FIXED) {
        const json_t *size = json_object_get(json, "size");
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            return sl_fail(err, STARLING_BAD_INPUT, "the fixed %.100s has no size", type->name);
        type->size = (size_t)json_integer_value(size);
        type->weightless = type->size == 0;
    }
    return STARLING_OK;
}

static starling_status parse_type(scope at, const json_t *json, const sl_avro_type **type,
                                  starling_error *err)
{
    if (++at.depth > SL_AVRO_MAX_DEPTH)
        return sl_fail(err, STARLING_BAD_INPUT, "types nest deeper than the limit of %d",
                       SL_AVRO_MAX_DEPTH);
    if (json_is_string(json))
        return look_up(at, json_string_value(json), type, err);
    if (json_is_array(json))
        return parse_union(at, json, type, err);
    if (!json_is_object(json))
        return sl_fail(err, STARLING_BAD_INPUT, "a type is missing");
    const json_t *inner = json_object_get(json, "type");
    int kind = json_is_string(inner) ? find_kind(json_string_value(inner)) : -1;
    if (kind < PRIMITIVE_COUNT) /* only annotations, such as a logical type, surround it */
        return parse_type(at, inner, type, err);
    sl_avro_type *complex = new_type(at.schema, (sl_avro_kind)kind);
    if (!complex)
        return sl_out_of_memory(err);
    *type = complex;
    return parse_complex(at, json, complex, err);
}

starling_status sl_avro_schema_parse(sl_bytes json, sl_avro_schema **schema, starling_error *err)
{
    if (json.size > SL_AVRO_MAX_SCHEMA_BYTES)
        return sl_fail(err, STARLING_BAD_INPUT, "the schema is larger than the limit of %d MiB",
                       SL_AVRO_MAX_SCHEMA_BYTES >> 20);
    json_error_t syntax;
    size_t flags =
        JSON_DECODE_ANY | JSON_ALLOW_NUL; /* the default of a `bytes` field can hold one */
    json_t *document = json_loadb((const char *)json.data, json.size, flags, &syntax);
    if (!document)
        return sl_fail(err, STARLING_BAD_INPUT, "the schema is not JSON: %s", syntax.text);
    sl_avro_schema *parsed = calloc(1, sizeof *parsed);
    if (!parsed) {
        json_decref(document);
        return sl_out_of_memory(err);
    }
    parsed->named = json_object();
    starling_status status = parse_type((scope){parsed, "", 0}, document, &parsed->root, err);
    json_decref(parsed->named);
    json_decref(document);
    if (status != STARLING_OK) {
        sl_avro_schema_free(parsed);
        return sl_wrap(err, status, "bad schema");
    }
    *schema = parsed;
    return STARLING_OK;
}

const sl_avro_type *sl_avro_schema_root(const sl_avro_schema *schema) { return schema->root; }

void sl_avro_schema_free(sl_avro_schema *schema)
{
    if (!schema)
        return;
    for (size_t i = 0; i < schema->count; i++) {
        sl_avro_type *type = schema->types[i];
        for (size_t member = 0; member < type->count; member++)
            free(type->members[member].name);
        free(type->members);
        free(type->name);
        free(type);
    }
    free((void *)schema->types);
    free(schema);
}
