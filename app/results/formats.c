/* A new format is a file with its sniff, sink and reader, and a row here. */
#include "results/formats.h"

#include <string.h>
#include <strings.h>

#include "results/csv_reader.h"
#include "results/ecsv.h"
#include "results/fits_table.h"
#include "results/json_reader.h"
#include "results/line_sink.h"
#include "results/parquet.h"
#include "results/sqlite_reader.h"
#include "results/sqlite_sink.h"
#include "results/table_reader.h"
#include "results/votable.h"

static const sl_result_format formats[] = {
    {{".sqlite", ".sqlite3", ".db", ""}, sl_is_sqlite, sl_sqlite_results_open, sl_sqlite_sink_open},
    {{".jsonl", ".ndjson"}, sl_is_json_lines, sl_json_results_open, sl_json_sink_open},
    {{".parquet", ".parq"}, sl_is_parquet, sl_table_results_open, NULL, sl_write_parquet},
    {{".fits", ".fit"}, sl_is_fits_table, sl_table_results_open, NULL, sl_write_fits_table},
    {{".ecsv"}, sl_is_ecsv, sl_table_results_open, NULL, sl_write_ecsv},
    {{".vot", ".votable"}, sl_is_votable, sl_table_results_open, NULL, sl_write_votable},
    {{".csv"}, NULL, sl_csv_results_open, sl_csv_sink_open}, /* reads all the rest */
};

starling_status sl_format_named(const char *path, const sl_result_format **format,
                                starling_error *err)
{
    const char *dot = strrchr(path, '.');
    const char *extension = dot && !strchr(dot, '/') ? dot : "";
    if (strcmp(path, "-") == 0)
        extension = ".jsonl";
    for (*format = formats; path[0] && *format < formats + SL_COUNT(formats); ++*format)
        for (const char *const *known = (*format)->extensions; *known; known++)
            if (strcasecmp(extension, *known) == 0)
                return STARLING_OK;
    sl_buffer names = {0};
    for (size_t i = 0; i < SL_COUNT(formats); i++)
        sl_buffer_printf(&names, "%s%s", i ? ", " : "", formats[i].extensions[0]);
    sl_error_set(err, STARLING_BAD_ARGUMENT,
                 "cannot write results to \"%s\": the name must end in one of %s", path,
                 sl_buffer_string(&names));
    sl_buffer_free(&names);
    return STARLING_BAD_ARGUMENT;
}

const sl_result_format *sl_format_sniffed(sl_bytes start)
{
    const sl_result_format *format = formats;
    while (format->sniff && !format->sniff(start))
        format++;
    return format;
}
