/* The fields of a result, as every format, the library and the reference page present them. */
#pragma once

#include "record/result.h"

typedef enum {
    SL_FIELD_BOOL,
    SL_FIELD_INT32,
    SL_FIELD_INT64,
    SL_FIELD_FLOAT,
    SL_FIELD_DOUBLE,
    SL_FIELD_TEXT,
    SL_FIELD_BAND,    /* read as text: its letter */
    SL_FIELD_WARNING, /* read as text: SL_UNTRAINED_WARNING */
    SL_FIELD_REASONS, /* read as text: a line for each */
    SL_FIELD_GROUP
} sl_field_type;

#define SL_UNTRAINED_WARNING "untrained networks: the scores mean nothing"

enum { SL_FIELD_NAME_SIZE = 96, SL_MAX_GUARDS = 4 };

typedef struct {
    char name[SL_FIELD_NAME_SIZE]; /* its key in JSON and BSON, such as "rate" */
    char path[SL_FIELD_NAME_SIZE]; /* "properties.photstats.g.rising.rate" */
    char flat[SL_FIELD_NAME_SIZE]; /* its column, "g_rising_rate"; empty if it has none */
    sl_field_type type;
    const char *unit, *description; /* the unit may be empty */
    bool is_score;
    bool nan_on_wire;    /* BOOM stores `number`, which may be NaN, where the value is null */
    int members;         /* of a group: how many of the next fields lie within it, at any depth */
    bool nullable;       /* of a group: it is null when absent; others keep their keys */
    size_t offset, size; /* in sl_result */
    int guard_count;
    size_t guards[SL_MAX_GUARDS]; /* offsets of the `present` members that must be true */
} sl_field;

/* Which member of an sl_value a field uses; the others use `text`. */
static inline bool sl_field_is_integer(const sl_field *field)
{
    return field->type == SL_FIELD_BOOL || field->type == SL_FIELD_INT32 ||
           field->type == SL_FIELD_INT64;
}

static inline bool sl_field_is_number(const sl_field *field)
{
    return field->type == SL_FIELD_FLOAT || field->type == SL_FIELD_DOUBLE;
}

/* The field table, expanded for one set of models. Read-only, so threads may share it. */
typedef struct {
    sl_field *fields; /* in order; a group comes before its members */
    int count;
    const sl_field **columns; /* the fields that have a flat name */
    int column_count;
    bool fits_only; /* object_id, villar_fit and reasons alone */
    int model_count;
    char models[SL_MAX_MODELS][SL_NAME_SIZE]; /* the standard ones first */
} sl_schema;

/* `extra_models` names the scores that follow the standard ones. A name that could not be a column
 * is STARLING_BAD_ARGUMENT. */
starling_status sl_schema_new(bool fits_only, const char *const *extra_models, int extra_count,
                              sl_schema **schema, starling_error *err);
void sl_schema_free(sl_schema *schema); /* accepts NULL */

/* NULL if there is none. A column's letter case does not matter, as in SQL. */
const sl_field *sl_schema_find(const sl_schema *schema, const char *path);
const sl_field *sl_schema_column(const sl_schema *schema, const char *flat);

/* Only the member that suits the field's type is set. */
typedef struct {
    bool null;        /* absent, not finite or empty */
    int64_t integer;  /* also a bool */
    double number;    /* a float is widened; NaN if absent */
    const char *text; /* borrowed from the result; not always valid UTF-8; "" if absent */
} sl_value;

sl_value sl_field_get(const sl_field *field, const sl_result *result);

/* A text value as a column holds it: valid UTF-8, with reasons joined by "; ". */
void sl_column_text(sl_buffer *cell, const sl_field *field, const char *text);

/* Makes every value null that can be, and the others zero. */
void sl_result_blank(const sl_schema *schema, sl_result *result);

/* Stores a value in a blanked result and marks its groups present. A null changes nothing. False
 * if the value does not fit the field. Reasons may be joined by newlines or by "; ". */
bool sl_field_set(const sl_field *field, sl_result *result, sl_value value);

typedef struct {
    void (*begin)(void *context, const sl_field *group);
    /* Also called, with a null, for a nullable group that is absent. */
    void (*value)(void *context, const sl_field *field, sl_value value);
    void (*end)(void *context, const sl_field *group);
} sl_visitor;

/* Visits the members of `group` in order, or the whole result if `group` is NULL. */
void sl_result_walk(const sl_schema *schema, const sl_field *group, const sl_result *result,
                    const sl_visitor *visitor, void *context);
