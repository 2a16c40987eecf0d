#include "base/cpu.h"
#include "base/path.h"
#include "bench/trace.h"
#include "cli/cli.h"
#include "cli/page_flags.h"
#include "cli/progress.h"
#include "cli/stream_flags.h"
#include "engine/schema.h"
#include "history/history.h"
#include "pipeline/repeats.h"
#include "report/page_sink.h"

#include <string.h>

extern const sl_command sl_enrich_command;

typedef struct {
    sl_operands inputs;
    const char *output, *fields, *trace;
    bool resume, no_pacer;
    sl_engine_flags engine;
    sl_stream_flags stream;
    sl_page_flags report;
} enrich_request;

/* What a run holds open. */
typedef struct {
    sl_source *source;
    sl_engine *engine;
    sl_repeats *repeats;
    sl_trace *trace;
    sl_sink *sink, *history;
    sl_gate history_gate;
} enrich_run;

static bool exclude(void *repeats, int64_t candid, const char *object_id)
{
    (void)object_id;
    return sl_repeats_exclude(repeats, candid);
}

/* The page shows the output's rows, with the default columns whatever --fields says. */
static starling_status open_report(const enrich_request *request, sl_output_options output,
                                   sl_sink **sink, starling_error *err)
{
    sl_page page = request->report.page;
    const char *input = request->inputs.items[0];
    page.source = sl_file_name(input);
    page.device = output.engine->device;
    page.stream = request->stream.group || !strcmp(input, "-");
    if (request->resume)
        page.note = "This page leaves out the alerts that earlier runs had done. `starling report` "
                    "makes a page of them all.";
    output.fields = NULL;
    sl_schema *schema;
    SL_TRY(sl_output_schema(&output, &schema, err));
    return sl_page_sink_open(&page, schema, sl_log_listener, sink, err);
}

static starling_status open_run(enrich_request *request, enrich_run *run, starling_error *err)
{
    if (request->report.page.path)
        SL_TRY(sl_page_flags_check(&request->report, err));
    int threads =
        request->engine.options.threads ? request->engine.options.threads : sl_cpu_count();
    request->report.page.threads = threads;
    request->stream.packets.all_stamps = request->report.page.path != NULL;
    SL_TRY(sl_stream_open_source(&request->stream, request->inputs, threads, &run->source, err));
    if (!(run->repeats = sl_repeats_new()))
        return sl_out_of_memory(err);
    request->engine.options.models_on_demand = true;
    SL_TRY(sl_engine_flags_open(&request->engine, &run->engine, err));
    SL_TRY(sl_engine_compute_groups(run->engine, request->fields, err));
    const starling_error *no_models = &sl_engine_about(run->engine)->missing_models;
    if (request->stream.group && no_models->status != STARLING_OK)
        sl_log("the first ZTF alert will end this run: %s", no_models->message);
    if (request->stream.history)
        SL_TRY(sl_history_open(request->stream.history, sl_log_listener, &run->history_gate,
                               &run->history, err));
    if (request->trace)
        SL_TRY(sl_trace_open(request->trace, &run->trace, err));
    sl_output_options output = {.path = request->output,
                                .fields = request->fields,
                                .engine = sl_engine_about(run->engine),
                                .inputs = request->inputs.items,
                                .input_count = request->inputs.count,
                                .history = request->stream.history,
                                .resume = {request->resume ? exclude : NULL, run->repeats},
                                .listener = sl_log_listener};
    SL_TRY(sl_stream_open_sink(&request->stream, output, &run->sink, err));
    if (request->report.page.path) {
        SL_TRY(sl_page_flags_check(&request->report, err)); /* the name may be another output's */
        SL_TRY(open_report(request, output, &run->sink, err));
    }
    /* Only now do the results exist to be compared. */
    if (request->trace && sl_same_file(request->trace, request->output))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "--trace needs a file of its own");
    return STARLING_OK;
}

/* Keeps the first failure in `err`. */
static starling_status close_outputs(enrich_run *run, starling_status status, starling_error *err)
{
    status = sl_sink_close(run->history, status, err);
    status = sl_sink_close(run->sink, status, err);
    return sl_trace_close(run->trace, status, err);
}

static int enrich(enrich_request *request)
{
    enrich_run run = {0};
    sl_pipeline_stats stats = {0};
    starling_error err;
    starling_status status = open_run(request, &run, &err);
    if (status == STARLING_OK) {
        sl_gate gates[] = {sl_repeats_gate(run.repeats), run.history_gate};
        sl_sink *sinks[] = {run.history, run.sink}; /* points are durable before their results */
        sl_pipeline_options options = {.engine = run.engine,
                                       .source = run.source,
                                       .gates = gates,
                                       .gate_count = run.history ? 2 : 1,
                                       .sinks = run.history ? sinks : &run.sink,
                                       .sink_count = run.history ? 2 : 1,
                                       .no_pacer = request->no_pacer,
                                       .tracer = sl_trace_tracer(run.trace),
                                       .unreadable = sl_log_listener};
        sl_catch_stop_signals();
        status = sl_run_watched(&options, &stats, &err);
    }
    bool cut_short = sl_stop_requested() && !request->stream.group;
    bool nothing_readable = stats.unreadable && !stats.enriched && !stats.skipped;
    const char *destination = strcmp(request->output, "-") ? request->output : "standard output";
    if (status == STARLING_OK &&
        (cut_short || nothing_readable ||
         (run.source->was_cut_short && run.source->was_cut_short(run.source)))) {
        sl_sink_abandon(run.sink);
        destination = NULL; /* the sink may have left it as it was */
    }
    status = close_outputs(&run, status, &err);
    if (status == STARLING_OK)
        sl_print_summary(&stats, sl_engine_about(run.engine), destination);
    if (run.source)
        run.source->close(run.source);
    sl_stream_flags_free(&request->stream);
    sl_repeats_free(run.repeats);
    sl_engine_close(run.engine);
    if (status != STARLING_OK)
        return sl_exit_failure(&err);
    if (cut_short)
        return sl_exit_unfinished(stats.enriched > 0);
    return stats.unreadable || stats.reasons[SL_REASON_BAD_HISTORY] ? SL_EXIT_SOME_UNREADABLE
                                                                    : SL_EXIT_DONE;
}

static int run_command(int argc, char **argv)
{
    enrich_request request = {.output = "starling.sqlite"};
    sl_engine_flags_init(&request.engine);
    sl_stream_flags_init(&request.stream);
    sl_page_flags_init(&request.report);
    const sl_flag own[] = {
        {"output", SL_FLAG_TEXT, (void *)&request.output, "FILE",
         "a .sqlite, .csv or .jsonl file, - for JSON Lines on standard output, or "
         "kafka://HOST:PORT/TOPIC (default: starling.sqlite)",
         .letter = 'o'},
        {"fields", SL_FLAG_TEXT, (void *)&request.fields, "GROUP,...",
         "the groups of columns to write, as `starling fields` lists them; all; or changes to the "
         "default, such as -photstats"},
        {"resume", SL_FLAG_SWITCH, &request.resume, NULL,
         "skip the candids that the output already holds"},
        {"boom", SL_FLAG_CHOICE, &request.engine.options.boom, SL_BOOM_CHOICES,
         "which version of BOOM the properties follow; 2026-10 adds its columns too (default: auto, "
         "which is 2026-08, but 2026-10 for Rubin's photstats)"},
        {"report", SL_FLAG_TEXT, (void *)&request.report.page.path, "FILE",
         "also write a page on which to scan the best objects; a stream's is kept up to date"},
        {0},
    };
    const sl_flag pacing[] = {
        {"no-pacer", SL_FLAG_SWITCH, &request.no_pacer, NULL,
         "start batches as fast as memory allows"},
        {"trace", SL_FLAG_TEXT, (void *)&request.trace, "FILE",
         "record the queue's depth and the pacer's interval, as CSV"},
        {0},
    };
    const sl_flag *const lists[] = {own,
                                    request.report.list,
                                    request.engine.classify,
                                    request.engine.fit,
                                    request.stream.list,
                                    pacing,
                                    NULL};
    request.inputs = sl_parse(&sl_enrich_command, argc, argv, lists);
    if (request.inputs.count == 0)
        return sl_usage_error(&sl_enrich_command, "name the alerts to enrich");
    const char *page = request.report.page.path;
    if (page ? !strcmp(page, request.output) || !strcmp(page, "-") : request.report.given)
        return sl_usage_error(&sl_enrich_command, page ? "--report needs a file of its own"
                                                       : "--top and --site need --report FILE");
    const char *misuse =
        sl_stream_flags_misuse(&request.stream, request.inputs, request.output, request.resume);
    return misuse ? sl_usage_error(&sl_enrich_command, "%s", misuse) : enrich(&request);
}

const sl_command sl_enrich_command = {
    .name = "enrich",
    .summary = "Give each alert its scores, properties and Villar fit",
    .usage = "PATH... [-o FILE] [OPTIONS]",
    .details =
        "A PATH is an Avro file, a folder, a nightly archive (.tar, .tar.gz) or its\n"
        "http(s) address, - for standard input, or kafka://HOST:PORT/TOPIC, where * in TOPIC\n"
        "stands for any text, and {date} for today and yesterday.\n"
        "Exit codes: 0 done, 1 failed, 2 usage, 3 done but some input was unreadable;\n"
        "130 or 143 if SIGINT or SIGTERM stopped it before the end of its files.",
    .example = "starling enrich ztf_public_20250311.tar.gz -o night.sqlite --report night.html\n"
               "starling enrich 'kafka://localhost:9092/ztf_*_programid1' --group mine --history "
               "history.sqlite",
    .run = run_command,
};
