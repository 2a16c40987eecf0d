#include "bench/trace.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "files/whole_file.h"

#include <stdlib.h>

static const char HEADER[] =
    "time_ms,depth,interval_ms,feed_forward_ms,proportional_ms,integral_ms,bootstrapping\n";

struct sl_trace {
    sl_whole_file file;
    starling_error failure; /* a trace that cannot be written does not end the run */
};

static bool is_trace(const char *path) { return sl_file_starts_with(path, HEADER); }

static void append(sl_trace *trace, const char *text)
{
    if (trace->failure.status == STARLING_OK)
        sl_whole_file_append(&trace->file, sl_text_bytes(text), &trace->failure);
}

starling_status sl_trace_open(const char *path, sl_trace **trace, starling_error *err)
{
    sl_trace *opened = calloc(1, sizeof *opened);
    if (!opened)
        return sl_out_of_memory(err);
    starling_status status = sl_whole_file_begin(&opened->file, path, is_trace, err);
    if (status != STARLING_OK) {
        free(opened);
        return status;
    }
    append(opened, HEADER);
    *trace = opened;
    return STARLING_OK;
}

static void record(void *trace, int64_t elapsed_ns, int depth, const sl_pace *pace)
{
    char row[256];
    double interval_ns = pace->bootstrapping ? 0 : (double)pace->interval_ns;
    snprintf(row, sizeof row, "%.3f,%d,%.3f,%.3f,%.3f,%.3f,%d\n", (double)elapsed_ns / SL_MS, depth,
             interval_ns / SL_MS, pace->feed_forward_ns / SL_MS, pace->proportional_ns / SL_MS,
             pace->integral_ns / SL_MS, pace->bootstrapping);
    append(trace, row);
}

sl_tracer sl_trace_tracer(sl_trace *trace) { return (sl_tracer){trace ? record : NULL, trace}; }

starling_status sl_trace_close(sl_trace *trace, starling_status status, starling_error *err)
{
    if (!trace)
        return status;
    if (status == STARLING_OK && trace->failure.status != STARLING_OK)
        status = sl_pass_on(err, &trace->failure);
    status = sl_whole_file_end(&trace->file, status, err);
    free(trace);
    return status;
}
