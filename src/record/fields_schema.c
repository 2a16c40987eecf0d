/* Expands the field table into a schema. */
#include "record/fields_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    sl_schema *schema;
    size_t capacity;
    const char *const *extra_models;
    int extra_count;
    const char *too_deep; /* the name of a row within too many guarded groups */
} expansion;

static void append_name(char name[SL_FIELD_NAME_SIZE], const char *part, const char *band)
{
    size_t length = strlen(name);
    for (; *part && length + 1 < SL_FIELD_NAME_SIZE; part++)
        name[length++] = *(*part == '@' && band ? band : part);
    name[length] = '\0';
}

/* What a row inherits from the groups around it. */
typedef struct {
    sl_field group;
    const char *band;
    bool has_columns, too_deep;
} scope;

static scope enter(const scope *outer, const sl_field_row *row)
{
    scope inner = *outer;
    sl_field *field = &inner.group;
    inner.band = row->band ? row->band : outer->band;
    inner.has_columns = outer->has_columns && row->flat;
    field->name[0] = '\0';
    append_name(field->name, row->name, inner.band);
    append_name(field->path, field->path[0] && row->name[0] ? "." : "", NULL);
    append_name(field->path, field->name, NULL);
    append_name(field->flat, row->flat ? row->flat : "", inner.band);
    field->type = row->type;
    field->unit = row->unit;
    field->description = row->description;
    field->is_score |= row->takes_extra;
    field->nan_on_wire |= row->nan_on_wire;
    field->nullable = row->nullable;
    field->offset += row->offset;
    field->size = row->size;
    inner.too_deep |= row->guarded && field->guard_count == SL_MAX_GUARDS;
    if (row->guarded && !inner.too_deep)
        field->guards[field->guard_count++] = field->offset;
    return inner;
}

static bool add_field(expansion *state, const scope *at)
{
    sl_schema *schema = state->schema;
    if (!sl_reserve((void *)&schema->fields, &state->capacity, (size_t)schema->count + 1,
                    sizeof(sl_field)))
        return false;
    sl_field *field = &schema->fields[schema->count++];
    *field = at->group;
    bool is_group = field->type == SL_FIELD_GROUP;
    if (is_group || !at->has_columns)
        field->flat[0] = '\0';
    field->is_score &= !is_group;
    field->nan_on_wire &= sl_field_is_number(field);
    if (field->is_score)
        snprintf(schema->models[schema->model_count++], SL_NAME_SIZE, "%.63s", field->name);
    return true;
}

static bool add_extra_scores(expansion *state, const scope *group)
{
    for (int i = 0; i < state->extra_count; i++) {
        sl_field_row row = {
            .name = state->extra_models[i],
            .flat = state->extra_models[i],
            .unit = "",
            .description = "The score of a network given with --model",
            .type = SL_FIELD_FLOAT,
            .offset =
                offsetof(sl_result, scores) + sizeof(float) * (size_t)(SL_STANDARD_MODELS + i),
            .size = sizeof(float),
        };
        scope score = enter(group, &row);
        if (!add_field(state, &score))
            return false;
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the table */
static bool add_row(expansion *state, const scope *outer, const sl_field_row *row)
{
    scope inner = enter(outer, row);
    int index = state->schema->count;
    if (inner.too_deep) {
        state->too_deep = row->name;
        return false;
    }
    if (row->name[0] && !add_field(state, &inner))
        return false;
    for (const sl_field_row *member = row->members; member && member->name; member++)
        if (!add_row(state, &inner, member))
            return false;
    if (row->takes_extra && !add_extra_scores(state, &inner))
        return false;
    if (row->name[0])
        state->schema->fields[index].members = state->schema->count - index - 1;
    return true;
}

static bool expand(expansion *state, const sl_field_row *rows)
{
    sl_schema *schema = state->schema;
    const scope top = {.has_columns = true};
    for (const sl_field_row *row = rows; row->name; row++)
        if ((row->of_fits || !schema->fits_only) && !add_row(state, &top, row))
            return false;
    schema->columns = (const sl_field **)calloc((size_t)schema->count + 1, sizeof(sl_field *));
    if (!schema->columns)
        return false;
    for (int i = 0; i < schema->count; i++)
        if (schema->fields[i].flat[0])
            schema->columns[schema->column_count++] = &schema->fields[i];
    return true;
}

static starling_status check_model_name(const sl_schema *schema, const char *name,
                                        starling_error *err)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    size_t length = strlen(name);
    if (length == 0 || length >= SL_NAME_SIZE || strspn(name, allowed) != length || name[0] <= '9')
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the model name \"%s\" must be a letter and then up to %d letters, digits "
                       "or underscores",
                       name, SL_NAME_SIZE - 2);
    /* SQLite ignores case, and gives each row `run` and `rowid` too. */
    int uses = strcasecmp(name, "run") == 0 || strcasecmp(name, "rowid") == 0;
    for (int i = 0; i < schema->column_count; i++)
        uses += strcasecmp(name, schema->columns[i]->flat) == 0;
    if (uses > 1)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the model name \"%s\" is already the name of a column", name);
    return STARLING_OK;
}

starling_status sl_schema_expand(const sl_field_row *rows, bool fits_only,
                                 const char *const *extra_models, int extra_count,
                                 sl_schema **schema, starling_error *err)
{
    if (extra_count > SL_MAX_MODELS - SL_STANDARD_MODELS)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "more than the limit of %d extra models",
                       SL_MAX_MODELS - SL_STANDARD_MODELS);
    expansion state = {calloc(1, sizeof(sl_schema)), 0, extra_models, extra_count};
    if (!state.schema)
        return sl_out_of_memory(err);
    state.schema->fits_only = fits_only;
    starling_status status = expand(&state, rows) ? STARLING_OK : sl_out_of_memory(err);
    if (state.too_deep)
        status = sl_fail(err, STARLING_BAD_ARGUMENT, "%s is within more than %d nullable groups",
                         state.too_deep, SL_MAX_GUARDS);
    for (int i = 0; i < extra_count && status == STARLING_OK; i++)
        status = check_model_name(state.schema, extra_models[i], err);
    if (status == STARLING_OK)
        *schema = state.schema;
    else
        sl_schema_free(state.schema);
    return status;
}

starling_status sl_schema_new(bool fits_only, const char *const *extra_models, int extra_count,
                              sl_schema **schema, starling_error *err)
{
    return sl_schema_expand(sl_result_rows, fits_only, extra_models, extra_count, schema, err);
}

void sl_schema_free(sl_schema *schema)
{
    if (!schema)
        return;
    free((void *)schema->columns);
    free(schema->fields);
    free(schema);
}

const sl_field *sl_schema_find(const sl_schema *schema, const char *path)
{
    for (int i = 0; i < schema->count; i++)
        if (strcmp(schema->fields[i].path, path) == 0)
            return &schema->fields[i];
    return NULL;
}

const sl_field *sl_schema_column(const sl_schema *schema, const char *flat)
{
    for (int i = 0; i < schema->column_count; i++)
        if (strcasecmp(schema->columns[i]->flat, flat) == 0)
            return schema->columns[i];
    return NULL;
}
