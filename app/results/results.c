#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/database.h"
#include "base/path.h"
#include "results/reader.h"

starling_status sl_results_set_schema(sl_results *results, bool fits_only,
                                      const char *const *scores, size_t score_count,
                                      starling_error *err)
{
    SL_TRY(sl_schema_new(fits_only, NULL, 0, &results->schema, err));
    const char *extra[SL_MAX_MODELS];
    int count = 0;
    for (size_t i = 0; !fits_only && i < score_count && count < SL_MAX_MODELS; i++)
        if (!sl_schema_column(results->schema, scores[i]))
            extra[count++] = scores[i];
    sl_schema_free(results->schema);
    results->schema = NULL;
    starling_error fault;
    if (sl_schema_new(fits_only, extra, count, &results->schema, &fault) != STARLING_OK)
        return sl_fail(err, STARLING_BAD_INPUT, "%s", fault.message);
    results->info.schema = results->schema;
    sl_result_blank(results->schema, &results->blank);
    return STARLING_OK;
}

starling_status sl_results_store(const sl_field *field, sl_result *result, sl_value value,
                                 bool right_kind, starling_error *err)
{
    if (value.null || (right_kind && sl_field_set(field, result, value)))
        return STARLING_OK;
    return sl_fail(err, STARLING_BAD_INPUT, "%s has a value that starling would not write",
                   field->flat[0] ? field->flat : field->path);
}

starling_status sl_results_open(const char *path, sl_results **results, starling_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sl_file_fault(err, path);
    char start[sizeof SL_SQLITE_MAGIC];
    sl_results *opened = NULL;
    starling_status status;
    if (pread(fileno(file), start, sizeof start, 0) == sizeof start &&
        memcmp(start, SL_SQLITE_MAGIC, sizeof start) == 0) {
        fclose(file);
        status = sl_sqlite_results_open(path, &opened, err);
    } else {
        status = sl_line_results_open(path, file, &opened, err);
    }
    if (status == STARLING_OK)
        *results = opened;
    else
        sl_results_close(opened);
    return status;
}

void sl_results_close(sl_results *results)
{
    if (!results)
        return;
    results->release(results);
    sl_schema_free(results->schema);
    free(results);
}

const sl_results_info *sl_results_about(const sl_results *results) { return &results->info; }

starling_status sl_results_next(sl_results *results, sl_result *result, bool *found,
                                starling_error *err)
{
    memcpy(result, &results->blank, sizeof *result);
    *found = false;
    return results->next(results, result, found, err);
}
