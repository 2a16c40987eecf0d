#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "engine/options.h"
#include "engine/schema.h"

/* The size of starling_options in the first release. */
#define FIRST_OPTIONS_SIZE (offsetof(starling_options, notice_context) + sizeof(void *))

_Static_assert(+STARLING_BOOM_2026_10 == +SL_BOOM_2026_10, "one numbering");

const char *starling_version(void) { return STARLING_VERSION; }

static starling_status unknown_option(starling_error *err)
{
    return sl_fail(err, STARLING_BAD_ARGUMENT,
                   "an option is set that starling " STARLING_VERSION " does not have");
}

/* A caller built against a later header is served as long as it asks for nothing new. */
starling_status sl_copy_sized(const char *name, const void *given, size_t first_size, void *known,
                              size_t size, starling_error *err)
{
    enum { MAX_SIZE = 4096 };
    size_t given_size = *(const size_t *)given;
    if (given_size < first_size || given_size > MAX_SIZE)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s.size must be sizeof(starling_%s)", name,
                       name);
    for (size_t at = size; at < given_size; at++)
        if (((const uint8_t *)given)[at])
            return unknown_option(err);
    memcpy(known, given, SL_MIN(given_size, size));
    return STARLING_OK;
}

static starling_status check_options(const starling_options *options, starling_error *err)
{
    if (options->reserved || options->reserved_2)
        return unknown_option(err);
    SL_TRY(sl_check_option("btsbot", (int)options->btsbot, STARLING_BTSBOT_V2, err));
    SL_TRY(sl_check_option("objective", (int)options->objective, STARLING_OBJECTIVE_BOOM, err));
    SL_TRY(sl_check_option("edge_stamps", (int)options->edge_stamps, STARLING_EDGE_CENTRE, err));
    SL_TRY(sl_check_option("boom", (int)options->boom, STARLING_BOOM_2026_10, err));
    return sl_check_option("extra_model_count", options->extra_model_count,
                           options->extra_models ? SL_MAX_MODELS - SL_STANDARD_MODELS : 0, err);
}

static starling_status start(starling_engine *self, const starling_options *options,
                             starling_error *err)
{
    sl_engine_options inner = {
        .device = options->device,
        .models = {options->models, options->btsbot, options->extra_models,
                   options->extra_model_count},
        .no_classify = options->no_classify != 0,
        .no_fit = options->no_fit != 0,
        .no_forecast = options->no_forecast != 0,
        .models_on_demand = options->models_on_demand != 0,
        .boom = (sl_boom_version)options->boom,
        .objective = options->objective,
        .edge_stamps = options->edge_stamps,
        .threads = options->threads,
        .batch_size = options->batch_size,
        .memory_margin_mib = options->gpu_margin_mib,
        .listener = {options->notice, options->notice_context},
    };
    SL_TRY(sl_engine_open(&inner, &self->engine, err));
    self->notices = inner.listener;
    self->info = sl_engine_about(self->engine);
    SL_TRY(sl_engine_schema(self->info, SL_ROWS_ALERTS, &self->alert_schema, err));
    SL_TRY(sl_engine_schema(self->info, SL_ROWS_FITS, &self->fit_schema, err));
    return sl_schema_choose(self->fit_schema, NULL, err);
}

starling_status starling_engine_open(const starling_options *options, starling_engine **engine,
                                     starling_error *err)
{
    SL_NEED(engine);
    starling_options known = {0};
    if (options)
        SL_TRY(sl_copy_sized("options", options, FIRST_OPTIONS_SIZE, &known, sizeof known, err));
    SL_TRY(check_options(&known, err));
    starling_engine *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    starling_status status = start(self, &known, err);
    if (status == STARLING_OK)
        *engine = self;
    else
        starling_engine_close(self);
    return status;
}

void starling_engine_close(starling_engine *engine)
{
    if (!engine)
        return;
    sl_schema_free(engine->alert_schema);
    sl_schema_free(engine->fit_schema);
    sl_engine_close(engine->engine);
    free(engine);
}

void starling_engine_cancel(starling_engine *engine) { engine->cancelled = true; }

const char *starling_engine_device(const starling_engine *engine) { return engine->info->device; }

size_t starling_engine_model_count(const starling_engine *engine)
{
    return (size_t)engine->info->models->count;
}

const char *starling_engine_model_name(const starling_engine *engine, size_t model)
{
    return model < starling_engine_model_count(engine) ? engine->info->models->models[model].name
                                                       : NULL;
}

const char *starling_engine_warning(const starling_engine *engine)
{
    return engine->info->untrained ? SL_UNTRAINED_WARNING : NULL;
}
