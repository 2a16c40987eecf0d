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
    bool of_documents;
    int never_null_count;
    starling_error *err;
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
    bool has_columns;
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
    if (row->in)
        field->column_group = sl_column_group_named(row->in, strlen(row->in));
    if (row->stored_in)
        field->column_group = row->stored_in;
    if (row->only_if)
        field->guards[field->guard_count++] = outer->group.offset + row->only_if - 1;
    if (row->guarded)
        field->guards[field->guard_count++] = field->offset;
    return inner;
}

static bool yields_to_a_model(const expansion *state, const sl_field *field)
{
    for (int i = 0; field->column_group && field->column_group->yields && i < state->extra_count;
         i++)
        if (strcasecmp(field->flat, state->extra_models[i]) == 0)
            return true;
    return false;
}

static starling_status add_field(expansion *state, const scope *at)
{
    sl_schema *schema = state->schema;
    if (!sl_reserve((void *)&schema->fields, &state->capacity, (size_t)schema->count + 1,
                    sizeof(sl_field)))
        return sl_out_of_memory(state->err);
    sl_field *field = &schema->fields[schema->count++];
    *field = at->group;
    bool is_group = field->type == SL_FIELD_GROUP;
    if (is_group || !at->has_columns || yields_to_a_model(state, field))
        field->flat[0] = '\0';
    field->is_score &= !is_group;
    field->nan_on_wire &= sl_field_is_number(field);
    if (field->is_score)
        snprintf(schema->models[schema->model_count++], SL_NAME_SIZE, "%.63s", field->name);
    if (sl_field_is_never_null(field) &&
        (field->slot = state->never_null_count++) == SL_MAX_NEVER_NULL)
        return sl_fail(state->err, STARLING_BAD_ARGUMENT,
                       "more than %d fields are integers or flags", SL_MAX_NEVER_NULL);
    return STARLING_OK;
}

static starling_status add_extra_scores(expansion *state, const scope *group)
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
        SL_TRY(add_field(state, &score));
    }
    return STARLING_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the table */
static starling_status add_row(expansion *state, const scope *outer, const sl_field_row *row)
{
    if (row->stored_in && !state->of_documents)
        return STARLING_OK;
    if (outer->group.guard_count + row->guarded + (row->only_if != 0) > SL_MAX_GUARDS)
        return sl_fail(state->err, STARLING_BAD_ARGUMENT, "%s nests more than %d nullable groups",
                       row->name, SL_MAX_GUARDS);
    scope inner = enter(outer, row);
    if (row->in && !inner.group.column_group)
        return sl_fail(state->err, STARLING_BAD_ARGUMENT, "no column group is named %s", row->in);
    int index = state->schema->count;
    if (row->name[0])
        SL_TRY(add_field(state, &inner));
    for (const sl_field_row *member = row->members; member && member->name; member++)
        SL_TRY(add_row(state, &inner, member));
    if (row->takes_extra)
        SL_TRY(add_extra_scores(state, &inner));
    if (row->name[0])
        state->schema->fields[index].members = state->schema->count - index - 1;
    return STARLING_OK;
}

static starling_status expand(expansion *state, const sl_field_row *rows)
{
    const scope top = {.has_columns = true};
    for (const sl_field_row *row = rows; row->name; row++)
        if (row->of_fits || state->schema->kind == SL_ROWS_ALERTS)
            SL_TRY(add_row(state, &top, row));
    return sl_schema_list_columns(state->schema, state->err);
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

static starling_status make_schema(expansion *state, const sl_field_row *rows, sl_row_kind kind,
                                   sl_schema **schema)
{
    if (state->extra_count > SL_MAX_MODELS - SL_STANDARD_MODELS)
        return sl_fail(state->err, STARLING_BAD_ARGUMENT, "more than the limit of %d extra models",
                       SL_MAX_MODELS - SL_STANDARD_MODELS);
    if (!(state->schema = calloc(1, sizeof(sl_schema))))
        return sl_out_of_memory(state->err);
    state->schema->kind = kind;
    starling_status status = expand(state, rows);
    for (int i = 0; i < state->extra_count && status == STARLING_OK; i++)
        status = check_model_name(state->schema, state->extra_models[i], state->err);
    if (status == STARLING_OK)
        *schema = state->schema;
    else
        sl_schema_free(state->schema);
    return status;
}

starling_status sl_schema_expand(const sl_field_row *rows, sl_row_kind kind,
                                 const char *const *extra_models, int extra_count,
                                 sl_schema **schema, starling_error *err)
{
    expansion state = {NULL, 0, extra_models, extra_count, .err = err};
    return make_schema(&state, rows, kind, schema);
}

starling_status sl_schema_of_documents(const char *const *extra_models, int extra_count,
                                       sl_schema **schema, starling_error *err)
{
    expansion state = {NULL, 0, extra_models, extra_count, .of_documents = true, .err = err};
    return make_schema(&state, sl_result_rows, SL_ROWS_ALERTS, schema);
}

starling_status sl_schema_new(sl_row_kind kind, const char *const *extra_models, int extra_count,
                              sl_schema **schema, starling_error *err)
{
    return sl_schema_expand(sl_result_rows, kind, extra_models, extra_count, schema, err);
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
