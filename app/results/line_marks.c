/* What the first bytes of a CSV or JSON Lines file, and of each of its rows, tell. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/path.h"
#include "results/formats.h"
#include "results/results.h"

static const char json_candid[] = "{\"candid\":";

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool sl_starts_results(sl_format format, bool fits_only, const char *start)
{
    if (format == SL_FORMAT_CSV)
        return starts_with(
            start, fits_only ? "object_id,fit_reduced_chi2,fit_a_r,fit_a_r_err,"
                             : "candid,object_id,jd,ra,dec,band,mag,mag_err,programid,drb,acai_h,");
    if (fits_only)
        return starts_with(start, "{\"object_id\":") &&
               strstr(start, "\"villar_fit\":{\"reduced_chi2\":") && strstr(start, "\"reasons\":[");
    return starts_with(start, json_candid) && strstr(start, "\"classifications\":{\"acai_h\":") &&
           strstr(start, "\"mag_err\":");
}

/* A night's rows would take a minute to parse, so only their first bytes are looked at. */
static starling_status list_candids(FILE *file, const char *path, sl_format format,
                                    sl_resumer resume, starling_error *err)
{
    char line[64 << 10];
    const char *prefix = format == SL_FORMAT_CSV ? "" : json_candid;
    bool quoted = false; /* within a CSV cell that spans lines */
    while (fgets(line, sizeof line, file)) {
        if (!quoted && starts_with(line, prefix)) {
            char *end;
            int64_t candid = strtoimax(line + strlen(prefix), &end, 10);
            if (*end == ',' && !resume.skip(resume.context, candid, ""))
                return sl_out_of_memory(err);
        }
        for (const char *at = line; format == SL_FORMAT_CSV && (at = strchr(at, '"')); at++)
            quoted = !quoted;
    }
    return ferror(file) ? sl_file_fault(err, path) : STARLING_OK;
}

static starling_status list_objects(sl_results *fits, sl_resumer resume, starling_error *err)
{
    sl_result row;
    for (bool found;;) {
        SL_TRY(sl_results_next(fits, &row, &found, err));
        if (!found)
            return STARLING_OK;
        if (!resume.skip(resume.context, 0, row.object_id))
            return sl_out_of_memory(err);
    }
}

starling_status sl_line_keys(const char *path, sl_format format, bool fits_only, sl_resumer resume,
                             starling_error *err)
{
    if (fits_only) {
        sl_results *fits;
        SL_TRY(sl_results_open(path, &fits, err));
        starling_status status = list_objects(fits, resume, err);
        sl_results_close(fits);
        return status;
    }
    FILE *file = fopen(path, "re");
    if (!file)
        return sl_file_fault(err, path);
    starling_status status = list_candids(file, path, format, resume, err);
    fclose(file);
    return status;
}
