#include "base/clock.h"
#include "base/path.h"
#include "cli/cli.h"
#include "history/history_curves.h"
#include "history/store.h"
#include "pipeline/pipeline.h"
#include "report/plot_folder.h"
#include "results/output.h"
#include "table/curve_fits.h"
#include "table/curves.h"

#include <string.h>

extern const sl_command sl_fit_command;

typedef struct {
    sl_operands inputs;
    const char *output, *plots, *encoding, *fields;
    sl_repeated columns, bands;
    bool resume;
    sl_engine_flags flags;

    sl_table_reader reader;
    sl_engine *engine;
    sl_sink *sink;
    int64_t flushed_ns;
    size_t points; /* in g and r */
    size_t unreadable, skipped, done, fitted, reasons[SL_REASON_COUNT];
    bool abandoned;            /* the output may have been left as it was */
    starling_error plot_fault; /* the first, which ends the plots but not the fits */
} fit_run;

static starling_status read_input(fit_run *run, const char *path, starling_error *err)
{
    if (strcmp(path, "-") == 0)
        path = "/dev/stdin";
    if (sl_is_history_file(path))
        return sl_history_add_curves(&run->reader, path, err);
    return sl_table_reader_add_file(&run->reader, path, run->encoding, err);
}

static void warn(void *context, const char *line)
{
    (void)context;
    sl_log("warning: %s", line);
}

/* A file that cannot be read costs only its own curves. */
static starling_status read_inputs(fit_run *run, starling_error *err)
{
    size_t tried = 0;
    for (size_t i = 0; i < run->inputs.count; i++) {
        if (!sl_table_reader_is_new_file(&run->reader, run->inputs.items[i]))
            continue;
        tried++;
        starling_status status = read_input(run, run->inputs.items[i], err);
        if (status == STARLING_NO_MEMORY || status == STARLING_BAD_ARGUMENT ||
            (status != STARLING_OK && run->inputs.count == 1))
            return status;
        if (status != STARLING_OK) {
            sl_log("%s", err->message);
            run->unreadable++;
        }
    }
    if (run->unreadable == tried)
        return sl_fail(err, STARLING_BAD_INPUT, "none of the files could be read");
    sl_account_tell(&run->reader.account, &sl_log_listener, &(sl_listener){warn});
    return STARLING_OK;
}

static starling_status take_fits(void *context, sl_named_curve *const *curves,
                                 const sl_result *results, size_t count, starling_error *err)
{
    fit_run *run = context;
    for (size_t i = 0; i < count; i++, run->done++) {
        run->fitted += results[i].fit.present;
        for (int reason = 0; reason < SL_REASON_COUNT; reason++)
            run->reasons[reason] += results[i].reasons.kinds >> reason & 1;
        if (run->plots && run->plot_fault.status == STARLING_OK)
            (void)sl_plot_folder_add(run->plots, curves[i], &results[i], &run->plot_fault);
        if (!curves[i]->written)
            SL_TRY(run->sink->write(run->sink, NULL, &results[i], 1, err));
    }
    if (sl_now_ns() - run->flushed_ns <= SL_LONGEST_UNFLUSHED_NS)
        return STARLING_OK;
    SL_TRY(sl_sink_flush(run->sink, err));
    run->flushed_ns = sl_now_ns();
    return STARLING_OK;
}

static bool is_stopped(void *context)
{
    (void)context;
    return sl_stop_requested();
}

static bool mark_written(void *set, int64_t candid, const char *object_id)
{
    (void)candid;
    sl_named_curve *curve = sl_curve_set_find(set, object_id);
    if (curve)
        curve->written = true;
    return true;
}

/* An object that lacks only its plot is fitted again for that. */
static void skip_finished_curves(fit_run *run)
{
    sl_curve_set *set = &run->reader.set;
    for (size_t i = 0; i < set->count; i++) {
        sl_named_curve *curve = set->curves[i];
        for (size_t k = 0; k < curve->count; k++)
            run->points += curve->points[k].state == SL_POINT_USABLE &&
                           curve->points[k].band <= STARLING_BAND_R;
        if (curve->written && (!run->plots || sl_plot_folder_has(run->plots, curve->object_id)))
            run->skipped++;
        else
            set->curves[i - run->skipped] = curve;
    }
    set->count -= run->skipped;
}

static starling_status fit_all(fit_run *run, starling_error *err)
{
    const sl_engine_info *engine = sl_engine_about(run->engine);
    sl_table_reader *reader = &run->reader;
    sl_output_options output = {.path = run->output,
                                .kind = SL_ROWS_FITS,
                                .fields = run->fields,
                                .engine = engine,
                                .inputs = run->inputs.items,
                                .input_count = run->inputs.count,
                                .resume = {run->resume ? mark_written : NULL, &reader->set},
                                .listener = sl_log_listener};
    SL_TRY(sl_output_open(&output, &run->sink, err));
    skip_finished_curves(run);

    /* Rows without a single point say nothing, and must not take the place of earlier fits. */
    bool nothing_readable = !reader->points && (reader->bad_rows || run->unreadable);
    if (nothing_readable)
        reader->set.count = 0;
    sl_catch_stop_signals();
    starling_status status =
        sl_fit_curves(&reader->set, run->engine, &(sl_fit_taker){take_fits, is_stopped, run}, err);
    run->abandoned = nothing_readable || run->done < reader->set.count;
    if (run->abandoned)
        sl_sink_abandon(run->sink);
    return sl_sink_close(run->sink, status == STARLING_CANCELLED ? STARLING_OK : status, err);
}

static void print_summary(const fit_run *run, int64_t elapsed_ns)
{
    const sl_table_reader *reader = &run->reader;
    const char *output = strcmp(run->output, "-") ? run->output : "standard output";
    sl_log("fitted %zu of %zu light curves (%zu points) in %.2f s%s%s", run->fitted,
           reader->set.count + run->skipped, run->points, (double)elapsed_ns / SL_SECOND,
           run->abandoned ? "" : "; results in ", run->abandoned ? "" : output);
    const struct {
        const char *what;
        size_t count;
    } counts[] = {{"skipped, as their object was already done", run->skipped},
                  {"bad rows", reader->bad_rows},
                  {"unreadable files", run->unreadable}};
    for (int reason = 0; reason < SL_REASON_COUNT; reason++)
        if (run->reasons[reason] && reason != SL_REASON_NOT_ASKED)
            sl_log("  %s: %zu", sl_reason_names[reason], run->reasons[reason]);
    for (size_t i = 0; i < SL_COUNT(counts); i++)
        if (counts[i].count)
            sl_log("  %s: %zu", counts[i].what, counts[i].count);
}

static starling_status fit(fit_run *run, starling_error *err)
{
    int64_t start_ns = sl_now_ns();
    for (int i = 0; i < run->columns.count; i++)
        SL_TRY(sl_column_choice_parse(&run->reader.choice, run->columns.items[i], err));
    for (int i = 0; i < run->bands.count; i++)
        SL_TRY(sl_band_aliases_parse(&run->reader.choice.bands, run->bands.items[i], err));
    SL_TRY(sl_output_spares_inputs(run->output, run->inputs.items, run->inputs.count, err));
    SL_TRY(sl_engine_flags_open(&run->flags, &run->engine, err));
    SL_TRY(read_inputs(run, err));
    if (run->plots)
        SL_TRY(sl_make_folders(run->plots, err));
    SL_TRY(fit_all(run, err));
    print_summary(run, sl_now_ns() - start_ns);
    if (run->plot_fault.status != STARLING_OK)
        return sl_fail(err, STARLING_IO_ERROR, "the plots are incomplete: %s",
                       run->plot_fault.message);
    return STARLING_OK;
}

static int run_command(int argc, char **argv)
{
    fit_run run = {.output = "starling.sqlite", .reader = {.bad_row = sl_log_listener}};
    sl_engine_flags_init(&run.flags);
    run.flags.options.no_classify = true;
    const sl_flag own[] = {
        {"output", SL_FLAG_TEXT, (void *)&run.output, "FILE",
         SL_FORMATS_HELP " (default: starling.sqlite)", .letter = 'o'},
        {"resume", SL_FLAG_SWITCH, &run.resume, NULL,
         "skip the objects that the output already holds"},
        {"fields", SL_FLAG_TEXT, (void *)&run.fields, "GROUP,...",
         "the groups of columns to write (see `starling fields`)"},
        {"columns", SL_FLAG_REPEATED, &run.columns, "ROLE=NAME,...",
         "names of unusual columns, or their positions from 1. Roles: id, time, band, mag, "
         "mag_err, "
         "flux, flux_err, zp (or a number), isdiffpos, magsys, limit, is_limit, status, detected"},
        {"bands", SL_FLAG_REPEATED, &run.bands, "NAME=BAND,...",
         "unusual names of the bands u, g, r, i, z, y, c and o, as in X=g,Y=r"},
        {"keep-flagged", SL_FLAG_SWITCH, &run.reader.choice.keep_flagged, NULL,
         "use the rows that a survey's own quality rule leaves out"},
        {"encoding", SL_FLAG_TEXT, (void *)&run.encoding, "NAME",
         "the encoding of tables with no byte-order mark, such as CP1252 (default: UTF-8)"},
        {"plot", SL_FLAG_TEXT, (void *)&run.plots, "DIR", "draw an SVG for each object there"},
        {0},
    };
    run.inputs =
        sl_parse(&sl_fit_command, argc, argv, (const sl_flag *const[]){own, run.flags.fit, NULL});
    if (run.inputs.count == 0)
        return sl_usage_error(&sl_fit_command, "name the light-curve tables to fit");

    starling_error err;
    starling_status status = fit(&run, &err);
    bool cut_short = run.done < run.reader.set.count;
    sl_table_reader_free(&run.reader);
    sl_engine_close(run.engine);
    if (status != STARLING_OK)
        return sl_exit_failure(&err);
    if (cut_short)
        return sl_exit_unfinished(run.done > 0);
    return run.unreadable || run.reader.bad_rows ? SL_EXIT_SOME_UNREADABLE : SL_EXIT_DONE;
}

const sl_command sl_fit_command = {
    .name = "fit",
    .summary = "Fit the Villar model to tables of photometry",
    .usage = "FILE... [-o FILE] [OPTIONS]",
    .details =
        "A FILE is a table with a time (JD or MJD), a band, and magnitudes or fluxes with their\n"
        "errors, as text, ECSV, JSON, FITS or Parquet, perhaps gzipped. It holds one object, or "
        "many\n"
        "if it has a column such as object_id. Files from the brokers, the forced-photometry\n"
        "services, Rubin and SNANA need no flags. Each run says how it understood its tables.\n"
        "A FILE may also be a history that `starling enrich --history` wrote.\n"
        "Exit codes: 0 done, 1 failed, 2 usage, 3 done but some rows or files were unreadable;\n"
        "130 or 143 if SIGINT or SIGTERM stopped it.",
    .example = "starling fit curves.csv -o fits.csv --plot plots\n"
               "starling fit sn.txt --columns time=epoch,flux=counts,flux_err=noise,zp=25 -o -",
    .run = run_command,
};
