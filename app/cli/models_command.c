/* starling models list, fetch and generate. */
#include "backend/backend.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/print.h"
#include "model/released.h"
#include "models/folder.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern const sl_command sl_models_command;

enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA };

typedef struct {
    sl_model_choice choice;
    sl_repeated extra;
    const char *mirror;
    int device, batch_size;
    bool list_flag_given;
} settings;

static double mebibytes(size_t bytes) { return (double)bytes / (1 << 20); }

static const char *provenance(const sl_model *model)
{
    for (int i = 0; i < SL_RELEASED_COUNT; i++)
        if (strcmp(model->sha256, sl_released_models[i].sha256) == 0)
            return " (as released by BOOM)";
    return model->untrained ? " (untrained: its scores mean nothing)" : "";
}

/* `no_gpu` says why no GPU will be used, or is NULL. Returns whether a GPU will run the model. */
static bool describe(sl_buffer *text, sl_backend_plan plan, int index, const char *no_gpu)
{
    const sl_model *model = &plan.models->models[index];
    sl_buffer_printf(text, "%s\n  file          ", model->name);
    sl_buffer_terminal_text(text, model->path);
    sl_buffer_printf(
        text, "\n  sha256        %s%s\n  architecture  %s", model->sha256, provenance(model),
        model->network ? sl_architecture_name(model->network->architecture) : "other: ");
    sl_buffer_terminal_text(text, model->unmatched);
    sl_buffer_printf(
        text, "\n  reads         %s's features and a channels-%s image\n  gives         %s\n",
        model->feature_set == SL_FEATURES_ACAI ? "ACAI" : "BTSbot",
        model->ports.channels_last ? "last" : "first",
        model->ports.logit ? "a logit, whose sigmoid is the score" : "a probability");

    starling_error why;
    bool on_gpu = !no_gpu && sl_cuda_backend.covers(model, &why);
    if (on_gpu) {
        sl_buffer_text(text, "  backend       starling's CUDA kernels\n");
    } else {
        sl_buffer_text(text, "  backend       ONNX Runtime on the CPU (");
        sl_buffer_terminal_text(text, no_gpu ? no_gpu : why.message);
        sl_buffer_text(text, ")\n");
    }
    sl_buffer_printf(text, "  memory        %.2f MiB of weights", mebibytes(model->file.size));
    plan.tasks = 1u << index;
    if (on_gpu)
        sl_buffer_printf(text, "; %.1f MiB on the GPU if it ran alone",
                         mebibytes(sl_cuda_backend.memory_needed(&plan)));
    sl_buffer_text(text, "\n\n");
    return on_gpu;
}

static starling_status list(const settings *given, starling_error *err)
{
    sl_model_set set;
    SL_TRY(sl_models_load(&given->choice, &set, err));
    starling_error why;
    int devices;
    const char *no_gpu = given->device == DEVICE_CPU ? "--device cpu" : NULL;
    if (given->device == DEVICE_AUTO &&
        sl_cuda_backend.count_devices(&devices, &why) != STARLING_OK)
        no_gpu = why.message;

    sl_buffer text = {0};
    sl_backend_plan plan = {.models = &set, .batch_size = given->batch_size, .workers = 1};
    for (int i = 0; i < set.count; i++)
        if (describe(&text, plan, i, no_gpu))
            plan.tasks |= 1u << i;
    if (plan.tasks)
        sl_buffer_printf(
            &text, "Together they take %.1f MiB of GPU memory for one worker at batch size %d.\n",
            mebibytes(sl_cuda_backend.memory_needed(&plan)), plan.batch_size);
    sl_models_free(&set);
    return sl_print_and_free(&text, err);
}

static bool show_progress(void *context, const char *name, size_t done_bytes, size_t total_bytes)
{
    size_t *shown = context, percent = 100 * done_bytes / total_bytes;
    if (percent != *shown && isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K%s  %3zu%% of %.2f MiB", name, percent, mebibytes(total_bytes));
    *shown = percent;
    return !sl_stop_requested();
}

static starling_status fetch(const settings *given, starling_error *err)
{
    sl_buffer folder = {0};
    size_t shown = SIZE_MAX;
    sl_download_progress progress = {show_progress, &shown};
    sl_catch_stop_signals();
    starling_status status = sl_models_folder(given->choice.folder, &folder, err);
    sl_model_folder target = {sl_buffer_string(&folder), given->choice.btsbot, sl_log_listener};
    if (status == STARLING_OK)
        status = sl_models_fetch(&target, given->mirror, &progress, err);
    sl_buffer_free(&folder);
    return status;
}

static starling_status generate(const char *folder, starling_btsbot btsbot, starling_error *err)
{
    sl_model_folder target = {folder, btsbot == STARLING_BTSBOT_V2 ? btsbot : STARLING_BTSBOT_V1,
                              sl_log_listener};
    return sl_models_generate(&target, err);
}

static int run(int argc, char **argv)
{
    const sl_command *self = &sl_models_command;
    settings given = {.batch_size = SL_DEFAULT_BATCH_SIZE};
    const sl_flag flags[] = {
        {"models", SL_FLAG_TEXT, (void *)&given.choice.folder, "DIR",
         "list, fetch: the folder of models (default: STARLING_MODELS, else "
         "~/.cache/starling/models)"},
        {"btsbot", SL_FLAG_CHOICE, &given.choice.btsbot, "v1|v2",
         "which BTSbot (default: list shows the newest, fetch gets both, generate writes v1)",
         .min = STARLING_BTSBOT_V1},
        {"from", SL_FLAG_TEXT, (void *)&given.mirror, "URL",
         "fetch: a mirror, which is a folder that holds the released files"},
        {"model", SL_FLAG_REPEATED, &given.extra, "NAME=FILE", "list: a network of your own too",
         .given = &given.list_flag_given},
        {"device", SL_FLAG_CHOICE, &given.device, "auto|cpu|cuda",
         "list: where the models would run (default: auto)", .given = &given.list_flag_given},
        {"batch-size", SL_FLAG_INTEGER, &given.batch_size, "N",
         "list: alerts in a GPU batch (default: 750)", .min = 1, .max = SL_MAX_BATCH_SIZE,
         .given = &given.list_flag_given},
        {0}};
    sl_operands words = sl_parse(self, argc, argv, (const sl_flag *const[]){flags, NULL});
    given.choice.extra = given.extra.items;
    given.choice.extra_count = given.extra.count;

    const char *action = words.count ? words.items[0] : "";
    bool lists = !strcmp(action, "list"), fetches = !strcmp(action, "fetch");
    if (!lists && !fetches && strcmp(action, "generate") != 0)
        return sl_usage_error(self, "say what to do: list, fetch or generate");
    if ((lists || fetches) && words.count > 1)
        return sl_usage_error(self, "unexpected '%s'; --models names the folder", words.items[1]);
    if (!lists && !fetches && (words.count != 2 || !*words.items[1] || given.choice.folder))
        return sl_usage_error(self, "generate takes one folder: starling models generate DIR");
    if (given.mirror && !fetches)
        return sl_usage_error(self, "--from is only for fetch");
    if (given.list_flag_given && !lists)
        return sl_usage_error(self, "--model, --device and --batch-size are only for list");

    starling_error err;
    starling_status status = lists     ? list(&given, &err)
                             : fetches ? fetch(&given, &err)
                                       : generate(words.items[1], given.choice.btsbot, &err);
    return status == STARLING_OK ? SL_EXIT_DONE : sl_exit_failure(&err);
}

const sl_command sl_models_command = {
    .name = "models",
    .summary = "List, download or generate the classifiers' files",
    .usage = "list|fetch|generate DIR [OPTIONS]",
    .details = "list      shows each model's hash, architecture, backend and memory\n"
               "fetch     downloads BOOM's released files and checks their SHA-256\n"
               "generate  writes untrained networks of the same shapes, for tests",
    .example = "starling models fetch\nstarling models list",
    .run = run,
};
