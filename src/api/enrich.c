/* Alerts through the pipeline, into results in memory. */
#include <stdlib.h>

#include "api/handles.h"
#include "base/clock.h"
#include "engine/schema.h"
#include "history/history.h"
#include "pipeline/repeats.h"
#include "table/catalogue.h"

typedef struct {
    sl_sink sink;
    starling_results *results;
    pthread_mutex_t faults_lock; /* every reader may tell of one */
    sl_schema *schema;
    sl_matches matches;
    sl_value *added;
    sl_repeats *repeats;
    sl_sink *history;
    sl_gate history_gate;
} collector;

static starling_status collect(sl_sink *sink, const sl_alert *alerts, const sl_result *rows,
                               size_t count, starling_error *err)
{
    (void)alerts;
    collector *self = (collector *)sink;
    for (size_t i = 0; i < count; i++) {
        sl_result row = rows[i];
        sl_matches_find(&self->matches, &row, self->added);
        row.added = self->added;
        if (!sl_collection_add_results(self->results, &row, 1))
            return sl_out_of_memory(err);
    }
    return STARLING_OK;
}

static void hear_unreadable(void *context, const char *line)
{
    collector *self = context;
    pthread_mutex_lock(&self->faults_lock);
    sl_faults_add(sl_collection_faults(self->results), line);
    pthread_mutex_unlock(&self->faults_lock);
}

static starling_status start(const starling_engine *engine, const starling_alerts *alerts,
                             collector *to, starling_error *err)
{
    SL_NEED(alerts->matches || alerts->match_count == 0);
    SL_TRY(sl_schema_copy(engine->alert_schema, &to->schema, err));
    SL_TRY(sl_schema_choose(to->schema, alerts->fields, err));
    for (size_t i = 0; i < alerts->match_count; i++)
        SL_TRY(sl_matches_add(&to->matches, alerts->matches[i], to->schema, engine->notices, err));
    to->added = calloc((size_t)to->schema->added_count + 1, sizeof *to->added);
    to->results = sl_collection_new(to->schema->columns, to->schema->column_count);
    to->repeats = sl_repeats_new();
    if (!to->added || !to->results || !to->repeats)
        return sl_out_of_memory(err);
    sl_listener faults = {hear_unreadable, to};
    if (sl_matches_bad_rows(&to->matches))
        sl_tell(&faults, "%zu rows of the catalogues, which have no position that can be read",
                sl_matches_bad_rows(&to->matches));
    if (!alerts->history)
        return STARLING_OK;
    return sl_history_open(alerts->history, faults, &to->history_gate, &to->history, err);
}

static starling_status run(starling_engine *engine, sl_source *source, collector *to,
                           starling_error *err)
{
    sl_gate gates[] = {sl_repeats_gate(to->repeats), to->history_gate};
    sl_sink *sinks[] = {&to->sink, to->history};
    sl_pipeline_options options = {.engine = engine->engine,
                                   .source = source,
                                   .gates = gates,
                                   .gate_count = to->history ? 2 : 1,
                                   .sinks = sinks,
                                   .sink_count = to->history ? 2 : 1,
                                   .unreadable = {hear_unreadable, to}};
    size_t earlier_faults = starling_results_fault_count(to->results);
    sl_pipeline *pipeline;
    SL_TRY(sl_pipeline_start(&options, &pipeline, err));
    while (!sl_pipeline_wait(pipeline, 20 * SL_MS))
        if (engine->cancelled)
            sl_pipeline_stop(pipeline);
    SL_TRY(sl_pipeline_finish(pipeline, NULL, err));
    SL_TRY(sl_check_cancelled(engine, err));
    const char *first_fault = starling_results_fault(to->results, earlier_faults);
    if (first_fault && starling_results_rows(to->results) == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "%s", first_fault);
    return STARLING_OK;
}

starling_status starling_enrich(starling_engine *engine, const starling_alerts *alerts,
                                starling_results **results, starling_error *err)
{
    SL_NEED(engine && alerts && results);
    engine->cancelled = false;
    sl_alert_input input;
    SL_TRY(sl_alert_input_open(&input, alerts, engine->info->threads, err));
    collector to = {{.write = collect}, .faults_lock = PTHREAD_MUTEX_INITIALIZER};
    starling_status status = sl_engine_compute_groups(engine->engine, input.alerts.fields, err);
    if (status == STARLING_OK)
        status = start(engine, &input.alerts, &to, err);
    if (status == STARLING_OK)
        status = run(engine, input.source, &to, err);
    status = sl_sink_close(to.history, status, err);
    sl_alert_input_close(&input);
    sl_repeats_free(to.repeats);
    free(to.added);
    sl_schema_free(to.schema);
    sl_matches_free(&to.matches);
    pthread_mutex_destroy(&to.faults_lock);
    return sl_collection_finish(to.results, status, results);
}

starling_status starling_enrich_paths(starling_engine *engine, const char *const *paths,
                                      size_t count, starling_results **results, starling_error *err)
{
    SL_NEED(engine && results && (paths || count == 0));
    starling_alerts alerts = {sizeof alerts, .paths = paths, .count = count};
    return starling_enrich(engine, &alerts, results, err);
}

starling_status starling_enrich_packets(starling_engine *engine, const starling_bytes *packets,
                                        size_t count, starling_results **results,
                                        starling_error *err)
{
    SL_NEED(engine && results && (packets || count == 0));
    starling_alerts alerts = {sizeof alerts, .packets = packets, .count = count};
    return starling_enrich(engine, &alerts, results, err);
}
