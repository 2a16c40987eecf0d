#include "results/results.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "results/formats.h"

static starling_status check_holds_results(const sl_results *results, bool needs_whole,
                                           starling_error *err)
{
    const sl_schema *schema = results->schema;
    bool any = false;
    for (int i = 0; i < schema->column_count; i++)
        any |= !schema->columns[i]->absent && !schema->columns[i]->is_added;
    if (needs_whole ? results->info.whole : any)
        return STARLING_OK;
    if (any && schema->fields[0].absent)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "%s is not a starling result file: it has no column named %s", results->path,
                       schema->fields[0].flat);
    return sl_fail(err, STARLING_BAD_INPUT,
                   "%s is not a starling result file: it lacks the columns of one", results->path);
}

/* Sets `*results` as an sl_reader_opener does. */
static starling_status open_sniffed(const char *path, bool peeks, sl_results **results,
                                    starling_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sl_file_fault(err, path);
    uint8_t start[1024];
    ssize_t got = pread(fileno(file), start, sizeof start, 0);
    if (got < 0) { /* a pipe can show one byte, and still give it */
        int first = getc(file);
        if (first != EOF)
            ungetc(first, file);
        start[0] = (uint8_t)first;
        got = first != EOF;
    }
    return sl_format_sniffed((sl_bytes){start, (size_t)got})
        ->open_reader(path, file, peeks, results, err);
}

static bool looks_selected(const sl_schema *held, const sl_schema *coming)
{
    bool named = false, foreign = false, any = false;
    for (int i = 0; i < held->column_count; i++) {
        const sl_field *column = held->columns[i];
        any |= !column->absent;
        named |= !column->absent &&
                 (strcmp(column->flat, "candid") == 0 || strcmp(column->flat, "object_id") == 0);
        foreign |= column->is_added && !sl_schema_column(coming, column->flat);
    }
    return named || (any && !foreign);
}

starling_status sl_results_check_replaceable(const char *path, const sl_schema *schema,
                                             starling_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return STARLING_OK;
    sl_results *earlier = NULL;
    bool ours = open_sniffed(path, true, &earlier, NULL) == STARLING_OK &&
                looks_selected(earlier->schema, schema);
    sl_results_close(earlier);
    return ours ? STARLING_OK
                : sl_fail(err, STARLING_BAD_INPUT,
                          "%s is not a starling result file, so it will not be overwritten", path);
}

static starling_status open_results(const char *path, bool needs_whole, sl_results **results,
                                    starling_error *err)
{
    sl_results *opened = NULL;
    starling_status status = open_sniffed(path, false, &opened, err);
    if (status == STARLING_OK)
        status = check_holds_results(opened, needs_whole, err);
    if (status == STARLING_OK)
        *results = opened;
    else
        sl_results_close(opened);
    return status;
}

starling_status sl_results_open(const char *path, sl_results **results, starling_error *err)
{
    return open_results(path, true, results, err);
}

starling_status sl_results_open_any(const char *path, sl_results **results, starling_error *err)
{
    return open_results(path, false, results, err);
}
