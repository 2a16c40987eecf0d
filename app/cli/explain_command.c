#include "base/text.h"
#include "cli/cli.h"
#include "cli/print.h"
#include "engine/prepare.h"
#include "report/explanation.h"
#include "report/search.h"

#include <inttypes.h>
#include <stdlib.h>

extern const sl_command sl_explain_command;

typedef struct {
    int64_t candid;
    sl_search search;
    sl_engine_flags flags;
    sl_engine *engine;
    sl_preparer *preparer;
    sl_batch *batch;
} explain_run;

static bool wants(void *run, int64_t candid) { return candid == ((explain_run *)run)->candid; }

static starling_status take(void *context, sl_alert *alert, bool *done, starling_error *err)
{
    explain_run *run = context;
    sl_alert empty = run->batch->alerts[0];
    run->batch->alerts[0] = *alert;
    *alert = empty;
    run->batch->count = 1;
    *done = true;
    return sl_prepare(run->preparer, run->batch, 0, err);
}

static starling_status explain(explain_run *run, starling_error *err)
{
    SL_TRY(sl_engine_flags_open(&run->flags, &run->engine, err));
    run->preparer = sl_preparer_new(run->engine);
    run->batch = sl_engine_new_batch(run->engine);
    if (!run->preparer || !run->batch)
        return sl_out_of_memory(err);
    SL_TRY(sl_search_run(&run->search, &(sl_seeker){wants, take, run}, err));
    if (run->batch->count == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "none of the %zu alerts read has candid %" PRId64,
                       run->search.alerts_seen, run->candid);

    SL_TRY(sl_engine_run(run->engine, 0, run->batch, err));
    sl_buffer text = {0};
    sl_explanation_write(&text, sl_engine_about(run->engine), run->batch);
    return sl_print_and_free(&text, err);
}

static int run_command(int argc, char **argv)
{
    explain_run run = {.search = {.unreadable = sl_log_listener}};
    sl_engine_flags_init(&run.flags);
    run.flags.options.threads = 1;
    const sl_flag own[] = {
        {"history", SL_FLAG_TEXT, (void *)&run.search.history, "FILE",
         "take earlier points from this history, which is not changed"},
        {0},
    };
    const sl_flag *const lists[] = {own, run.flags.classify, run.flags.fit, NULL};
    sl_operands operands = sl_parse(&sl_explain_command, argc, argv, lists);
    if (operands.count < 2)
        return sl_usage_error(&sl_explain_command,
                              "name a candid, and then the alerts that hold it");
    if (!sl_parse_integer(operands.items[0], &run.candid))
        return sl_usage_error(
            &sl_explain_command,
            "'%s' is not a candid, which is a whole number such as 2695378462115010012",
            operands.items[0]);
    run.search.paths = operands.items + 1;
    run.search.path_count = operands.count - 1;

    starling_error err;
    starling_status status = explain(&run, &err);
    sl_preparer_free(run.preparer);
    if (run.batch)
        sl_engine_free_batch(run.engine, run.batch);
    sl_engine_close(run.engine);
    if (status != STARLING_OK)
        return sl_exit_failure(&err);
    return run.search.unreadable_count ? SL_EXIT_SOME_UNREADABLE : SL_EXIT_DONE;
}

const sl_command sl_explain_command = {
    .name = "explain",
    .summary = "Show how one alert came by its scores, flags and fit",
    .usage = "CANDID PATH... [OPTIONS]",
    .details =
        "Finds the alert among the PATHs and enriches it, with the options that `enrich` takes.\n"
        "Shows the points kept and dropped, each network's inputs and score, the condition\n"
        "that set each flag, and the fit.",
    .example = "starling explain 2695378462115010012 ztf_public_20240519.tar.gz",
    .run = run_command,
};
