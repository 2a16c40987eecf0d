#include "base/path.h"
#include "cli/cli.h"
#include "files/whole_file.h"
#include "report/page.h"
#include "report/pictures.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

extern const sl_command sl_report_command;

enum { DEFAULT_TOP = 500, MAX_TOP = 20000 };

typedef struct {
    const char *path, *output;
    sl_operands given; /* packets to use in place of the recorded inputs */
    int top;

    sl_results *results;
    sl_digest *digest;
    sl_search search;
    const char **found; /* the recorded inputs that are still there */
    const char *gone;   /* one that is not */
    size_t gone_count;
    sl_buffer note, page;
} report_run;

/* A stream or a pipe that was recorded cannot be read again. */
static starling_status choose_inputs(report_run *run, starling_error *err)
{
    const sl_results_info *about = sl_results_about(run->results);
    run->search.paths = run->given.items;
    run->search.path_count = run->given.count;
    if (run->given.count)
        return STARLING_OK;
    run->search.paths = run->found =
        (const char **)calloc(about->input_count + 1, sizeof *run->found);
    if (!run->found)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < about->input_count; i++) {
        struct stat file;
        if (stat(about->inputs[i], &file) == 0 && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
            run->found[run->search.path_count++] = about->inputs[i];
        else if (run->gone_count++ == 0)
            run->gone = about->inputs[i];
    }
    return STARLING_OK;
}

static void note_missing_pictures(report_run *run)
{
    size_t missing = 0;
    for (size_t i = 0; i < run->digest->candidate_count; i++)
        missing += run->digest->candidates[i].pictures.size == 0;
    if (missing == 0)
        return;
    sl_buffer *note = &run->note;
    sl_buffer_printf(note, "%zu of %zu candidates have no stamps or light curve: ", missing,
                     run->digest->candidate_count);
    if (run->gone_count > 1)
        sl_buffer_printf(note, "%zu inputs, such as %s, are gone.", run->gone_count,
                         sl_file_name(run->gone));
    else if (run->gone_count)
        sl_buffer_printf(note, "the input %s is gone.", sl_file_name(run->gone));
    else if (run->search.path_count)
        sl_buffer_text(note, "their packets were not found.");
    else
        sl_buffer_text(note, "the results do not record their inputs.");
    sl_buffer_text(note, " Name the packets with: starling report RESULTS PATH...");
    sl_log("%s", sl_buffer_string(note));
}

static starling_status compose(report_run *run, starling_error *err)
{
    SL_TRY(sl_results_open(run->path, &run->results, err));
    const sl_results_info *about = sl_results_about(run->results);
    if (about->caveat)
        sl_log("%s", about->caveat);
    if (about->schema->kind == SL_ROWS_FITS)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "%s holds fits and no alerts: `starling fit --plot DIR` draws those",
                       run->path);
    SL_TRY(sl_digest_read(run->results, (size_t)run->top, &run->digest, err));
    SL_TRY(choose_inputs(run, err));
    starling_status status = sl_pictures_draw(run->digest, &run->search, err);
    bool emptied_folder =
        !run->given.count && run->search.alerts_seen == 0 && status != STARLING_BAD_ARGUMENT;
    if (status != STARLING_OK && !emptied_folder)
        return status;
    if (status != STARLING_OK)
        sl_log("%s", err->message);
    note_missing_pictures(run);
    sl_page page = {sl_file_name(run->path), about, run->digest, sl_buffer_string(&run->note)};
    sl_page_write(&run->page, &page);
    return run->page.failed ? sl_out_of_memory(err) : STARLING_OK;
}

static starling_status report(report_run *run, starling_error *err)
{
    SL_TRY(sl_whole_file_check(run->output, sl_is_page, err));
    SL_TRY(compose(run, err));
    SL_TRY(sl_whole_file_write(run->output, sl_is_page, sl_buffer_bytes(&run->page), err));
    sl_log("%s: the best %zu objects among %" PRIu64 " alerts (%.1f MB)%s", run->output,
           run->digest->candidate_count, run->digest->alerts, (double)run->page.size / 1e6,
           run->digest->untrained ? "; " SL_UNTRAINED_WARNING : "");
    return STARLING_OK;
}

static int run_command(int argc, char **argv)
{
    report_run run = {
        .output = "starling.html", .top = DEFAULT_TOP, .search = {.unreadable = sl_log_listener}};
    const sl_flag flags[] = {
        {"output", SL_FLAG_TEXT, (void *)&run.output, "FILE",
         "the page to write (default: starling.html)", .letter = 'o'},
        {"top", SL_FLAG_INTEGER, &run.top, "N", "how many objects to list (default: 500)", .min = 1,
         .max = MAX_TOP},
        {"history", SL_FLAG_TEXT, (void *)&run.search.history, "FILE",
         "draw the light curves with the earlier points of this history"},
        {0},
    };
    sl_operands operands =
        sl_parse(&sl_report_command, argc, argv, (const sl_flag *const[]){flags, NULL});
    if (operands.count == 0)
        return sl_usage_error(&sl_report_command, "name the results that `starling enrich` wrote");
    run.path = operands.items[0];
    run.given = (sl_operands){operands.items + 1, operands.count - 1};

    starling_error err;
    starling_status status = report(&run, &err);
    sl_buffer_free(&run.page);
    sl_buffer_free(&run.note);
    free((void *)run.found);
    sl_digest_free(run.digest);
    sl_results_close(run.results);
    if (status != STARLING_OK)
        return sl_exit_failure(&err);
    return run.search.unreadable_count ? SL_EXIT_SOME_UNREADABLE : SL_EXIT_DONE;
}

const sl_command sl_report_command = {
    .name = "report",
    .summary = "Write a page of a night's counts, scores, sky and best candidates",
    .usage = "RESULTS [PATH...] [-o FILE]",
    .details =
        "RESULTS is a file from `starling enrich`. Stamps and light curves come from the packets\n"
        "in the PATHs, or else from the inputs that a SQLite file records. The page is one\n"
        "file that opens offline.",
    .example = "starling report night.sqlite -o night.html",
    .run = run_command,
};
