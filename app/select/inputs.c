#include "select/inputs.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "results/results.h"

enum { NUMBER_TEXT = 32 };

struct sl_inputs {
    sl_schema *schema;
    sl_results **files; /* all stay open, as the schema borrows their units */
    size_t count, current;
    int added_count;
    /* The current file's added columns and extra scores, and where each goes. */
    struct {
        const sl_field *from;
        sl_field to;
    } *moves;
    int move_count; /* -1 until the file is begun */
    sl_value *added;
    char (*spelt)[NUMBER_TEXT]; /* for a number in a column that is text in another file */
    sl_buffer digits;
};

static const sl_schema *schema_of(const sl_results *file) { return sl_results_about(file)->schema; }

static bool is_extra_score(const sl_field *field)
{
    return field->is_score && field->offset >= offsetof(sl_result, scores[SL_STANDARD_MODELS]);
}

static starling_status begin_schema(sl_inputs *self, starling_error *err)
{
    const char *extra[SL_MAX_MODELS];
    int count = 0;
    for (size_t i = 0; i < self->count; i++) {
        const sl_schema *own = schema_of(self->files[i]);
        for (int model = SL_STANDARD_MODELS; model < own->model_count; model++) {
            int at = 0;
            while (at < count && strcasecmp(extra[at], own->models[model]) != 0)
                at++;
            if (at == count && count < SL_MAX_MODELS)
                extra[count++] = own->models[model];
        }
    }
    SL_TRY(sl_schema_new(schema_of(self->files[0])->kind, extra, count, &self->schema, err));
    for (int i = 0; i < self->schema->count; i++)
        self->schema->fields[i].absent = true;
    return STARLING_OK;
}

static starling_status take_column(sl_schema *all, const sl_field *own, starling_error *err)
{
    const sl_field *found = own->is_added || own->is_score ? sl_schema_column(all, own->flat)
                                                           : sl_schema_find(all, own->path);
    if (!found || found->is_added != own->is_added)
        return sl_schema_add(
            all, (sl_added_column){own->flat, own->type, own->unit, own->description, own->size},
            err);
    sl_field *field = &all->fields[found - all->fields];
    field->absent = false;
    field->type = field->is_added ? sl_wider_type(field->type, own->type) : field->type;
    return STARLING_OK;
}

static starling_status open_files(sl_inputs *self, const char *const *paths, size_t count,
                                  sl_listener listener, starling_error *err)
{
    if (!(self->files = (sl_results **)calloc(count, sizeof(sl_results *))))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++, self->count++) {
        const char *path = strcmp(paths[i], "-") == 0 ? "/dev/stdin" : paths[i];
        SL_TRY(sl_results_open_any(path, &self->files[i], err));
    }
    for (size_t i = 0; i < count; i++) {
        sl_row_kind first = schema_of(self->files[0])->kind, kind = schema_of(self->files[i])->kind;
        if (kind != first)
            return sl_fail(err, STARLING_BAD_INPUT, "%s holds %s, but %s holds %s", paths[0],
                           sl_row_kinds[first].contents, paths[i], sl_row_kinds[kind].contents);
        if (sl_results_about(self->files[i])->caveat)
            sl_tell(&listener, "%s", sl_results_about(self->files[i])->caveat);
    }
    SL_TRY(begin_schema(self, err));
    for (size_t i = 0; i < count; i++) {
        const sl_schema *own = schema_of(self->files[i]);
        for (const sl_field *field = own->fields; field < own->fields + own->count; field++)
            if (!field->absent && field->type != SL_FIELD_GROUP)
                SL_TRY(take_column(self->schema, field, err));
    }
    self->added_count = self->schema->added_count;
    size_t room = (size_t)self->added_count + SL_MAX_MODELS;
    self->moves = calloc(room, sizeof *self->moves);
    self->added = calloc(room, sizeof *self->added);
    self->spelt = calloc(room, sizeof *self->spelt);
    return self->moves && self->added && self->spelt ? STARLING_OK : sl_out_of_memory(err);
}

starling_status sl_inputs_open(const char *const *paths, size_t count, sl_listener listener,
                               sl_inputs **inputs, starling_error *err)
{
    sl_inputs *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->move_count = -1;
    starling_status status = open_files(self, paths, count, listener, err);
    if (status == STARLING_OK)
        *inputs = self;
    else
        sl_inputs_close(self);
    return status;
}

void sl_inputs_close(sl_inputs *inputs)
{
    if (!inputs)
        return;
    sl_schema_free(inputs->schema);
    for (size_t i = 0; i < inputs->count; i++)
        sl_results_close(inputs->files[i]);
    free((void *)inputs->files);
    free(inputs->moves);
    free(inputs->added);
    free(inputs->spelt);
    sl_buffer_free(&inputs->digits);
    free(inputs);
}

sl_schema *sl_inputs_schema(sl_inputs *inputs) { return inputs->schema; }

/* A column that a new match has replaced goes nowhere. */
static void plan_moves(sl_inputs *self)
{
    const sl_schema *own = schema_of(self->files[self->current]);
    self->move_count = 0;
    for (int i = 0; i < own->column_count; i++) {
        const sl_field *from = own->columns[i], *to = sl_schema_column(self->schema, from->flat);
        if (to && (from->is_added ? to->is_added && to->slot < self->added_count
                                  : is_extra_score(from))) {
            self->moves[self->move_count].from = from;
            self->moves[self->move_count++].to = *to;
        }
    }
}

static sl_value widened(sl_inputs *self, sl_value value, const sl_field *from, const sl_field *to)
{
    if (value.null || from->type == SL_FIELD_TEXT || sl_field_is_integer(to))
        return value;
    if (to->type != SL_FIELD_TEXT)
        return (sl_value){.number =
                              sl_field_is_integer(from) ? (double)value.integer : value.number};
    sl_buffer_clear(&self->digits);
    if (sl_field_is_integer(from))
        sl_buffer_integer(&self->digits, value.integer);
    else
        sl_buffer_number(&self->digits, value.number);
    snprintf(self->spelt[to->slot], NUMBER_TEXT, "%s", sl_buffer_string(&self->digits));
    return (sl_value){.text = self->spelt[to->slot]};
}

static void move_values(sl_inputs *self, sl_result *result)
{
    float scores[SL_MAX_MODELS];
    for (int i = 0; i < SL_MAX_MODELS; i++)
        scores[i] = i < SL_STANDARD_MODELS ? result->scores[i] : NAN;
    for (int i = 0; i < self->added_count; i++)
        self->added[i] = (sl_value){.null = true};
    for (int i = 0; i < self->move_count; i++) {
        const sl_field *from = self->moves[i].from, *to = &self->moves[i].to;
        sl_value value = sl_field_get(from, result);
        if (to->is_added)
            self->added[to->slot] = widened(self, value, from, to);
        else
            scores[(to->offset - offsetof(sl_result, scores)) / sizeof(float)] =
                (float)value.number;
    }
    memcpy(result->scores, scores, sizeof scores);
    result->added = self->added;
}

starling_status sl_inputs_next(sl_inputs *inputs, sl_result *result, bool *found,
                               starling_error *err)
{
    for (*found = false; inputs->current < inputs->count;
         inputs->current++, inputs->move_count = -1) {
        if (inputs->move_count < 0)
            plan_moves(inputs);
        SL_TRY(sl_results_next(inputs->files[inputs->current], result, found, err));
        if (*found) {
            move_values(inputs, result);
            return inputs->digits.failed ? sl_out_of_memory(err) : STARLING_OK;
        }
    }
    return STARLING_OK;
}
