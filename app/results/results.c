#include "results/results.h"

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

static starling_status open_results(const char *path, bool needs_whole, sl_results **results,
                                    starling_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sl_file_fault(err, path);
    uint8_t start[1024];
    ssize_t got = pread(fileno(file), start, sizeof start, 0);
    if (got < 0) { /* a pipe can show one byte, and still give it */
        int first = ungetc(getc(file), file);
        start[0] = (uint8_t)first;
        got = first != EOF;
    }
    sl_results *opened = NULL;
    starling_status status = sl_format_sniffed((sl_bytes){start, (size_t)got})
                                 ->open_reader(path, file, false, &opened, err);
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
