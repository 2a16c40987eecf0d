/* What the first bytes of a CSV or JSON Lines file, and of each of its rows, tell. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "io/results/formats.h"

static const char json_candid[] = "{\"candid\":";

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool sl_starts_results(sl_format format, const char *start)
{
    if (format == SL_FORMAT_CSV)
        return starts_with(start, "candid,object_id,jd,ra,dec,band,mag,mag_err,programid,drb,"
                                  "acai_h,") ||
               starts_with(start, "object_id,fit_reduced_chi2,fit_a_r,fit_a_r_err,");
    if (starts_with(start, json_candid))
        return strstr(start, "\"classifications\":{\"acai_h\":") && strstr(start, "\"mag_err\":");
    return starts_with(start, "{\"object_id\":") &&
           strstr(start, "\"villar_fit\":{\"reduced_chi2\":") && strstr(start, "\"reasons\":[");
}

static starling_status list_candids(FILE *file, const char *path, sl_format format,
                                    sl_each_candid each, void *context, starling_error *err)
{
    char line[64 << 10];
    const char *prefix = format == SL_FORMAT_CSV ? "" : json_candid;
    bool quoted = false; /* within a CSV cell that spans lines */
    for (size_t number = 1; fgets(line, sizeof line, file); number++) {
        if (number == 1 && !sl_starts_results(format, line))
            return sl_fail(err, STARLING_BAD_INPUT, "%s is not a starling result file", path);
        /* A row without its newline is unfinished, and an appending run drops it. */
        if (!quoted && starts_with(line, prefix) && strchr(line, '\n')) {
            char *end;
            int64_t candid = strtoimax(line + strlen(prefix), &end, 10);
            if (*end == ',' && !each(context, candid))
                return sl_out_of_memory(err);
        }
        for (const char *at = line; format == SL_FORMAT_CSV && (at = strchr(at, '"')); at++)
            quoted = !quoted;
    }
    if (ferror(file))
        return sl_file_fault(err, path);
    return STARLING_OK;
}

starling_status sl_line_candids(const char *path, sl_format format, sl_each_candid each,
                                void *context, starling_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sl_file_fault(err, path);
    starling_status status = list_candids(file, path, format, each, context, err);
    fclose(file);
    return status;
}
