#include "base/text.h"
#include "cli/cli.h"
#include "cli/print.h"
#include "engine/prepare.h"
#include "report/explanation.h"
#include "report/provenance.h"
#include "report/search.h"
#include "survey/survey.h"

#include <inttypes.h>
#include <string.h>

extern const sl_command sl_explain_command;

typedef struct {
    const char *object; /* NULL if only a candid will do */
    int64_t candid;
    bool has_candid;
    sl_search search;
    sl_provenance recorded;
    sl_alert found;
    bool has_found;
    sl_engine_flags flags;
    sl_engine *engine;
    sl_preparer *preparer;
    sl_batch *batch;
} explain_run;

static double time_of(const sl_alert *alert)
{
    return sl_candidate_or_nan(&alert->candidate, SL_CANDIDATE_jd);
}

static bool has_the_candid(const explain_run *run, const sl_alert *alert)
{
    return run->has_candid && alert->candid == run->candid;
}

static bool wants(void *context, const sl_alert *alert)
{
    const explain_run *run = context;
    return has_the_candid(run, alert) ||
           (run->object && !strcasecmp(alert->object_id, run->object) &&
            (!run->has_found || time_of(alert) > time_of(&run->found)));
}

static void swap_alerts(sl_alert *a, sl_alert *b)
{
    sl_alert first = *a;
    *a = *b;
    *b = first;
}

static starling_status take(void *context, sl_alert *alert, bool *done, starling_error *err)
{
    (void)err;
    explain_run *run = context;
    *done = has_the_candid(run, alert);
    swap_alerts(&run->found, alert);
    run->has_found = true;
    return STARLING_OK;
}

/* What the command line leaves unsaid is as the recorded run had it. */
static void adopt_options(sl_engine_flags *flags, const sl_engine_options *recorded)
{
    sl_engine_options *options = &flags->options;
    if (!options->models.folder && !options->models.btsbot && !flags->extra_models.count) {
        options->no_classify |= recorded->no_classify;
        options->models.folder = recorded->models.folder;
        options->models.btsbot = recorded->models.btsbot;
        for (int i = 0; i < recorded->models.extra_count; i++)
            flags->extra_models.items[flags->extra_models.count++] = recorded->models.extra[i];
    }
    options->boom = recorded->boom;
    if (!flags->objective_given)
        options->objective = recorded->objective;
    if (!flags->edge_stamps_given)
        options->edge_stamps = recorded->edge_stamps;
}

/* The first PATH is a result file. Any others stand for the inputs that it records. */
static starling_status follow_results(explain_run *run, starling_error *err)
{
    sl_search *search = &run->search;
    const char *path = *search->paths++;
    const sl_provenance *recorded = &run->recorded;
    SL_TRY(sl_provenance_read(&run->recorded, path, run->has_candid ? &run->candid : NULL,
                              run->object, err));
    adopt_options(&run->flags, &recorded->options);
    search->history = search->history ? search->history : recorded->history;
    search->public_only = recorded->public_only;
    if (recorded->has_alert) {
        run->candid = recorded->candid;
        run->has_candid = true;
        run->object = NULL;
    }
    if (--search->path_count > 0)
        return STARLING_OK;
    search->paths = recorded->inputs;
    search->path_count = recorded->input_count;
    if (search->path_count == 0)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "%s records no input that can be read again%s%s; name the alerts after it",
                       path, recorded->gone ? ", only " : "", recorded->gone ? recorded->gone : "");
    return STARLING_OK;
}

static starling_status find_alert(explain_run *run, starling_error *err)
{
    SL_TRY(sl_search_run(&run->search, &(sl_seeker){wants, take, run}, err));
    if (run->has_found)
        return STARLING_OK;
    if (run->recorded.gone)
        sl_log("the recorded input %s cannot be read again", run->recorded.gone);
    if (run->has_candid)
        return sl_fail(err, STARLING_BAD_INPUT, "none of the %zu alerts read has candid %" PRId64,
                       run->search.alerts_seen, run->candid);
    return sl_fail(err, STARLING_BAD_INPUT, "none of the %zu alerts read is of the object %s",
                   run->search.alerts_seen, run->object);
}

static starling_status explain(explain_run *run, starling_error *err)
{
    if (sl_is_sqlite_file(run->search.paths[0]))
        SL_TRY(follow_results(run, err));
    SL_TRY(find_alert(run, err));
    run->flags.options.no_classify |= !sl_survey_of(&run->found)->features;
    SL_TRY(sl_engine_flags_open(&run->flags, &run->engine, err));
    run->preparer = sl_preparer_new(run->engine);
    run->batch = sl_engine_new_batch(run->engine);
    if (!run->preparer || !run->batch)
        return sl_out_of_memory(err);
    swap_alerts(&run->batch->alerts[0], &run->found);
    run->batch->count = 1;
    SL_TRY(sl_prepare(run->preparer, run->batch, 0, err));
    SL_TRY(sl_engine_run(run->engine, 0, run->batch, err));
    sl_buffer text = {0};
    sl_explanation_write(&text, sl_engine_about(run->engine), run->batch);
    return sl_print_and_free(&text, err);
}

static int run_command(int argc, char **argv)
{
    explain_run run = {.search = {.unreadable = sl_log_listener}};
    bool only_object = false;
    sl_engine_flags_init(&run.flags);
    run.flags.options.threads = 1;
    const sl_flag own[] = {
        {"object", SL_FLAG_SWITCH, &only_object, NULL,
         "a number is an object's id, even if an alert has it as its candid"},
        {"history", SL_FLAG_TEXT, (void *)&run.search.history, "FILE",
         "take earlier points from this history, which is not changed"},
        {"schemas", SL_FLAG_TEXT, (void *)&run.search.schemas, "DIR|URL",
         "where the schemas of Rubin's framed packets are, as for `enrich`"},
        {0},
    };
    const sl_flag *const lists[] = {own, run.flags.classify, run.flags.fit, NULL};
    sl_operands operands = sl_parse(&sl_explain_command, argc, argv, lists);
    if (operands.count < 2)
        return sl_usage_error(&sl_explain_command,
                              "name an object or a candid, and then the alerts or the results");
    run.object = operands.items[0];
    run.has_candid = !only_object && sl_parse_integer(run.object, &run.candid);
    char *rest;
    if (sl_strtod(run.object, &rest) > 1e15 && !*rest && strpbrk(run.object, ".eE"))
        return sl_usage_error(
            &sl_explain_command,
            "'%s' is not a candid, which is a whole number such as 2695378462115010012",
            run.object);
    run.search.paths = operands.items + 1;
    run.search.path_count = operands.count - 1;

    starling_error err;
    starling_status status = explain(&run, &err);
    sl_alert_free(&run.found);
    sl_provenance_free(&run.recorded);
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
    .summary = "Show how one alert came by its scores, flags, fit and forecast",
    .usage = "OBJECT|CANDID PATH... [OPTIONS]",
    .details =
        "Finds the alert, or the object's newest one, among the PATHs and enriches it again.\n"
        "The first PATH may be a SQLite result file, which stands for the inputs and options\n"
        "that it records. Shows the points kept and dropped, each network's inputs and score,\n"
        "the condition that set each flag, the fit and the forecast.",
    .example = "starling explain ZTF24aaomewr night.sqlite\n"
               "starling explain 2695378462115010012 ztf_public_20240519.tar.gz",
    .run = run_command,
};
