#include "cli/deployment.h"

#include <stdio.h>

void sl_deployment_flags_init(sl_deployment_flags *flags)
{
    *flags = (sl_deployment_flags){
        "config.yaml",
        .list = {{"config", SL_FLAG_TEXT, (void *)&flags->path, "FILE",
                  "BOOM's YAML; BOOM_* variables and .env override it (default: config.yaml)"},
                 {"survey", SL_FLAG_CHOICE, &flags->survey, "ztf|lsst",
                  "whose alerts (default: ztf)"}},
        .version = {{"boom", SL_FLAG_CHOICE, &flags->boom, SL_BOOM_CHOICES,
                     "which version of BOOM to write as (default: auto, by what BOOM has stored)",
                     .given = &flags->boom_given}}};
}

starling_status sl_deployment_load(const sl_deployment_flags *flags, sl_config *config,
                                   starling_error *err)
{
    SL_TRY(sl_config_load(flags->path, flags->survey, config, err));
    config->boom = flags->boom_given ? flags->boom : config->boom;
    return STARLING_OK;
}

starling_status sl_worker_engine_open(sl_engine_flags *flags, const sl_config *config,
                                      sl_engine **engine, starling_error *err)
{
    sl_engine_options *options = &flags->options;
    if (!flags->objective_given)
        options->objective = STARLING_OBJECTIVE_BOOM;
    if (!flags->edge_stamps_given)
        options->edge_stamps = STARLING_EDGE_CENTRE;
    if (!flags->batch_size_given)
        options->batch_size = SL_MIN(config->batch_size, SL_MAX_BATCH_SIZE);

    bool has_networks = sl_surveys[config->survey]->features != NULL;
    options->no_classify |= !has_networks;
    options->no_fit |= !has_networks; /* BOOM has none for LSST */

    char configured[SL_SETTING_SIZE + 8] = "cpu";
    if (config->gpu_enabled && has_networks)
        snprintf(configured, sizeof configured, "cuda%s%s", config->gpu_device_ids[0] ? ":" : "",
                 config->gpu_device_ids);
    const char *asked = options->device;
    if (asked) {
        sl_log("choosing %s, as --device overrides gpu.enabled", asked);
    } else if (!has_networks) {
        options->device = configured;
    } else {
        sl_log("choosing %s, as gpu.enabled is %s; --device overrides it", configured,
               config->gpu_enabled ? "true" : "false");
        options->device = configured;
    }
    starling_status status = sl_engine_flags_open(flags, engine, err);
    options->device = asked;
    if (status != STARLING_OK || !sl_engine_about(*engine)->untrained)
        return status;
    sl_engine_close(*engine);
    *engine = NULL;
    return sl_fail(err, STARLING_BAD_INPUT,
                   "the models are untrained, and filters would act on their scores; "
                   "`starling models fetch` gets the real ones");
}
