#include "results/output.h"

#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "engine/schema.h"
#include "results/formats.h"

static starling_status format_of(const char *path, sl_format *format, starling_error *err)
{
    static const struct {
        const char *extension;
        sl_format format;
    } known[] = {
        {"", SL_FORMAT_SQLITE},
        {".sqlite", SL_FORMAT_SQLITE},
        {".sqlite3", SL_FORMAT_SQLITE},
        {".db", SL_FORMAT_SQLITE},
        {".csv", SL_FORMAT_CSV},
        {".jsonl", SL_FORMAT_JSON_LINES},
        {".ndjson", SL_FORMAT_JSON_LINES},
    };
    const char *dot = strrchr(path, '.');
    const char *extension = dot && !strchr(dot, '/') ? dot : "";
    if (strcmp(path, "-") == 0)
        extension = ".jsonl";
    for (size_t i = 0; path[0] && i < SL_COUNT(known); i++)
        if (strcasecmp(extension, known[i].extension) == 0) {
            *format = known[i].format;
            return STARLING_OK;
        }
    return sl_fail(err, STARLING_BAD_ARGUMENT,
                   "cannot write results to \"%s\": the name must end in .sqlite, .csv or .jsonl",
                   path);
}

starling_status sl_output_spares_inputs(const char *path, const char *const *inputs, size_t count,
                                        starling_error *err)
{
    for (size_t i = 0; i < count && strcmp(path, "-") != 0; i++)
        if (sl_same_file(path, inputs[i]))
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "%s is an input, so it will not be overwritten", path);
    return STARLING_OK;
}

starling_status sl_output_open(const sl_output_options *options, sl_sink **sink,
                               starling_error *err)
{
    sl_format format;
    sl_schema *schema;
    SL_TRY(format_of(options->path, &format, err));
    SL_TRY(sl_output_spares_inputs(options->path, options->inputs, options->input_count, err));
    SL_TRY(sl_engine_schema(options->engine, options->fits_only, &schema, err));
    if (format == SL_FORMAT_SQLITE)
        return sl_sqlite_sink_open(options, schema, sink, err);
    return sl_line_sink_open(options, format, schema, sink, err);
}
