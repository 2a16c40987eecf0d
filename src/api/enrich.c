/* Alerts through the pipeline, into results in memory. */
#include <stdlib.h>

#include "api/handles.h"
#include "archive/files.h"
#include "base/clock.h"
#include "pipeline/repeats.h"

typedef struct {
    sl_sink sink;
    starling_results *results;
    pthread_mutex_t faults_lock; /* every reader may tell of one */
} collector;

static starling_status collect(sl_sink *sink, const sl_alert *alerts, const sl_result *rows,
                               size_t count, starling_error *err)
{
    (void)alerts;
    return sl_collection_add_results(((collector *)sink)->results, rows, count)
               ? STARLING_OK
               : sl_out_of_memory(err);
}

static void hear_unreadable(void *context, const char *line)
{
    collector *self = context;
    pthread_mutex_lock(&self->faults_lock);
    sl_faults_add(sl_collection_faults(self->results), line);
    pthread_mutex_unlock(&self->faults_lock);
}

static starling_status run(starling_engine *engine, sl_source *source, sl_repeats *repeats,
                           collector *to, starling_error *err)
{
    sl_gate gate = sl_repeats_gate(repeats);
    sl_sink *sink = &to->sink;
    sl_pipeline_options options = {.engine = engine->engine,
                                   .source = source,
                                   .gates = &gate,
                                   .gate_count = 1,
                                   .sinks = &sink,
                                   .sink_count = 1,
                                   .unreadable = {hear_unreadable, to}};
    sl_pipeline *pipeline;
    SL_TRY(sl_pipeline_start(&options, &pipeline, err));
    while (!sl_pipeline_wait(pipeline, 20 * SL_MS))
        if (engine->cancelled)
            sl_pipeline_stop(pipeline);
    SL_TRY(sl_pipeline_finish(pipeline, NULL, err));
    SL_TRY(sl_check_cancelled(engine, err));
    const char *first_fault = starling_results_fault(to->results, 0);
    if (first_fault && starling_results_rows(to->results) == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "%s", first_fault);
    return STARLING_OK;
}

/* Closes `source`. */
static starling_status enrich(starling_engine *engine, sl_source *source,
                              starling_results **results, starling_error *err)
{
    const sl_schema *schema = engine->alert_schema;
    collector to = {{.write = collect},
                    sl_collection_new(schema->columns, schema->column_count),
                    PTHREAD_MUTEX_INITIALIZER};
    sl_repeats *repeats = sl_repeats_new();
    starling_status status =
        to.results && repeats ? run(engine, source, repeats, &to, err) : sl_out_of_memory(err);
    sl_repeats_free(repeats);
    source->close(source);
    pthread_mutex_destroy(&to.faults_lock);
    return sl_collection_finish(to.results, status, results);
}

starling_status starling_enrich_paths(starling_engine *engine, const char *const *paths,
                                      size_t count, starling_results **results, starling_error *err)
{
    SL_NEED(engine && results && (paths || count == 0));
    if (count == 0)
        return starling_enrich_packets(engine, NULL, 0, results, err);
    engine->cancelled = false;
    sl_source *source;
    sl_files_options options = {.threads = engine->info->threads};
    SL_TRY(sl_files_open(paths, count, &options, &source, err));
    return enrich(engine, source, results, err);
}

starling_status starling_enrich_packets(starling_engine *engine, const starling_bytes *packets,
                                        size_t count, starling_results **results,
                                        starling_error *err)
{
    SL_NEED(engine && results && (packets || count == 0));
    engine->cancelled = false;
    sl_bytes *inner = calloc(count + 1, sizeof *inner);
    if (!inner)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        inner[i] = (sl_bytes){packets[i].data, packets[i].size};
    sl_source *source;
    starling_status status = sl_packets_open(inner, count, NULL, &source, err);
    if (status == STARLING_OK)
        status = enrich(engine, source, results, err);
    free(inner);
    return status;
}
