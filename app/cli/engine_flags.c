/* The flags that every command with an engine shares. */
#include "cli/cli.h"

#include <string.h>

void sl_engine_flags_init(sl_engine_flags *flags)
{
    *flags = (sl_engine_flags){0};
    sl_engine_options *options = &flags->options;
    const sl_flag fit[SL_COUNT(flags->fit)] = {
        {"device", SL_FLAG_TEXT, (void *)&options->device, "DEVICE",
         "auto (the first GPU if there is one), cpu, cuda, or GPUs as in cuda:0,1"},
        {"threads", SL_FLAG_INTEGER, &options->threads, "N",
         "threads that decode, and on the CPU also score and fit (default: every core)", .min = 1,
         .max = SL_MAX_THREADS},
        {"batch-size", SL_FLAG_INTEGER, &options->batch_size, "N",
         "the most alerts in one GPU batch; sets the GPU memory used (default: 750)", .min = 1,
         .max = SL_MAX_BATCH_SIZE, .given = &flags->batch_size_given},
        {"gpu-margin", SL_FLAG_INTEGER, &options->memory_margin_mib, "MIB",
         "refuse to start unless this much GPU memory stays free; 0 for none (default: 64)",
         .max = 1 << 24, .given = &flags->gpu_margin_given},
        {"objective", SL_FLAG_CHOICE, &options->objective, "likelihood|boom",
         "what the fit minimises: the Gaussian posterior, or BOOM's cost",
         .given = &flags->objective_given},
        {"no-forecast", SL_FLAG_SWITCH, &options->no_forecast, NULL,
         "give no forecast of a supernova's peak and type"},
    };
    const sl_flag classify[SL_COUNT(flags->classify)] = {
        {"models", SL_FLAG_TEXT, (void *)&options->models.folder, "DIR",
         "the folder of ONNX files (default: STARLING_MODELS, else what `starling models fetch` "
         "downloaded)"},
        {"btsbot", SL_FLAG_CHOICE, &options->models.btsbot, "v1|v2",
         "which BTSbot (default: the newest in the folder)", .min = STARLING_BTSBOT_V1},
        {"model", SL_FLAG_REPEATED, &flags->extra_models, "NAME=FILE",
         "one more score, from your own network with ACAI's or BTSbot's inputs; may repeat"},
        {"edge-stamps", SL_FLAG_CHOICE, &options->edge_stamps, "corner|centre",
         "where a stamp under 63 x 63 pixels goes: as in training, or as in BOOM",
         .given = &flags->edge_stamps_given},
        {"no-classify", SL_FLAG_SWITCH, &options->no_classify, NULL, "give no scores"},
        {"no-fit", SL_FLAG_SWITCH, &options->no_fit, NULL, "give no Villar fit"},
    };
    memcpy(flags->fit, fit, sizeof fit);
    memcpy(flags->classify, classify, sizeof classify);
}

starling_status sl_engine_flags_open(sl_engine_flags *flags, sl_engine **engine,
                                     starling_error *err)
{
    flags->options.models.extra = flags->extra_models.items;
    flags->options.models.extra_count = flags->extra_models.count;
    if (flags->gpu_margin_given && flags->options.memory_margin_mib == 0)
        flags->options.memory_margin_mib = STARLING_NO_GPU_MARGIN;
    flags->options.listener = sl_log_listener;
    return sl_engine_open(&flags->options, engine, err);
}
