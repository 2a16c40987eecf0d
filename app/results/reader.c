#include "results/reader.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

sl_results *sl_results_new(size_t size, const char *path)
{
    sl_results *results = calloc(1, size);
    if (!results || sl_schema_new(SL_ROWS_ALERTS, NULL, 0, &results->schema, NULL) != STARLING_OK) {
        free(results);
        return NULL;
    }
    results->path = path;
    results->info.device = "";
    return results;
}

starling_status sl_results_begin_schema(sl_results *results, sl_row_kind kind,
                                        const char *const *scores, size_t score_count,
                                        starling_error *err)
{
    const char *extra[SL_MAX_MODELS];
    int count = 0;
    for (size_t i = 0; kind == SL_ROWS_ALERTS && i < score_count && count < SL_MAX_MODELS; i++) {
        const sl_field *known = sl_schema_column(results->schema, scores[i]);
        if (!known || (known->column_group && known->column_group->yields))
            extra[count++] = scores[i];
    }
    sl_schema_free(results->schema);
    results->schema = NULL;
    starling_error fault;
    if (sl_schema_new(kind, extra, count, &results->schema, &fault) != STARLING_OK)
        return sl_fail(err, STARLING_BAD_INPUT, "%s", fault.message);
    for (int i = 0; i < results->schema->count; i++)
        results->schema->fields[i].absent = true;
    return STARLING_OK;
}

static bool holds(const sl_schema *schema, const char *column)
{
    const sl_field *field = sl_schema_column(schema, column);
    return field && !field->absent;
}

/* Whether the file would have this column, had nobody touched it. A long run of absent columns was
 * probably not asked for, or is newer than the file; but the scores nearly always are there. */
static bool is_missed(const sl_schema *schema, const sl_field *field)
{
    enum { LONGEST_HOLE = 3 };
    int at = 0;
    while (schema->columns[at] != field)
        at++;
    int first = at, end = at;
    while (first > 0 && schema->columns[first - 1]->absent)
        first--;
    while (end < schema->column_count && schema->columns[end]->absent)
        end++;
    return field->absent && (field->is_score || end - first <= LONGEST_HOLE);
}

static bool is_of_a_match(const sl_schema *schema, const char *name)
{
    char separation[SL_FIELD_NAME_SIZE];
    for (const char *end = name; (end = strchr(end + 1, '_'));) {
        snprintf(separation, sizeof separation, "%.*s_sep", (int)(end - name), name);
        if (holds(schema, separation))
            return true;
    }
    return false;
}

static bool is_foreign(const sl_schema *schema, const sl_field *field)
{
    for (int i = 0; field->is_score && i < SL_STANDARD_MODELS; i++)
        if (!holds(schema, schema->models[i]))
            return field->offset >= offsetof(sl_result, scores[SL_STANDARD_MODELS]);
    return field->is_added && !is_of_a_match(schema, field->flat);
}

static int list_columns(sl_buffer *text, const sl_schema *schema,
                        bool (*is_listed)(const sl_schema *schema, const sl_field *field))
{
    enum { NAMED = 8 };
    int count = 0;
    for (int i = 0; i < schema->column_count; i++)
        if (is_listed(schema, schema->columns[i]) && count++ < NAMED)
            sl_buffer_printf(text, "%s%s", count > 1 ? ", " : "", schema->columns[i]->flat);
    if (count > NAMED)
        sl_buffer_printf(text, " and %d more", count - NAMED);
    return count;
}

static void look_for_renaming(sl_results *results)
{
    sl_buffer *text = &results->caveat;
    sl_buffer_printf(text, "%s lacks ", results->path);
    int missed = list_columns(text, results->schema, is_missed);
    sl_buffer_text(text, ", and has ");
    int foreign = list_columns(text, results->schema, is_foreign);
    sl_buffer_text(text, ". If a column was renamed, give it its own name back");
    results->info.caveat = missed && foreign ? sl_buffer_string(text) : NULL;
}

starling_status sl_results_end_schema(sl_results *results, starling_error *err)
{
    const sl_schema *schema = results->info.schema = results->schema;
    results->info.whole =
        holds(schema, sl_row_kinds[schema->kind].key) &&
        (holds(schema, "reasons") || holds(schema, "btsbot") || holds(schema, "fit_reduced_chi2"));
    sl_result_unread(schema, &results->blank);
    results->blank.added = results->added =
        calloc((size_t)schema->added_count + 1, sizeof(sl_value));
    if (results->info.whole)
        look_for_renaming(results);
    return results->added && !results->caveat.failed ? STARLING_OK : sl_out_of_memory(err);
}

/* Rows are fits of tables unless they have something that only an alert has. */
static starling_status kind_of(const sl_schema *alerts, const sl_added_column *columns, int count,
                               sl_row_kind *kind, starling_error *err)
{
    sl_schema *fits;
    SL_TRY(sl_schema_new(SL_ROWS_FITS, NULL, 0, &fits, err));
    bool keyed = false, fitted = false, of_alerts = false;
    for (int i = 0; i < count; i++) {
        const char *name = columns[i].name;
        keyed |= strcasecmp(name, sl_row_kinds[SL_ROWS_ALERTS].key) == 0;
        fitted |= strcasecmp(name, "reasons") == 0 || strcasecmp(name, "fit_reduced_chi2") == 0;
        const sl_field *field = sl_schema_column(alerts, name);
        of_alerts |= field && !sl_schema_column(fits, name) && (!fitted || field->is_score);
    }
    sl_schema_free(fits);
    *kind = keyed || of_alerts ? SL_ROWS_ALERTS : SL_ROWS_FITS;
    return STARLING_OK;
}

static size_t guess_scores(const sl_schema *standard, const sl_added_column *columns, int count,
                           const char *scores[SL_MAX_MODELS])
{
    int at = 0;
    while (at < count && strcasecmp(columns[at].name, "btsbot") != 0)
        at++;
    size_t found = 0;
    for (at++; at < count && found < SL_MAX_MODELS - SL_STANDARD_MODELS &&
               columns[at].type != SL_FIELD_TEXT && !sl_schema_column(standard, columns[at].name);
         at++)
        scores[found++] = columns[at].name;
    return at < count && strcasecmp(columns[at].name, "rock") == 0 ? found : 0;
}

/* Gives each column's place among the fields, which may still move. */
static starling_status place_columns(sl_schema *schema, const sl_added_column *columns, int count,
                                     int *places, starling_error *err)
{
    for (int i = 0; i < count; i++) {
        const sl_field *known = sl_schema_column(schema, columns[i].name);
        if (!columns[i].name[0] || strcasecmp(columns[i].name, "run") == 0) {
            places[i] = -1; /* row numbers from R or pandas, or SQLite's own */
        } else if (known && known->absent) {
            places[i] = (int)(known - schema->fields);
            schema->fields[places[i]].absent = false;
        } else {
            places[i] = schema->count;
            SL_TRY(sl_schema_add(schema, columns[i], err));
        }
    }
    return STARLING_OK;
}

starling_status sl_results_set_columns(sl_results *results, const sl_added_column *columns,
                                       int count, const char *const *scores, size_t score_count,
                                       starling_error *err)
{
    if (count > SL_MAX_RESULT_COLUMNS)
        return sl_fail(err, STARLING_BAD_INPUT, "more than the limit of %d columns",
                       SL_MAX_RESULT_COLUMNS);
    const char *guessed[SL_MAX_MODELS];
    if (!scores)
        score_count = guess_scores(results->schema, columns, count, guessed);
    sl_row_kind kind;
    SL_TRY(kind_of(results->schema, columns, count, &kind, err));
    SL_TRY(sl_results_begin_schema(results, kind, scores ? scores : guessed, score_count, err));
    int places[SL_MAX_RESULT_COLUMNS];
    SL_TRY(place_columns(results->schema, columns, count, places, err));
    results->columns = (const sl_field **)calloc((size_t)count + 1, sizeof(sl_field *));
    if (!results->columns)
        return sl_out_of_memory(err);
    for (int i = 0; i < count; i++)
        results->columns[i] = places[i] < 0 ? NULL : &results->schema->fields[places[i]];
    results->info.columns = results->columns;
    results->info.column_count = count;
    return sl_results_end_schema(results, err);
}

starling_status sl_results_store(sl_results *results, const sl_field *field, sl_result *result,
                                 sl_value value, bool right_kind, starling_error *err)
{
    if (value.null)
        return STARLING_OK;
    if (right_kind && field->is_added)
        results->added[field->slot] = value;
    else if (!right_kind || !sl_field_set(field, result, value))
        return sl_fail(err, STARLING_BAD_INPUT, "%s has a value that starling would not write",
                       field->flat[0] ? field->flat : field->path);
    return STARLING_OK;
}

void sl_results_close(sl_results *results)
{
    if (!results)
        return;
    results->release(results);
    sl_schema_free(results->schema);
    sl_buffer_free(&results->caveat);
    free((void *)results->columns);
    free(results->added);
    free(results);
}

const sl_results_info *sl_results_about(const sl_results *results) { return &results->info; }

starling_status sl_results_next(sl_results *results, sl_result *result, bool *found,
                                starling_error *err)
{
    memcpy(result, &results->blank, sizeof *result);
    for (int i = 0; i < results->schema->added_count; i++)
        results->added[i] = (sl_value){.null = true};
    *found = false;
    return results->next(results, result, found, err);
}
