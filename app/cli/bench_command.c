#include "base/clock.h"
#include "base/path.h"
#include "bench/stages.h"
#include "cli/cli.h"
#include "cli/print.h"
#include "pipeline/pipeline.h"
#include "results/output.h"
#include "simulate/night.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

extern const sl_command sl_bench_command;

enum { SIMULATED_ALERTS = 750 };
static const int64_t LONE_ALERT_PAUSE_NS = 40 * SL_MS;

typedef struct {
    sl_engine *engine;
    sl_replay_options input;
    char folder[PATH_MAX], night[PATH_MAX], results[PATH_MAX]; /* all temporary */
    sl_stage_rate alone[SL_STAGE_COUNT];
    sl_pipeline_stats paced, unpaced, lone;
    int64_t start_up_ns;
} benchmark;

/* Each measurement writes to an empty file. */
static starling_status open_results(const benchmark *bench, sl_sink **sink, starling_error *err)
{
    unlink(bench->results);
    sl_output_options output = {.path = bench->results, .engine = sl_engine_about(bench->engine)};
    return sl_output_open(&output, sink, err);
}

static starling_status run_pipeline(const benchmark *bench, sl_replay_options input, bool no_pacer,
                                    sl_pipeline_stats *stats, starling_error *err)
{
    sl_sink *sink;
    SL_TRY(open_results(bench, &sink, err));
    sl_pipeline_options options = {bench->engine, .sinks = &sink, .sink_count = 1,
                                   .no_pacer = no_pacer};
    starling_status status = sl_replay_open(&input, &options.source, err);
    if (status == STARLING_OK) {
        sl_pipeline *pipeline;
        status = sl_pipeline_start(&options, &pipeline, err);
        if (status == STARLING_OK)
            status = sl_pipeline_finish(pipeline, stats, err);
        options.source->close(options.source);
    }
    return sl_sink_close(sink, status, err);
}

static starling_status measure(benchmark *bench, starling_error *err)
{
    sl_sink *sink;
    SL_TRY(open_results(bench, &sink, err));
    starling_status status =
        sl_measure_stages(bench->engine, &bench->input, sink, bench->alone, err);
    SL_TRY(sl_sink_close(sink, status, err));
    SL_TRY(run_pipeline(bench, bench->input, false, &bench->paced, err));
    SL_TRY(run_pipeline(bench, bench->input, true, &bench->unpaced, err));
    sl_replay_options lone = bench->input;
    lone.readers = 1;
    lone.pause_ns = LONE_ALERT_PAUSE_NS;
    return run_pipeline(bench, lone, false, &bench->lone, err);
}

static double in_ms(int64_t ns) { return (double)ns / SL_MS; }

static void describe_run(sl_buffer *text, const char *label, const sl_pipeline_stats *stats,
                         double slowest_rate)
{
    double rate = sl_pipeline_rate(stats);
    sl_buffer_printf(text, "%-18s %9.0f %15.0f%% %13.2f %12.0f\n", label, rate,
                     100 * rate / slowest_rate, in_ms(stats->wait.p95_ns),
                     (double)stats->enriched / (double)SL_MAX(stats->batches, 1));
}

static starling_status print_figures(const benchmark *bench, starling_error *err)
{
    static const char *const names[SL_STAGE_COUNT] = {"read", "decode", "score and fit",
                                                      "write SQLite"};
    const sl_engine_info *engine = sl_engine_about(bench->engine);
    sl_buffer text = {0};
    sl_buffer_printf(&text, "%s\n\n%-18s %9s %8s %22s\n", engine->device, "Stage alone", "alerts/s",
                     "threads", "us/alert on a thread");
    int slowest = 0;
    for (int stage = 0; stage < SL_STAGE_COUNT; stage++) {
        sl_stage_rate rate = bench->alone[stage];
        sl_buffer_printf(&text, "%-18s %9.0f %8d %22.1f\n", names[stage], rate.alerts_per_second,
                         rate.threads, 1e6 * rate.threads / rate.alerts_per_second);
        if (rate.alerts_per_second < bench->alone[slowest].alerts_per_second)
            slowest = stage;
    }
    sl_buffer_printf(&text, "\n%-18s %9s %16s %13s %12s\n", "All together", "alerts/s",
                     "of the slowest", "p95 wait, ms", "mean batch");
    describe_run(&text, "paced", &bench->paced, bench->alone[slowest].alerts_per_second);
    describe_run(&text, "unpaced", &bench->unpaced, bench->alone[slowest].alerts_per_second);

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    sl_buffer_printf(&text, "\nBottleneck:  %s\nLone alert:  %.1f ms (95%% within %.1f ms)\n",
                     names[slowest], in_ms(bench->lone.latency.p50_ns),
                     in_ms(bench->lone.latency.p95_ns));
    sl_buffer_printf(&text, "Start-up:    %.0f ms\nPeak memory: %ld MiB", in_ms(bench->start_up_ns),
                     usage.ru_maxrss >> 10);
    if (engine->gpu_count)
        sl_buffer_printf(&text, ", and %zu MiB on each GPU beyond its CUDA context",
                         engine->gpu_bytes >> 20);
    sl_buffer_text(&text, "\n");
    return sl_print_and_free(&text, err);
}

static starling_status simulate_and_measure(benchmark *bench, starling_error *err)
{
    const char *night = bench->night;
    if (bench->input.path_count == 0) {
        sl_night_options options = {.path = night,
                                    .alerts = SIMULATED_ALERTS,
                                    .threads = sl_engine_about(bench->engine)->threads};
        uint64_t kinds[SL_SIM_KINDS] = {0};
        SL_TRY(sl_night_write(&options, kinds, err));
        bench->input.paths = &night;
        bench->input.path_count = 1;
    }
    starling_status status = measure(bench, err);
    bench->input.paths = NULL;
    return status == STARLING_OK ? print_figures(bench, err) : status;
}

static starling_status in_temporary_folder(benchmark *bench, starling_error *err)
{
    const char *parent = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
    snprintf(bench->folder, sizeof bench->folder, "%s/starling-bench-XXXXXX", parent);
    if (!mkdtemp(bench->folder))
        return sl_file_fault(err, parent);
    snprintf(bench->night, sizeof bench->night, "%s/night.tar", bench->folder);
    snprintf(bench->results, sizeof bench->results, "%s/results.sqlite", bench->folder);
    starling_status status = simulate_and_measure(bench, err);
    unlink(bench->night);
    unlink(bench->results);
    rmdir(bench->folder);
    return status;
}

static int run_command(int argc, char **argv)
{
    benchmark bench = {0};
    double seconds = 2;
    sl_engine_flags engine;
    sl_engine_flags_init(&engine);
    const sl_flag own[] = {
        {"seconds", SL_FLAG_NUMBER, &seconds, "S", "for each of seven measurements (default: 2)"},
        {"readers", SL_FLAG_INTEGER, &bench.input.readers, "N",
         "how many archives are read at once (default: one for each thread)", .min = 1,
         .max = SL_MAX_THREADS},
        {0},
    };
    const sl_flag *const lists[] = {own, engine.classify, engine.fit, NULL};
    sl_operands paths = sl_parse(&sl_bench_command, argc, argv, lists);
    if (seconds < 0.01 || seconds > 3600)
        return sl_usage_error(&sl_bench_command, "--seconds takes 0.01 to 3600");

    starling_error err;
    int64_t began_ns = sl_now_ns();
    if (sl_engine_flags_open(&engine, &bench.engine, &err) != STARLING_OK)
        return sl_exit_failure(&err);
    bench.start_up_ns = sl_now_ns() - began_ns;
    bench.input.paths = paths.items;
    bench.input.path_count = paths.count;
    bench.input.duration_ns = (int64_t)(seconds * SL_SECOND);
    if (!bench.input.readers)
        bench.input.readers = sl_engine_about(bench.engine)->threads;
    starling_status status = in_temporary_folder(&bench, &err);
    sl_engine_close(bench.engine);
    return status == STARLING_OK ? SL_EXIT_DONE : sl_exit_failure(&err);
}

const sl_command sl_bench_command = {
    .name = "bench",
    .summary = "Measure this machine: each stage, the bottleneck and the peak memory",
    .usage = "[PATH...] [OPTIONS]",
    .details =
        "Repeats the alerts in PATH, or simulated ones, under new candids, into a temporary\n"
        "SQLite file in TMPDIR.",
    .example = "starling bench --device cuda",
    .run = run_command,
};
