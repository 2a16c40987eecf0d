#include "model/models.h"

#include "base/path.h"
#include "base/text.h"
#include "model/match.h"
#include "model/released.h"
#include "record/fields.h"

#include <errno.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FETCH_ADVICE "run `starling models fetch`, or name a folder of models with --models"

bool sl_sha256_hex(sl_bytes bytes, char hex[SL_SHA256_HEX_SIZE])
{
    uint8_t digest[SL_SHA256_HEX_SIZE / 2];
    if (!EVP_Digest(bytes.data, bytes.size, digest, NULL, EVP_sha256(), NULL))
        return false;
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(hex + 2 * i, 3, "%02x", digest[i]);
    return true;
}

starling_status sl_model_parse(sl_model *model, starling_error *err)
{
    if (!sl_sha256_hex(sl_buffer_bytes(&model->file), model->sha256))
        return sl_out_of_memory(err);
    sl_onnx_file file;
    starling_status status = sl_onnx_parse(sl_buffer_bytes(&model->file), &file, err);
    model->incomplete = file.incomplete;
    if (status == STARLING_OK) {
        model->ports = file.ports;
        model->untrained = file.untrained;
        starling_error why;
        if (sl_network_match(&file, &model->network, &why) != STARLING_OK)
            snprintf(model->unmatched, sizeof model->unmatched, "%.*s",
                     (int)sizeof model->unmatched - 1, why.message);
        sl_text_for_terminal(model->unmatched); /* it quotes the file */
    }
    sl_onnx_close(&file);
    return status;
}

void sl_model_free(sl_model *model)
{
    free(model->path);
    sl_buffer_free(&model->file);
    sl_network_free(model->network);
    *model = (sl_model){0};
}

starling_status sl_models_folder(const char *chosen, sl_buffer *folder, starling_error *err)
{
    const char *named = chosen ? chosen : getenv("STARLING_MODELS");
    if (chosen && !*chosen)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "the name of the model folder is empty");
    if (named && *named)
        sl_buffer_text(folder, named);
    else if (!sl_cache_folder("models", folder))
        return sl_fail(err, STARLING_UNAVAILABLE,
                       "HOME is not set, so name a model folder with --models or STARLING_MODELS");
    return folder->failed ? sl_out_of_memory(err) : STARLING_OK;
}

/* ACAI's and BTSbot's features have one shape, so only the input's name tells them apart. */
static const char *const feature_inputs[SL_FEATURE_SETS] = {[SL_FEATURES_ACAI] = "features",
                                                            [SL_FEATURES_BTSBOT] = "metadata"};

/* SL_FEATURE_SETS if the name is neither. */
static sl_feature_set features_asked_for(const sl_model *model)
{
    sl_feature_set set = 0;
    while (set < SL_FEATURE_SETS && strcmp(model->ports.features, feature_inputs[set]) != 0)
        set++;
    return set;
}

static starling_status read_model(sl_model *model, starling_error *err)
{
    SL_TRY(sl_buffer_read_file(&model->file, model->path, SL_MAX_MODEL_BYTES, err));
    starling_status status = sl_model_parse(model, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", model->path);
}

/* Takes the first of two file names that is in the folder; the second may be NULL. */
static starling_status find_file(const char *folder, const char *const names[2], sl_model *model,
                                 starling_error *err)
{
    for (int i = 0; i < 2 && names[i]; i++) {
        char *path;
        struct stat about;
        if (asprintf(&path, "%s/%s", folder, names[i]) < 0)
            return sl_out_of_memory(err);
        if (lstat(path, &about) == 0 || errno != ENOENT) {
            model->path = path;
            return STARLING_OK;
        }
        free(path);
    }
    return sl_fail(err, STARLING_UNAVAILABLE, "%s holds no %s%s%s; " FETCH_ADVICE, folder, names[0],
                   names[1] ? " or " : "", names[1] ? names[1] : "");
}

static starling_status load_standard(const char *folder, starling_btsbot btsbot, int index,
                                     sl_model *model, starling_error *err)
{
    const sl_released_model *released = &sl_released_models[index];
    const char *names[2] = {released->file, released->channels_first_file};
    if (index == SL_MODEL_BTSBOT && btsbot != STARLING_BTSBOT_V1) {
        names[0] = sl_released_models[SL_RELEASED_BTSBOT2].file;
        names[1] = btsbot == STARLING_BTSBOT_V2 ? NULL : released->file;
    }
    snprintf(model->name, sizeof model->name, "%s", released->score);
    model->feature_set = index == SL_MODEL_BTSBOT ? SL_FEATURES_BTSBOT : SL_FEATURES_ACAI;
    SL_TRY(find_file(folder, names, model, err));
    SL_TRY(read_model(model, err));
    sl_feature_set asked = features_asked_for(model);
    if (asked != SL_FEATURE_SETS && asked != model->feature_set)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "%s: cannot be %s, because its input '%s' asks for %s's features",
                       model->path, model->name, model->ports.features,
                       asked == SL_FEATURES_ACAI ? "ACAI" : "BTSbot");
    return STARLING_OK;
}

/* Names the set's last model from "NAME=FILE". */
static starling_status name_extra(const char *choice, sl_model_set *set, starling_error *err)
{
    sl_model *model = &set->models[set->count - 1];
    size_t length = strcspn(choice, "=");
    if (!choice[length] || !choice[length + 1])
        return sl_fail(err, STARLING_BAD_ARGUMENT, "model '%s': expected NAME=FILE", choice);
    if (length >= SL_NAME_SIZE)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "model '%s': a name has at most %d characters",
                       choice, SL_NAME_SIZE - 1);
    memcpy(model->name, choice, length);

    /* The table of fields knows which names can be columns. */
    const char *names[SL_MAX_MODELS];
    for (int i = SL_STANDARD_MODELS; i < set->count; i++)
        names[i - SL_STANDARD_MODELS] = set->models[i].name;
    sl_schema *schema;
    SL_TRY(sl_schema_new(SL_ROWS_ALERTS, names, set->count - SL_STANDARD_MODELS, &schema, err));
    sl_schema_free(schema);

    model->path = strdup(choice + length + 1);
    return model->path ? STARLING_OK : sl_out_of_memory(err);
}

static starling_status load_extra(const char *choice, sl_model_set *set, starling_error *err)
{
    sl_model *model = &set->models[set->count++];
    SL_TRY(name_extra(choice, set, err));
    SL_TRY(read_model(model, err));
    model->feature_set = features_asked_for(model);
    if (model->feature_set == SL_FEATURE_SETS)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "%s: name the [N,25] input 'features' for ACAI's features or 'metadata' for "
                       "BTSbot's; it is '%s'",
                       model->path, model->ports.features);
    return STARLING_OK;
}

static starling_status load_all(const sl_model_choice *choice, const char *folder,
                                sl_model_set *set, starling_error *err)
{
    struct stat about;
    if (choice->extra_count > SL_MAX_MODELS - SL_STANDARD_MODELS)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%d added models are over the limit of %d",
                       choice->extra_count, SL_MAX_MODELS - SL_STANDARD_MODELS);
    if (stat(folder, &about) != 0)
        return sl_fail(err, STARLING_UNAVAILABLE, "model folder %s: %s; " FETCH_ADVICE, folder,
                       strerror(errno));
    if (!S_ISDIR(about.st_mode))
        return sl_fail(err, STARLING_UNAVAILABLE,
                       "%s is not a folder; --models names a folder, and --model NAME=FILE adds "
                       "one network",
                       folder);
    for (int i = 0; i < SL_STANDARD_MODELS; i++)
        SL_TRY(load_standard(folder, choice->btsbot, i, &set->models[set->count++], err));
    for (int i = 0; i < choice->extra_count; i++)
        SL_TRY(load_extra(choice->extra[i], set, err));
    return STARLING_OK;
}

starling_status sl_models_load(const sl_model_choice *choice, sl_model_set *set,
                               starling_error *err)
{
    *set = (sl_model_set){0};
    sl_buffer folder = {0};
    starling_status status = sl_models_folder(choice->folder, &folder, err);
    if (status == STARLING_OK)
        status = load_all(choice, sl_buffer_string(&folder), set, err);
    sl_buffer_free(&folder);
    if (status != STARLING_OK)
        sl_models_free(set);
    return status;
}

void sl_models_free(sl_model_set *set)
{
    for (int i = 0; i < set->count; i++)
        sl_model_free(&set->models[i]);
    set->count = 0;
}
