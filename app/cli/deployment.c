#include "cli/deployment.h"

#include <stdio.h>

sl_flag sl_config_flag(const char **path)
{
    *path = "config.yaml";
    return (sl_flag){"config", SL_FLAG_TEXT, (void *)path, "FILE",
                     "BOOM's YAML; BOOM_* variables and .env override it (default: config.yaml)"};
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

    char configured[SL_SETTING_SIZE + 8] = "cpu";
    if (config->gpu_enabled)
        snprintf(configured, sizeof configured, "cuda%s%s", config->gpu_device_ids[0] ? ":" : "",
                 config->gpu_device_ids);
    const char *asked = options->device;
    if (asked) {
        sl_log("choosing %s, as --device overrides gpu.enabled", asked);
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
