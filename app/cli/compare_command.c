#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/print.h"
#include "compare/comparison.h"
#include "compare/row_store.h"
#include "results/results.h"

extern const sl_command sl_compare_command;

typedef struct {
    const char *path;
    sl_results *file;
    const sl_schema *schema;
    size_t alone; /* rows that the other side lacks */
    bool untrained;
} side;

typedef struct {
    side a, b;
    double threshold;
    int listed;
    bool json;
    sl_row_store *rows_of_a;
    sl_comparison *comparison;
    size_t matched;
} job;

static starling_status open_sides(job *work, starling_error *err)
{
    SL_TRY(sl_results_open(work->a.path, &work->a.file, err));
    SL_TRY(sl_results_open(work->b.path, &work->b.file, err));
    const sl_results_info *a = sl_results_about(work->a.file), *b = sl_results_about(work->b.file);
    work->a.schema = a->schema;
    work->b.schema = b->schema;
    if (a->schema->kind != b->schema->kind)
        return sl_fail(err, STARLING_BAD_INPUT, "%s holds %s, but %s holds %s", work->a.path,
                       sl_row_kinds[a->schema->kind].contents, work->b.path,
                       sl_row_kinds[b->schema->kind].contents);
    work->rows_of_a = sl_row_store_new(a->schema);
    work->comparison =
        sl_comparison_new(&(sl_comparison_options){a->schema, b->schema, work->threshold});
    return work->rows_of_a && work->comparison ? STARLING_OK : sl_out_of_memory(err);
}

static starling_status match_rows(job *work, starling_error *err)
{
    sl_result a, b;
    for (bool found;;) {
        SL_TRY(sl_results_next(work->a.file, &a, &found, err));
        if (!found)
            break;
        work->a.untrained |= a.untrained;
        if (!sl_row_store_add(work->rows_of_a, &a))
            return sl_out_of_memory(err);
    }
    size_t rows_of_a = sl_row_store_seal(work->rows_of_a);
    for (bool found;;) {
        SL_TRY(sl_results_next(work->b.file, &b, &found, err));
        if (!found)
            break;
        work->b.untrained |= b.untrained;
        sl_row_lookup lookup = sl_row_store_take(work->rows_of_a, &b, &a);
        work->b.alone += lookup == SL_ROW_ABSENT;
        work->matched += lookup == SL_ROW_FOUND;
        if (lookup == SL_ROW_FOUND && !sl_comparison_add(work->comparison, &a, &b))
            return sl_out_of_memory(err);
    }
    work->a.alone = rows_of_a - work->matched;
    if (work->matched == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "%s and %s have no row in common", work->a.path,
                       work->b.path);
    return STARLING_OK;
}

static void log_caveats(const side *one, const side *other)
{
    if (one->untrained)
        sl_log("%s: " SL_UNTRAINED_WARNING, one->path);
    for (int i = SL_STANDARD_MODELS; i < one->schema->model_count; i++)
        if (!sl_schema_column(other->schema, one->schema->models[i]))
            sl_log("only %s has the score %s", one->path, one->schema->models[i]);
    if (sl_results_about(one->file)->caveat)
        sl_log("%s", sl_results_about(one->file)->caveat);
    int alone = 0, added = 0;
    for (int i = 0; i < one->schema->column_count; i++) {
        const sl_field *own = one->schema->columns[i];
        const sl_field *twin = sl_schema_column(other->schema, own->flat);
        added += own->is_added;
        alone += !own->absent && !own->is_added && twin && twin->absent;
    }
    if (alone || added)
        sl_log("%s: not compared: %d columns that the other file lacks, and %d added ones",
               one->path, alone, added);
}

static starling_status print_comparison(const job *work, starling_error *err)
{
    log_caveats(&work->a, &work->b);
    log_caveats(&work->b, &work->a);
    sl_buffer text = {0};
    if (work->json) {
        sl_buffer_printf(&text, "{\"only_a\":%zu,\"only_b\":%zu,\"comparison\":", work->a.alone,
                         work->b.alone);
        sl_comparison_json(work->comparison, &text);
        sl_buffer_text(&text, "}\n");
    } else {
        sl_buffer_text(&text, "A: ");
        sl_buffer_terminal_text(&text, work->a.path);
        sl_buffer_text(&text, "\nB: ");
        sl_buffer_terminal_text(&text, work->b.path);
        sl_buffer_printf(&text, "\n%zu %s in both, %zu only in A, %zu only in B\n\n", work->matched,
                         sl_row_kinds[work->a.schema->kind].rows, work->a.alone, work->b.alone);
        sl_comparison_text(work->comparison, (size_t)work->listed, &text);
    }
    return sl_print_and_free(&text, err);
}

static starling_status compare(job *work, starling_error *err)
{
    SL_TRY(open_sides(work, err));
    SL_TRY(match_rows(work, err));
    return print_comparison(work, err);
}

static int run(int argc, char **argv)
{
    job work = {.threshold = 0.5, .listed = 10};
    const sl_flag flags[] = {
        {"threshold", SL_FLAG_NUMBER, &work.threshold, "SCORE",
         "the score at or above which an alert passes (default: 0.5)"},
        {"list", SL_FLAG_INTEGER, &work.listed, "N",
         "name up to N of the alerts that cross it, for each score (default: 10)", .max = INT_MAX},
        {"json", SL_FLAG_SWITCH, &work.json, NULL, "print JSON, with every field and crossing"},
        {0}};
    sl_operands files = sl_parse(&sl_compare_command, argc, argv, (const sl_flag *[]){flags, NULL});
    if (files.count != 2)
        return sl_usage_error(&sl_compare_command, "name two result files");
    if (work.threshold < 0 || work.threshold > 1)
        return sl_usage_error(&sl_compare_command, "--threshold is a score, from 0 to 1");
    work.a.path = files.items[0];
    work.b.path = files.items[1];

    starling_error err;
    starling_status status = compare(&work, &err);
    sl_comparison_free(work.comparison);
    sl_row_store_free(work.rows_of_a);
    sl_results_close(work.a.file);
    sl_results_close(work.b.file);
    return status == STARLING_OK ? SL_EXIT_DONE : sl_exit_failure(&err);
}

const sl_command sl_compare_command = {
    .name = "compare",
    .summary = "Show how two result files differ",
    .usage = "A B [OPTIONS]",
    .details = "A and B are results in any format. Alerts are paired by candid, and fits of tables "
               "by object.\nEach field gets its median and largest absolute difference; each score "
               "also gets its rank\ncorrelation and the alerts that cross the threshold.",
    .example = "starling compare v1.sqlite v2.sqlite --threshold 0.5",
    .run = run,
};
