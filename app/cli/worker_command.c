#include "boom/shadow/shadow.h"
#include "boom/worker.h"
#include "cli/deployment.h"
#include "cli/print.h"
#include "cli/progress.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

extern const sl_command sl_worker_command;

typedef struct {
    const char *backfill, *metrics;
    int shadow;
    bool until_empty;
    sl_deployment_flags deployment;
    sl_engine_flags engine;
} worker_request;

static starling_status shadow(const worker_request *request, const sl_config *config,
                              sl_engine *engine, starling_error *err)
{
    sl_buffer report = {0};
    sl_shadow_options options = {config, engine, request->shadow, sl_log_listener};
    starling_status status = sl_shadow_run(&options, &report, err);
    if (status == STARLING_OK)
        return sl_print_and_free(&report, err);
    sl_buffer_free(&report);
    return status;
}

/* Skips the exit handlers, as CUDA's would wait for the device. */
static void end_process(const starling_error *cause) { _exit(sl_exit_failure(cause)); }

static starling_status work(const worker_request *request, const sl_config *config,
                            sl_engine *engine, starling_error *err)
{
    sl_worker_options options = {
        .config = config,
        .engine = engine,
        .backfill = request->backfill,
        .metrics = request->metrics ? request->metrics : config->metrics,
        .batch_size = request->engine.options.batch_size,
        .until_empty = request->until_empty,
        .stop_requested = sl_stop_requested,
        .end_process = end_process,
        .listener = sl_log_listener,
    };
    sl_worker_summary summary;
    SL_TRY(sl_worker_run(&options, &summary, err));
    sl_print_summary(&summary.pipeline, sl_engine_about(engine), "MongoDB");
    sl_log("%" PRIu64 " %s, %" PRIu64 " dead letters", summary.claims.finished,
           request->backfill ? "backfilled" : "forwarded", summary.claims.dead);
    return STARLING_OK;
}

static int serve(worker_request *request)
{
    sl_config config;
    sl_engine *engine = NULL;
    starling_error err;
    if (!request->shadow)
        sl_catch_stop_signals();
    starling_status status = sl_deployment_load(&request->deployment, &config, &err);
    if (status == STARLING_OK)
        status = sl_worker_engine_open(&request->engine, &config, &engine, &err);
    if (status == STARLING_OK)
        status = (request->shadow ? shadow : work)(request, &config, engine, &err);
    sl_engine_close(engine);
    return status == STARLING_OK ? SL_EXIT_DONE : sl_exit_failure(&err);
}

static int run(int argc, char **argv)
{
    worker_request request = {0};
    sl_engine_flags_init(&request.engine);
    sl_deployment_flags_init(&request.deployment);
    const sl_flag own[] = {
        {"until-empty", SL_FLAG_SWITCH, &request.until_empty, NULL,
         "exit once the queue and every worker's in-flight lists are empty"},
        {"backfill", SL_FLAG_TEXT, (void *)&request.backfill, "QUEUE",
         "work on this list while the live queue is empty, and write MongoDB only"},
        {"shadow", SL_FLAG_INTEGER, &request.shadow, "N",
         "recompute the newest N enriched alerts, write nothing, and report the differences",
         .min = 1, .max = SL_MAX_SHADOW_ALERTS},
        {"metrics", SL_FLAG_TEXT, (void *)&request.metrics, "HOST:PORT",
         "where /metrics and /health are served, or off (default: " SL_DEFAULT_METRICS_ADDRESS ")"},
        {0},
    };
    const sl_flag *const lists[] = {request.deployment.list, request.deployment.version, own,
                                    request.engine.classify, request.engine.fit,         NULL};
    sl_operands operands = sl_parse(&sl_worker_command, argc, argv, lists);
    if (operands.count > 0)
        return sl_usage_error(&sl_worker_command, "unexpected '%s'; --config names the file",
                              operands.items[0]);
    if (request.shadow && request.backfill)
        return sl_usage_error(&sl_worker_command, "--shadow reads no queue, so drop --backfill");
    if (request.backfill &&
        strcmp(request.backfill, sl_surveys[request.deployment.survey]->boom.queue) == 0)
        return sl_usage_error(&sl_worker_command,
                              "--backfill would keep the live queue's alerts from the filters");
    return serve(&request);
}

const sl_command sl_worker_command = {
    .name = "worker",
    .summary = "Take over from BOOM's ZTF or LSST enrichment workers",
    .usage = "[--config FILE] [OPTIONS]",
    .details = "Takes candids from Valkey, writes results to MongoDB, publishes to Babamul and\n"
               "forwards to the filters. Any number of workers can share the queue.\n"
               "Here the defaults are BOOM's: --objective boom, --edge-stamps centre, and the\n"
               "device and batch size that the configuration gives.",
    .example = "starling worker --config config.yaml --models data/models --device cuda",
    .run = run,
};
