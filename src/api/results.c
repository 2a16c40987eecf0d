/* Results in memory, as columns. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"

typedef struct {
    sl_field field;
    starling_column view; /* its arrays are set when the results are finished */
    sl_buffer nulls, values;
    sl_buffer words; /* the unit and the description, which may be a catalogue's */
} column;

struct starling_results {
    size_t rows;
    sl_faults faults;
    int count;
    column columns[];
};

void sl_faults_add(sl_faults *faults, const char *message)
{
    if (faults->count < SL_MAX_FAULT_MESSAGES)
        faults->messages[faults->count] = message ? strdup(message) : NULL;
    faults->count++;
}

void sl_faults_free(sl_faults *faults)
{
    for (int i = 0; i < SL_MAX_FAULT_MESSAGES; i++)
        free(faults->messages[i]);
}

static starling_type type_of(const sl_field *field)
{
    if (sl_field_is_integer(field))
        return field->type == SL_FIELD_BOOL ? STARLING_TYPE_BOOL : STARLING_TYPE_INTEGER;
    return sl_field_is_number(field) ? STARLING_TYPE_NUMBER : STARLING_TYPE_TEXT;
}

starling_results *sl_collection_new(const sl_field *const *columns, int count)
{
    starling_results *results = calloc(1, sizeof *results + (size_t)count * sizeof(column));
    if (!results)
        return NULL;
    results->count = count;
    for (int i = 0; i < count; i++) {
        sl_field *field = &results->columns[i].field;
        *field = *columns[i];
        sl_buffer *words = &results->columns[i].words;
        sl_buffer_printf(words, "%s%c%s", field->unit, '\0', field->description);
        if (words->failed) {
            starling_results_free(results);
            return NULL;
        }
        const char *unit = sl_buffer_string(words);
        results->columns[i].view = (starling_column){
            field->flat, unit, unit + strlen(unit) + 1, type_of(field),
            .nullable = field->guard_count > 0 || field->is_added || !sl_field_is_integer(field)};
    }
    return results;
}

static bool add_value(column *to, sl_value value)
{
    sl_buffer_append(&to->nulls, &(uint8_t){value.null}, 1);
    if (to->view.type == STARLING_TYPE_NUMBER) {
        sl_buffer_append(&to->values, &(double){value.null ? NAN : value.number}, sizeof(double));
    } else if (to->view.type != STARLING_TYPE_TEXT) {
        sl_buffer_append(&to->values, &value.integer, sizeof value.integer);
    } else {
        sl_buffer text = {0};
        sl_column_text(&text, &to->field, value.text);
        to->values.failed |= text.failed;
        sl_buffer_append(&to->values, (const void *)&text.data, sizeof text.data);
        if (to->values.failed)
            sl_buffer_free(&text);
    }
    return !to->nulls.failed && !to->values.failed;
}

bool sl_collection_add(starling_results *results, const sl_value *row)
{
    for (int i = 0; i < results->count; i++)
        if (!add_value(&results->columns[i], row[i]))
            return false;
    results->rows++;
    return true;
}

bool sl_collection_add_results(starling_results *results, const sl_result *rows, size_t count)
{
    for (size_t row = 0; row < count; row++)
        for (column *to = results->columns; to < results->columns + results->count; to++)
            if (!add_value(to, sl_field_get(&to->field, &rows[row])))
                return false;
    results->rows += count;
    return true;
}

sl_faults *sl_collection_faults(starling_results *results) { return &results->faults; }

starling_status sl_collection_finish(starling_results *results, starling_status status,
                                     starling_results **finished)
{
    if (status != STARLING_OK) {
        starling_results_free(results);
        return status;
    }
    for (column *at = results->columns; at < results->columns + results->count; at++) {
        const void *values = at->values.data;
        at->view.nulls = at->nulls.data;
        if (at->view.type == STARLING_TYPE_NUMBER)
            at->view.numbers = values;
        else if (at->view.type == STARLING_TYPE_TEXT)
            at->view.texts = (const char *const *)values;
        else
            at->view.integers = values;
    }
    *finished = results;
    return STARLING_OK;
}

size_t starling_results_rows(const starling_results *results) { return results->rows; }

const starling_column *starling_results_column(const starling_results *results, size_t index)
{
    return index < (size_t)results->count ? &results->columns[index].view : NULL;
}

const starling_column *starling_results_find(const starling_results *results, const char *name)
{
    for (int i = 0; i < results->count; i++)
        if (strcmp(results->columns[i].view.name, name) == 0)
            return &results->columns[i].view;
    return NULL;
}

size_t starling_results_fault_count(const starling_results *results)
{
    return results->faults.count;
}

const char *starling_results_fault(const starling_results *results, size_t index)
{
    return index < SL_MAX_FAULT_MESSAGES ? results->faults.messages[index] : NULL;
}

void starling_results_free(starling_results *results)
{
    if (!results)
        return;
    for (column *at = results->columns; at < results->columns + results->count; at++) {
        size_t texts = at->view.type == STARLING_TYPE_TEXT ? at->values.size / sizeof(char *) : 0;
        for (size_t i = 0; i < texts; i++)
            free(((char **)at->values.data)[i]);
        sl_buffer_free(&at->nulls);
        sl_buffer_free(&at->values);
        sl_buffer_free(&at->words);
    }
    sl_faults_free(&results->faults);
    free(results);
}
