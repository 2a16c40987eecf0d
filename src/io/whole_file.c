#include "io/whole_file.h"

#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static starling_status cannot_write(const sl_whole_file *file, starling_error *err)
{
    return sl_fail(err, STARLING_IO_ERROR, "cannot write %s: %s", file->path, strerror(errno));
}

starling_status sl_whole_file_check(const char *path, bool (*is_ours)(const char *path),
                                    starling_error *err)
{
    struct stat found;
    if (stat(path, &found) == 0 && (!S_ISREG(found.st_mode) || (found.st_size && !is_ours(path))))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "%s exists and was not written by this command: choose another name", path);

    return STARLING_OK;
}

starling_status sl_whole_file_begin(sl_whole_file *file, const char *path,
                                    bool (*is_ours)(const char *path), starling_error *err)
{
    SL_TRY(sl_whole_file_check(path, is_ours, err));
    file->path = path;
    const char *slash = strrchr(path, '/');
    int length = snprintf(file->draft, sizeof file->draft, "%.*s.starling-%d-%" PRIx64 ".part",
                          slash ? (int)(slash + 1 - path) : 0, path, getpid(), sl_now_ns());
    errno = ENAMETOOLONG;
    file->stream = length < (int)sizeof file->draft ? fopen(file->draft, "wxe") : NULL;
    return file->stream ? STARLING_OK : cannot_write(file, err);
}

starling_status sl_whole_file_append(sl_whole_file *file, sl_bytes bytes, starling_error *err)
{
    if (bytes.size && fwrite(bytes.data, bytes.size, 1, file->stream) != 1)
        return cannot_write(file, err);
    return STARLING_OK;
}

starling_status sl_whole_file_end(sl_whole_file *file, starling_status status, starling_error *err)
{
    if (fclose(file->stream) != 0 && status == STARLING_OK)
        status = cannot_write(file, err);
    if (status == STARLING_OK && rename(file->draft, file->path) != 0)
        status = cannot_write(file, err);
    if (status != STARLING_OK)
        unlink(file->draft);
    return status;
}

starling_status sl_whole_file_write(const char *path, bool (*is_ours)(const char *path),
                                    sl_bytes bytes, starling_error *err)
{
    sl_whole_file file;
    SL_TRY(sl_whole_file_begin(&file, path, is_ours, err));
    return sl_whole_file_end(&file, sl_whole_file_append(&file, bytes, err), err);
}

bool sl_file_starts_with(const char *path, const char *text)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    char start[128];
    size_t length = strlen(text);
    bool same = length <= sizeof start && fread(start, 1, length, stream) == length &&
                memcmp(start, text, length) == 0;
    fclose(stream);
    return same;
}

starling_status sl_make_folders(const char *folder, starling_error *err)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    bool made = snprintf(path, sizeof path, "%s/", *folder ? folder : ".") < (int)sizeof path;
    for (char *slash = strchr(path + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    /* With its last slash, the path can only name a folder. */
    if (!made || access(path, F_OK) != 0)
        return sl_fail(err, STARLING_IO_ERROR, "cannot make the folder %s: %s", folder,
                       strerror(errno));
    return STARLING_OK;
}
