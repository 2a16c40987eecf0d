#include "results/output.h"

#include <string.h>

#include "base/path.h"
#include "engine/schema.h"
#include "results/formats.h"
#include "results/results.h"

starling_status sl_output_spares_inputs(const char *path, const char *const *inputs, size_t count,
                                        starling_error *err)
{
    for (size_t i = 0; i < count && strcmp(path, "-") != 0; i++)
        if (sl_same_file(path, inputs[i]))
            return sl_fail(err, STARLING_BAD_ARGUMENT,
                           "%s is an input, so it will not be overwritten", path);
    return STARLING_OK;
}

bool sl_output_is_whole(const char *path)
{
    const sl_result_format *format;
    return sl_format_named(path, &format, NULL) == STARLING_OK && format->write_whole;
}

starling_status sl_output_schema(const sl_output_options *options, sl_schema **schema,
                                 starling_error *err)
{
    if (options->schema)
        return sl_schema_copy(options->schema, schema, err);
    sl_schema *made;
    SL_TRY(sl_engine_schema(options->engine, options->kind, &made, err));
    starling_status status = sl_schema_choose(made, options->fields, err);
    if (status == STARLING_OK)
        *schema = made;
    else
        sl_schema_free(made);
    return status;
}

starling_status sl_output_open(const sl_output_options *options, sl_sink **sink,
                               starling_error *err)
{
    const sl_result_format *format;
    sl_schema *schema;
    SL_TRY(sl_format_named(options->path, &format, err));
    SL_TRY(sl_output_spares_inputs(options->path, options->inputs, options->input_count, err));
    if (format->write_whole && (options->resume.skip || options->append))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "a %s file cannot be added to, so it does not suit %s. Write .sqlite, .csv "
                       "or .jsonl, and convert that with `starling select`",
                       format->extensions[0],
                       options->resume.skip ? "--resume" : "a stream without --until-end");
    SL_TRY(sl_output_schema(options, &schema, err));
    bool replaces = format->write_whole || !options->engine;
    if (replaces && sl_results_check_replaceable(options->path, schema, err) != STARLING_OK) {
        sl_schema_free(schema);
        return STARLING_BAD_INPUT;
    }
    return format->write_whole ? sl_whole_sink_open(format->write_whole, options, schema, sink, err)
                               : format->open_sink(options, schema, sink, err);
}
