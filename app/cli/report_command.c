#include "base/path.h"
#include "cli/page_flags.h"
#include "report/packets.h"
#include "report/provenance.h"
#include "results/results.h"

#include <inttypes.h>

extern const sl_command sl_report_command;

typedef struct {
    const char *path;
    sl_page_flags flags;
    sl_search search; /* without paths, those that the results record */

    bool named;
    sl_results *results;
    sl_digest *digest;
    sl_provenance recorded;
    sl_buffer note, html;
} report_run;

static void note_missing_pictures(report_run *run)
{
    sl_ranking ranking = sl_shortlist_ranking(run->digest->shortlist);
    size_t missing = 0;
    for (size_t i = 0; i < ranking.count; i++)
        missing += ranking.items[i]->pictures.size == 0;
    if (missing == 0)
        return;
    sl_buffer *note = &run->note;
    sl_buffer_printf(note, "%zu of %zu candidates have no stamps or light curve: ", missing,
                     ranking.count);
    if (run->named || (!run->recorded.gone_count && run->search.path_count))
        sl_buffer_text(note, "their packets were not found.");
    else if (run->recorded.gone_count > 1)
        sl_buffer_printf(note, "%zu inputs, such as %s, are gone.", run->recorded.gone_count,
                         sl_file_name(run->recorded.gone));
    else if (run->recorded.gone_count)
        sl_buffer_printf(note, "the input %s is gone.", sl_file_name(run->recorded.gone));
    else
        sl_buffer_text(note, "the results do not record their inputs.");
    sl_buffer_text(note, " Name the packets with: starling report RESULTS PATH...");
    sl_log("%s", sl_buffer_string(note));
}

static starling_status read_results(report_run *run, starling_error *err)
{
    SL_TRY(sl_results_open(run->path, &run->results, err));
    const sl_results_info *about = sl_results_about(run->results);
    if (about->caveat)
        sl_log("%s", about->caveat);
    if (about->schema->kind == SL_ROWS_FITS)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "%s holds fits and no alerts: `starling fit --plot DIR` draws those",
                       run->path);
    if (!(run->digest = sl_digest_new(about->schema, (size_t)run->flags.page.top)))
        return sl_out_of_memory(err);
    for (;;) {
        sl_result result;
        bool found;
        SL_TRY(sl_results_next(run->results, &result, &found, err));
        if (!found)
            return STARLING_OK;
        if (!sl_digest_add(run->digest, &result, NULL))
            return sl_out_of_memory(err);
    }
}

static starling_status draw_pictures(report_run *run, starling_error *err)
{
    sl_search *search = &run->search;
    bool named = run->named = search->path_count > 0;
    bool recorded = sl_is_sqlite_file(run->path);
    if (recorded)
        SL_TRY(sl_provenance_read(&run->recorded, run->path, NULL, NULL, err));
    search->public_only = run->recorded.public_only;
    if (recorded && !named) {
        search->paths = run->recorded.inputs;
        search->path_count = run->recorded.input_count;
        search->history = search->history ? search->history : run->recorded.history;
    }
    starling_status status = sl_packets_draw(run->digest, search, run->flags.page.threads, err);
    bool emptied_folder = !named && search->alerts_seen == 0 && status != STARLING_BAD_ARGUMENT;
    if (status != STARLING_OK && !emptied_folder)
        return status;
    if (status != STARLING_OK)
        sl_log("%s", err->message);
    note_missing_pictures(run);
    return STARLING_OK;
}

static starling_status report(report_run *run, starling_error *err)
{
    SL_TRY(sl_page_flags_check(&run->flags, err));
    SL_TRY(read_results(run, err));
    SL_TRY(draw_pictures(run, err));
    sl_page *page = &run->flags.page;
    page->source = sl_file_name(run->path);
    page->device = sl_results_about(run->results)->device;
    page->note = sl_buffer_string(&run->note);
    sl_page_compose(&run->html, page, run->digest);
    SL_TRY(sl_page_save(page, &run->html, err));
    sl_log("%s: the best %zu objects among %" PRIu64 " alerts (%.1f MB)%s", page->path,
           sl_shortlist_ranking(run->digest->shortlist).count, run->digest->alerts,
           (double)run->html.size / 1e6, run->digest->untrained ? "; " SL_UNTRAINED_WARNING : "");
    return STARLING_OK;
}

static int run_command(int argc, char **argv)
{
    report_run run = {.search = {.unreadable = sl_log_listener}};
    sl_page_flags_init(&run.flags);
    run.flags.page.path = "starling.html";
    const sl_flag output[] = {
        {"output", SL_FLAG_TEXT, (void *)&run.flags.page.path, "FILE",
         "the page to write (default: starling.html)", .letter = 'o'},
        {0},
    };
    const sl_flag packets[] = {
        {"history", SL_FLAG_TEXT, (void *)&run.search.history, "FILE",
         "draw the light curves with the earlier points of this history"},
        {"schemas", SL_FLAG_TEXT, (void *)&run.search.schemas, "DIR|URL",
         "where the schemas of Rubin's framed packets are, as for `enrich`"},
        {0},
    };
    const sl_flag *const lists[] = {output, run.flags.list, packets, NULL};
    sl_operands operands = sl_parse(&sl_report_command, argc, argv, lists);
    if (operands.count == 0)
        return sl_usage_error(&sl_report_command, "name the results that `starling enrich` wrote");
    run.path = operands.items[0];
    run.search.paths = operands.items + 1;
    run.search.path_count = operands.count - 1;

    starling_error err;
    starling_status status = report(&run, &err);
    sl_buffer_free(&run.html);
    sl_buffer_free(&run.note);
    sl_provenance_free(&run.recorded);
    sl_digest_free(run.digest);
    sl_results_close(run.results);
    if (status != STARLING_OK)
        return sl_exit_failure(&err);
    return run.search.unreadable_count ? SL_EXIT_SOME_UNREADABLE : SL_EXIT_DONE;
}

const sl_command sl_report_command = {
    .name = "report",
    .summary = "Write a page on which to scan a night's best candidates",
    .usage = "RESULTS [PATH...] [-o FILE]",
    .details =
        "RESULTS is a file from `starling enrich`. Stamps and light curves come from the packets\n"
        "in the PATHs, or else from the inputs that a SQLite file records. The page is one\n"
        "file that opens offline. `starling enrich --report FILE` writes it in one pass.",
    .example = "starling report night.sqlite -o night.html --site palomar",
    .run = run_command,
};
