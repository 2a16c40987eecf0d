#include "cli/progress.h"

#include "base/clock.h"
#include "cli/cli.h"
#include "record/fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_CELLS = 30 };

static void draw_bar(sl_pipeline *pipeline, sl_source *source)
{
    sl_pipeline_stats stats;
    sl_pipeline_measure(pipeline, &stats);
    if (stats.elapsed_ns < SL_SECOND)
        return;
    char bar[BAR_CELLS + 16] = "";
    if (source->progress) {
        double done = SL_MAX(0, SL_MIN(source->progress(source), 1));
        int filled = (int)(done * BAR_CELLS);
        snprintf(bar, sizeof bar, "[%.*s%*s] %3.0f%%  ", filled, "##############################",
                 BAR_CELLS - filled, "", 100 * done);
    }
    fprintf(stderr, "\r\033[K%s%" PRIu64 " alerts, %.0f a second", bar, stats.enriched,
            sl_pipeline_rate(&stats));
}

starling_status sl_run_watched(const sl_pipeline_options *options, sl_pipeline_stats *stats,
                               starling_error *err)
{
    *stats = (sl_pipeline_stats){0};
    sl_pipeline *pipeline;
    SL_TRY(sl_pipeline_start(options, &pipeline, err));
    bool on_terminal = isatty(STDERR_FILENO), stopped = false;
    while (!sl_pipeline_wait(pipeline, 100 * SL_MS)) {
        if (sl_stop_requested() && !stopped) {
            sl_pipeline_stop(pipeline);
            sl_log("stopping: finishing what has been read");
            stopped = true;
        }
        if (on_terminal)
            draw_bar(pipeline, options->source);
    }
    if (on_terminal)
        fputs("\r\033[K", stderr);
    return sl_pipeline_finish(pipeline, stats, err);
}

void sl_print_count(uint64_t count, const char *label)
{
    fprintf(stderr, "  %9" PRIu64 "  %s\n", count, label);
}

void sl_print_summary(const sl_pipeline_stats *stats, const sl_engine_info *engine,
                      const char *destination)
{
    sl_log("enriched %" PRIu64 " alert%s in %.2f s (%.0f alerts/s)%s%s", stats->enriched,
           stats->enriched == 1 ? "" : "s", (double)stats->elapsed_ns / SL_SECOND,
           sl_pipeline_rate(stats), destination ? " into " : "", destination ? destination : "");
    if (engine->models->count)
        sl_print_count(stats->scored, "with every score");
    if (engine->fits)
        sl_print_count(stats->fitted, "with a Villar fit");
    for (int reason = 0; reason < SL_REASON_COUNT; reason++)
        if (stats->reasons[reason] && reason != SL_REASON_NOT_ASKED)
            sl_print_count(stats->reasons[reason], sl_reason_names[reason]);
    if (stats->skipped)
        sl_print_count(stats->skipped, "skipped, as their candid was already done");
    if (stats->unreadable)
        sl_print_count(stats->unreadable, "unreadable inputs, named above");
    if (engine->untrained)
        sl_log(SL_UNTRAINED_WARNING);
}
