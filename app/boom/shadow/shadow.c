#include "boom/shadow/shadow.h"

#include "base/text.h"
#include "boom/fetcher.h"
#include "boom/mongo/results.h"
#include "boom/shadow/census.h"
#include "compare/comparison.h"
#include "pipeline/pipeline.h"

#include <math.h>

enum { LOAD_SIZE = 256, CROSSINGS_LISTED = 10 };
#define SCORE_THRESHOLD 0.5

typedef struct {
    sl_source source;
    sl_sink sink;
    sl_databases databases;
    sl_fetcher *fetcher;
    sl_schema *schema;
    sl_schema stored_schema; /* only the values that the database has a place for */
    sl_buffer not_stored;    /* the paths of the others */
    sl_census census;
    size_t next;        /* in the census */
    sl_result **stored; /* for each alert of the census, while it is in the pipeline */
    sl_comparison *comparison;
} shadow;

static starling_status load_more(shadow *self, starling_error *err)
{
    size_t count = SL_MIN(LOAD_SIZE, self->census.count - self->next);
    int64_t *candids = sl_fetcher_want(self->fetcher, count);
    if (!candids)
        return sl_out_of_memory(err);
    memcpy(candids, self->census.candids + self->next, count * sizeof *candids);
    SL_TRY(sl_fetcher_load_documents(self->fetcher, err));
    return sl_fetcher_load_cutouts(self->fetcher, SL_PATIENT_FETCH_MS, err);
}

static sl_read read_alert(sl_source *source, int reader, sl_alert *alert, starling_error *err)
{
    (void)reader;
    shadow *self = (shadow *)source;
    if (self->next == self->census.count)
        return SL_READ_END;
    if (self->next % LOAD_SIZE == 0 && load_more(self, err) != STARLING_OK)
        return SL_READ_FAILED;
    size_t index = self->next++;
    sl_stored_alert origin;
    sl_fetch outcome = sl_fetcher_read(self->fetcher, index % LOAD_SIZE, alert, &origin, err);
    if (outcome == SL_FETCH_LEFT)
        sl_error_set(err, STARLING_IO_ERROR, "its cutouts were not fetched");
    if (outcome != SL_FETCH_READY) {
        sl_error_prefix(err, "candid %lld", (long long)self->census.candids[index]);
        return outcome == SL_FETCH_FAILED ? SL_READ_FAILED : SL_READ_UNREADABLE;
    }
    if (!(self->stored[index] = malloc(sizeof(sl_result)))) {
        (void)sl_out_of_memory(err);
        return SL_READ_FAILED;
    }

    sl_result *stored = self->stored[index];
    sl_result_read(self->schema, &origin.documents->alert, stored, NULL);
    stored->candid = alert->candid;
    memcpy(stored->object_id, alert->object_id, sizeof stored->object_id);
    alert->receipt = (void *)&self->stored[index];
    return SL_READ_ALERT;
}

static starling_status compare(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                               size_t count, starling_error *err)
{
    shadow *self = (shadow *)((char *)sink - offsetof(shadow, sink));
    for (size_t i = 0; i < count; i++) {
        sl_result ours = results[i];
        if (!sl_result_has_all_scores(&ours))
            for (int model = 0; model < SL_MAX_MODELS; model++)
                ours.scores[model] = NAN; /* as the worker would write it */
        sl_result **stored = (sl_result **)alerts[i].receipt;
        if (!sl_comparison_add(self->comparison, *stored, &ours))
            return sl_out_of_memory(err);
        free(*stored);
        *stored = NULL;
    }
    return STARLING_OK;
}

static starling_status prepare(shadow *self, const sl_shadow_options *options, starling_error *err)
{
    SL_TRY(sl_databases_open(&self->databases, err));
    sl_tell(&options->listener, "%s", self->databases.dialect.account);
    sl_engine_follow(options->engine, options->config->survey, &self->databases.dialect.rules);
    SL_TRY(sl_stored_schema(sl_engine_about(options->engine), options->config->survey, false,
                            &self->schema, err));
    SL_TRY(sl_census_take(&self->census, self->schema, self->databases.database, options->alerts,
                          err));
    if (self->census.count == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "no alert in %s.%s has been enriched",
                       options->config->database.name, sl_config_names(options->config)->alerts);

    self->fetcher = sl_fetcher_new(&self->databases, SL_LOAD_TO_COMPARE, options->listener, NULL);
    self->stored = (sl_result **)calloc(self->census.count, sizeof *self->stored);
    sl_field *fields = calloc((size_t)self->schema->count, sizeof *fields);
    self->stored_schema.fields = fields;
    if (!self->fetcher || !self->stored || !fields)
        return sl_out_of_memory(err);
    self->stored_schema.count = sl_census_stored_fields(&self->census, fields, &self->not_stored);
    self->comparison = sl_comparison_new(&(sl_comparison_options){
        .a = &self->stored_schema, .b = self->schema, .threshold = SCORE_THRESHOLD});
    return self->comparison ? STARLING_OK : sl_out_of_memory(err);
}

static void write_report(shadow *self, const sl_pipeline_stats *stats, sl_buffer *report)
{
    const sl_census *census = &self->census;
    sl_buffer_printf(report,
                     "A: stored in MongoDB (%zu of them by starling)\nB: recomputed by starling\n"
                     "%llu alerts in both, %llu only in A\n\n",
                     census->by_starling, (unsigned long long)stats->enriched,
                     (unsigned long long)stats->unreadable);
    sl_comparison_text(self->comparison, CROSSINGS_LISTED, report);

    sl_buffer_printf(report, "\nStored fields that starling would not write:%s\n",
                     census->foreign_count ? "" : " none");
    for (size_t i = 0; i < census->foreign_count; i++) {
        const sl_foreign_field *field = &census->foreign[i];
        sl_buffer_printf(report, "%9zu  ", field->alerts);
        sl_buffer_terminal_text(report, field->path);
        sl_buffer_text(report, "\n");
    }
    if (census->more_foreign)
        sl_buffer_printf(report, "and more than these %d\n", SL_MAX_FOREIGN_FIELDS);
    if (self->not_stored.size > 0)
        sl_buffer_printf(report, "\nFields of starling's that are not stored, nor compared:\n%s",
                         sl_buffer_string(&self->not_stored));
}

static starling_status run(shadow *self, const sl_shadow_options *options, sl_buffer *report,
                           starling_error *err)
{
    SL_TRY(prepare(self, options, err));
    sl_sink *sink = &self->sink;
    sl_pipeline_options plan = {.engine = options->engine,
                                .source = &self->source,
                                .sinks = &sink,
                                .sink_count = 1,
                                .unreadable = options->listener};
    sl_pipeline *pipeline;
    sl_pipeline_stats stats;
    SL_TRY(sl_pipeline_start(&plan, &pipeline, err));
    SL_TRY(sl_pipeline_finish(pipeline, &stats, err));
    write_report(self, &stats, report);
    return STARLING_OK;
}

starling_status sl_shadow_run(const sl_shadow_options *options, sl_buffer *report,
                              starling_error *err)
{
    shadow self = {
        .source = {.readers = 1, .read = read_alert},
        .sink = {.write = compare},
        .databases = {options->config, SL_ANY_MEMBER},
    };
    starling_status status = run(&self, options, report, err);
    sl_comparison_free(self.comparison);
    for (size_t i = 0; self.stored && i < self.census.count; i++)
        free(self.stored[i]);
    free((void *)self.stored);
    free(self.stored_schema.fields);
    sl_buffer_free(&self.not_stored);
    sl_census_free(&self.census);
    sl_schema_free(self.schema);
    sl_fetcher_free(self.fetcher);
    sl_databases_close(&self.databases);
    return status;
}
