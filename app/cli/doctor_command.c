#include "base/text.h"
#include "boom/checkup.h"
#include "cli/deployment.h"
#include "cli/print.h"

#include <stdio.h>
#include <string.h>

extern const sl_command sl_doctor_command;

/* Each finding is printed at once, since a server that is down takes seconds to show it. */
static void print_finding(void *any_failed, sl_verdict verdict, const char *part, const char *found,
                          const char *advice)
{
    static const char *const words[] = {"ok", "warning", "FAILED"};
    sl_buffer text = {0};
    sl_buffer_printf(&text, "%-8s %-9s ", words[verdict], part);
    sl_buffer_terminal_text(&text, found);
    if (advice)
        sl_buffer_printf(&text, "\n%19sto mend: %s", "", advice);
    sl_buffer_text(&text, "\n");
    if (sl_print_and_free(&text, NULL) != STARLING_OK || verdict == SL_FINDING_FAILED)
        *(bool *)any_failed = true;
}

static void report_device(const sl_engine_info *info, bool *any_failed)
{
    char found[sizeof info->device + 64];
    if (info->gpu_count > 0)
        snprintf(found, sizeof found, "%s: %zu MiB each for batches of %d", info->device,
                 info->gpu_bytes >> 20, info->batch_size);
    else
        snprintf(found, sizeof found, "%s", info->device);
    print_finding(any_failed, SL_FINDING_OK, "device", found, NULL);
}

static void report_models(const sl_model_set *models, bool *any_failed)
{
    sl_buffer found = {0};
    for (int i = 0; i < models->count; i++)
        sl_buffer_printf(&found, "%s%s %.8s", i ? ", " : "", models->models[i].name,
                         models->models[i].sha256);
    print_finding(any_failed, SL_FINDING_OK, "models",
                  models->count ? sl_buffer_string(&found) : "none is needed", NULL);
    sl_buffer_free(&found);
}

/* If the engine does not open, it is tried without models, to tell which of the two is at fault. */
static void check_engine(sl_engine_flags *flags, const sl_config *config, bool *any_failed)
{
    sl_engine *engine = NULL;
    starling_error err;
    if (sl_worker_engine_open(flags, config, &engine, &err) == STARLING_OK) {
        report_models(sl_engine_about(engine)->models, any_failed);
    } else {
        starling_error first = err;
        flags->options.no_classify = true;
        if (sl_worker_engine_open(flags, config, &engine, &err) == STARLING_OK ||
            strcmp(first.message, err.message) != 0)
            print_finding(
                any_failed, SL_FINDING_FAILED, "models", first.message,
                "give --models BOOM's folder of ONNX files, or run `starling models fetch`");
    }
    if (engine)
        report_device(sl_engine_about(engine), any_failed);
    else
        print_finding(any_failed, SL_FINDING_FAILED, "device", err.message,
                      "check the driver with nvidia-smi, and gpu.enabled and gpu.device_ids; "
                      "--device cpu needs no GPU");
    sl_engine_close(engine);
}

static int run(int argc, char **argv)
{
    sl_deployment_flags deployment;
    sl_deployment_flags_init(&deployment);
    sl_engine_flags engine;
    sl_engine_flags_init(&engine);
    const sl_flag *const lists[] = {deployment.list, deployment.version, engine.classify,
                                    engine.fit, NULL};
    sl_operands operands = sl_parse(&sl_doctor_command, argc, argv, lists);
    if (operands.count > 0)
        return sl_usage_error(&sl_doctor_command, "unexpected '%s'; --config names the file",
                              operands.items[0]);

    sl_config config;
    starling_error err;
    bool any_failed = false;
    if (sl_deployment_load(&deployment, &config, &err) != STARLING_OK) {
        print_finding(&any_failed, SL_FINDING_FAILED, "config", err.message,
                      "correct it, or give --config the YAML file that BOOM runs with");
        return SL_EXIT_FAILED;
    }
    print_finding(&any_failed, SL_FINDING_OK, "config", deployment.path, NULL);
    sl_check_servers(&config, print_finding, &any_failed);
    check_engine(&engine, &config, &any_failed);
    return any_failed ? SL_EXIT_FAILED : SL_EXIT_DONE;
}

const sl_command sl_doctor_command = {
    .name = "doctor",
    .summary = "Check a worker's servers, models and GPU, and say what to mend",
    .usage = "[--config FILE] [OPTIONS]",
    .details =
        "Give it the options that the worker will get. It changes no data, and exits with 1\n"
        "if a check fails.",
    .example = "starling doctor --config config.yaml --models data/models",
    .run = run,
};
