#include "models/folder.h"

#include "base/path.h"
#include "files/whole_file.h"
#include "model/models.h"
#include "model/released.h"
#include "simulate/network.h"
#include "simulate/onnx_writer.h"

#include <string.h>

#define RELEASE_URL "https://media.githubusercontent.com/media/boom-astro/boom/%s/data/models/%s"

static starling_status prepare(const sl_model_folder *target, starling_error *err)
{
    if (strlen(target->folder) >= PATH_MAX - NAME_MAX)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "the folder's name is too long");
    return sl_make_folders(target->folder, err);
}

static bool is_wanted(const sl_model_folder *target, int index)
{
    return !(index == SL_RELEASED_BTSBOT1 && target->btsbot == STARLING_BTSBOT_V2) &&
           !(index == SL_RELEASED_BTSBOT2 && target->btsbot == STARLING_BTSBOT_V1);
}

typedef enum { FOUND_OTHER, FOUND_BROKEN, FOUND_UNTRAINED, FOUND_TRAINED } finding;

static finding inspect(const char *path, char sha256[SL_SHA256_HEX_SIZE])
{
    sl_model model = {0};
    finding found = FOUND_OTHER;
    if (sl_buffer_read_file(&model.file, path, SL_MAX_MODEL_BYTES, NULL) == STARLING_OK) {
        if (sl_model_parse(&model, NULL) == STARLING_OK)
            found = model.untrained ? FOUND_UNTRAINED : FOUND_TRAINED;
        else if (model.incomplete)
            found = FOUND_BROKEN;
    }
    memcpy(sha256, model.sha256, sizeof model.sha256);
    sl_model_free(&model);
    return found;
}

static bool is_untrained(const char *path)
{
    char sha256[SL_SHA256_HEX_SIZE];
    return inspect(path, sha256) == FOUND_UNTRAINED;
}

static bool is_untrained_or_broken(const char *path)
{
    char sha256[SL_SHA256_HEX_SIZE];
    finding found = inspect(path, sha256);
    return found == FOUND_UNTRAINED || found == FOUND_BROKEN;
}

static starling_status generate_file(int index, const char *path, starling_error *err)
{
    sl_network *network =
        sl_network_generate(sl_released_models[index].architecture, (uint64_t)index + 1);
    sl_buffer file = {0};
    starling_status status =
        network && sl_network_write_untrained(network, &file)
            ? sl_whole_file_write(path, is_untrained, sl_buffer_bytes(&file), err)
            : sl_out_of_memory(err);
    sl_buffer_free(&file);
    sl_network_free(network);
    return status;
}

starling_status sl_models_generate(const sl_model_folder *target, starling_error *err)
{
    SL_TRY(prepare(target, err));
    for (int i = 0; i < SL_RELEASED_COUNT; i++) {
        if (!is_wanted(target, i))
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", target->folder, sl_released_models[i].file);
        SL_TRY(generate_file(i, path, err));
    }
    sl_tell(&target->listener, "wrote untrained networks to %s; their scores mean nothing",
            target->folder);
    return STARLING_OK;
}

static starling_status fetch_file(const sl_released_model *released, const char *mirror,
                                  const char *path, const sl_download_progress *progress,
                                  starling_error *err)
{
    sl_buffer url = {0}, contents = {0};
    if (mirror)
        sl_buffer_printf(&url, "%s%s%s", mirror, mirror[strlen(mirror) - 1] == '/' ? "" : "/",
                         released->file);
    else
        sl_buffer_printf(&url, RELEASE_URL, released->commit, released->file);
    sl_download download = {sl_buffer_string(&url), released->file, released->bytes,
                            released->sha256};
    starling_status status =
        url.failed ? sl_out_of_memory(err) : sl_download_run(&download, progress, &contents, err);
    if (status == STARLING_OK)
        status = sl_whole_file_write(path, is_untrained_or_broken, sl_buffer_bytes(&contents), err);
    else
        sl_error_prefix(err, "cannot fetch %s", released->file);
    sl_buffer_free(&url);
    sl_buffer_free(&contents);
    return status;
}

starling_status sl_models_fetch(const sl_model_folder *target, const char *mirror,
                                const sl_download_progress *progress, starling_error *err)
{
    if (mirror && !strstr(mirror, "://"))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "the mirror '%s' must begin with https://, http:// or file://", mirror);
    SL_TRY(prepare(target, err));
    for (int i = 0; i < SL_RELEASED_COUNT; i++) {
        const sl_released_model *released = &sl_released_models[i];
        if (!is_wanted(target, i))
            continue;
        char path[PATH_MAX], sha256[SL_SHA256_HEX_SIZE];
        snprintf(path, sizeof path, "%s/%s", target->folder, released->file);
        if (inspect(path, sha256) != FOUND_TRAINED) {
            SL_TRY(fetch_file(released, mirror, path, progress, err));
            sl_tell(&target->listener, "%s: fetched", path);
        } else if (strcmp(sha256, released->sha256) == 0) {
            sl_tell(&target->listener, "%s: already here", path);
        } else {
            sl_tell(&target->listener,
                    "%s: kept, though not the released file; remove it to fetch that", path);
        }
    }
    return STARLING_OK;
}
