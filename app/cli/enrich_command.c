#include "base/cpu.h"
#include "base/path.h"
#include "bench/trace.h"
#include "cli/cli.h"
#include "cli/page_flags.h"
#include "cli/progress.h"
#include "cli/stream_flags.h"
#include "engine/schema.h"
#include "history/history.h"
#include "kafka/kafka_source.h"
#include "pipeline/public.h"
#include "pipeline/repeats.h"
#include "report/page_sink.h"
#include "select/cut.h"

#include <string.h>

extern const sl_command sl_enrich_command;

typedef struct {
    sl_operands inputs;
    const char *output, *fields, *where, *trace;
    sl_repeated keeps, matches;
    bool resume, no_pacer, public_only;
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
    sl_cut cut;
    sl_schema *columns, *written; /* all that a row can have, and those of the output */
    sl_sink *sink, *history;
    sl_gate gates[3];
    int gate_count;
    atomic_size_t withheld; /* alerts that are not public */
} enrich_run;

static bool exclude(void *repeats, int64_t candid, const char *object_id)
{
    (void)object_id;
    return sl_repeats_exclude(repeats, candid);
}

/* Later BOOM's groups are worked out only if they are written, or read by --where. */
static starling_status compute_groups(const enrich_request *request, enrich_run *run,
                                      starling_error *err)
{
    sl_buffer groups = {0};
    sl_buffer_text(&groups, request->fields ? request->fields : "default");
    for (int i = 0; run->cut.where && i < run->columns->column_count; i++) {
        const sl_field *column = run->columns->columns[i];
        if (column->column_group && sl_expression_reads(run->cut.where, column->flat))
            sl_buffer_printf(&groups, ",%s", column->column_group->name);
    }
    starling_status status =
        groups.failed ? sl_out_of_memory(err)
                      : sl_engine_compute_groups(run->engine, sl_buffer_string(&groups), err);
    sl_buffer_free(&groups);
    return status;
}

static starling_status settle_columns(const enrich_request *request, enrich_run *run,
                                      starling_error *err)
{
    sl_cut_options cut = {request->keeps.items,   request->keeps.count, request->matches.items,
                          request->matches.count, request->where,       request->output,
                          sl_log_listener};
    SL_TRY(sl_engine_schema(sl_engine_about(run->engine), SL_ROWS_ALERTS, &run->columns, err));
    SL_TRY(sl_cut_open(&run->cut, &cut, run->columns, err));
    SL_TRY(sl_schema_copy(run->columns, &run->written, err));
    SL_TRY(sl_schema_choose(run->written, request->fields, err));
    return compute_groups(request, run, err);
}

/* The page shows the output's rows, with the default columns whatever --fields says. */
static starling_status open_report(const enrich_request *request, enrich_run *run,
                                   starling_error *err)
{
    sl_page page = request->report.page;
    const char *input = request->inputs.items[0];
    page.source = sl_file_name(input);
    page.device = sl_engine_about(run->engine)->device;
    page.stream = request->stream.group || !strcmp(input, "-");
    if (request->resume)
        page.note = "This page leaves out the alerts that earlier runs had done. `starling report` "
                    "makes a page of them all.";
    sl_schema *schema;
    SL_TRY(sl_schema_choose(run->columns, NULL, err));
    SL_TRY(sl_schema_copy(run->columns, &schema, err));
    return sl_page_sink_open(&page, schema, sl_log_listener, &run->sink, err);
}

static starling_status open_run(enrich_request *request, enrich_run *run, starling_error *err)
{
    if (request->report.page.path)
        SL_TRY(sl_page_flags_check(&request->report, err));
    int threads =
        request->engine.options.threads ? request->engine.options.threads : sl_cpu_count();
    request->report.page.threads = threads;
    request->stream.packets.all_stamps = request->report.page.path != NULL;
    request->stream.packets.kept = &run->cut.kept;
    SL_TRY(sl_stream_open_source(&request->stream, request->inputs, request->output, threads,
                                 &run->source, err));
    if (!(run->repeats = sl_repeats_new()))
        return sl_out_of_memory(err);
    run->gates[run->gate_count++] = sl_repeats_gate(run->repeats);
    request->engine.options.models_on_demand = true;
    SL_TRY(sl_engine_flags_open(&request->engine, &run->engine, err));
    SL_TRY(settle_columns(request, run, err));
    const starling_error *no_models = &sl_engine_about(run->engine)->missing_models;
    if (request->stream.group && no_models->status != STARLING_OK)
        sl_log("the first ZTF alert will end this run: %s", no_models->message);
    if (request->stream.history)
        SL_TRY(sl_history_open(request->stream.history, sl_log_listener,
                               &run->gates[run->gate_count++], &run->history, err));
    if (request->public_only)
        run->gates[run->gate_count++] = sl_public_gate(&run->withheld);
    if (request->trace)
        SL_TRY(sl_trace_open(request->trace, &run->trace, err));
    sl_output_options output = {.path = request->output,
                                .schema = run->written,
                                .engine = sl_engine_about(run->engine),
                                .inputs = request->inputs.items,
                                .input_count = request->inputs.count,
                                .history = request->stream.history,
                                .public_only = request->public_only,
                                .resume = {request->resume ? exclude : NULL, run->repeats},
                                .listener = sl_log_listener};
    SL_TRY(sl_stream_open_sink(&request->stream, output, &run->sink, err));
    if (request->report.page.path) {
        SL_TRY(sl_page_flags_check(&request->report, err)); /* the name may be another output's */
        SL_TRY(open_report(request, run, err));
    }
    SL_TRY(sl_cut_sink_open(&run->cut, &run->sink, err));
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
        sl_sink *sinks[] = {run.history, run.sink}; /* points are durable before their results */
        sl_pipeline_options options = {.engine = run.engine,
                                       .source = run.source,
                                       .gates = run.gates,
                                       .gate_count = run.gate_count,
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
    int64_t closing_ns = sl_now_ns();
    status = close_outputs(&run, status, &err);
    stats.elapsed_ns += sl_now_ns() - closing_ns;
    stats.skipped -= run.withheld;
    if (status == STARLING_OK) {
        sl_print_summary(&stats, sl_engine_about(run.engine), destination);
        if (run.withheld)
            sl_print_count(run.withheld, "left out, as they are not public");
        if (request->where)
            sl_print_count(run.cut.passed, "passed --where, and only they are written");
    }
    if (status == STARLING_OK && request->stream.holds_offsets)
        sl_kafka_source_release(run.source);
    bool faults = stats.unreadable || stats.reasons[SL_REASON_BAD_HISTORY] ||
                  sl_matches_bad_rows(&run.cut.matches);
    if (run.source)
        run.source->close(run.source);
    sl_stream_flags_free(&request->stream);
    sl_repeats_free(run.repeats);
    sl_schema_free(run.columns);
    sl_schema_free(run.written);
    sl_cut_free(&run.cut);
    sl_engine_close(run.engine);
    if (status != STARLING_OK)
        return sl_exit_failure(&err);
    if (cut_short)
        return sl_exit_unfinished(stats.enriched > 0);
    return faults ? SL_EXIT_SOME_UNREADABLE : SL_EXIT_DONE;
}

static int run_command(int argc, char **argv)
{
    enrich_request request = {.output = "starling.sqlite"};
    sl_engine_flags_init(&request.engine);
    sl_stream_flags_init(&request.stream);
    sl_page_flags_init(&request.report);
    const sl_flag own[] = {
        {"output", SL_FLAG_TEXT, (void *)&request.output, "FILE",
         SL_FORMATS_HELP ", or kafka://HOST:PORT/TOPIC (default: starling.sqlite)", .letter = 'o'},
        {"fields", SL_FLAG_TEXT, (void *)&request.fields, "GROUP,...",
         "the groups of columns to write, as `starling fields` lists them; all; or changes to the "
         "default, such as -photstats"},
        {"keep", SL_FLAG_REPEATED, &request.keeps, "FIELD,...",
         "also write these fields of the packet's candidate"},
        {"match", SL_FLAG_REPEATED, &request.matches, "NAME=FILE[:ARCSEC]", SL_MATCH_HELP},
        {"where", SL_FLAG_TEXT, (void *)&request.where, "EXPR",
         "write only the rows that pass this SQLite condition, or the one in @FILE"},
        {"public-only", SL_FLAG_SWITCH, &request.public_only, NULL,
         "leave out the alerts and the points of non-public programmes"},
        {"resume", SL_FLAG_SWITCH, &request.resume, NULL,
         "skip the candids that the output already holds"},
        {"boom", SL_FLAG_CHOICE, &request.engine.options.boom, SL_BOOM_CHOICES,
         "which version of BOOM the properties follow; 2026-10 adds its columns too (default: "
         "auto, "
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
    .summary = "Give each alert its scores, properties, Villar fit and forecast",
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
