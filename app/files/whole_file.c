#include "files/whole_file.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FILES "/proc/self/fd"

static starling_status cannot_write(const sl_whole_file *file, starling_error *err)
{
    return sl_fail(err, STARLING_IO_ERROR, "cannot write %s: %s", file->path, strerror(errno));
}

starling_status sl_whole_file_check(const char *path, bool (*is_ours)(const char *path),
                                    starling_error *err)
{
    if (strcmp(path, "-") == 0)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "only results go to standard output: name a file");
    struct stat found;
    if (stat(path, &found) == 0 &&
        (!S_ISREG(found.st_mode) || (found.st_size && is_ours && !is_ours(path))))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "%s exists and was not written by this command: choose another name", path);
    return STARLING_OK;
}

/* A file with no name vanishes if the process is killed. NFS has no such files. */
static int open_draft(sl_whole_file *file, size_t folder_length)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)folder_length, file->target);
    int draft =
        access(OPEN_FILES, X_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    file->nameless = draft >= 0;
    return file->nameless ? draft
                          : open(file->draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

static bool name_draft(const sl_whole_file *file)
{
    char link[64];
    snprintf(link, sizeof link, OPEN_FILES "/%d", fileno(file->stream));
    return linkat(AT_FDCWD, link, AT_FDCWD, file->draft, AT_SYMLINK_FOLLOW) == 0;
}

starling_status sl_whole_file_begin(sl_whole_file *file, const char *path,
                                    bool (*is_ours)(const char *path), starling_error *err)
{
    SL_TRY(sl_whole_file_check(path, is_ours, err));
    file->path = path;
    struct stat earlier;
    bool replaces = stat(path, &earlier) == 0;
    if (replaces && (access(path, W_OK) != 0 || !realpath(path, file->target)))
        return cannot_write(file, err);
    if (!replaces)
        snprintf(file->target, sizeof file->target, "%s", path);

    const char *slash = strrchr(file->target, '/');
    size_t folder_length = slash ? (size_t)(slash + 1 - file->target) : 0;
    int length = snprintf(file->draft, sizeof file->draft, "%.*s.starling-%d-%" PRIx64 ".part",
                          (int)folder_length, file->target, getpid(), sl_now_ns());
    errno = ENAMETOOLONG;
    bool fits = length < (int)sizeof file->draft && strlen(path) < sizeof file->target;
    int draft = fits ? open_draft(file, folder_length) : -1;
    if (draft < 0)
        return cannot_write(file, err);
    if (replaces)
        fchmod(draft, earlier.st_mode & 0777); /* not every file system has modes */
    if ((file->stream = fdopen(draft, "w")))
        return STARLING_OK;
    close(draft);
    unlink(file->draft);
    return sl_out_of_memory(err);
}

starling_status sl_whole_file_append(sl_whole_file *file, sl_bytes bytes, starling_error *err)
{
    if (bytes.size && fwrite(bytes.data, bytes.size, 1, file->stream) != 1)
        return cannot_write(file, err);
    return STARLING_OK;
}

starling_status sl_whole_file_end(sl_whole_file *file, starling_status status, starling_error *err)
{
    if (status == STARLING_OK &&
        (fflush(file->stream) != 0 || (file->nameless && !name_draft(file))))
        status = cannot_write(file, err);
    if (fclose(file->stream) != 0 && status == STARLING_OK)
        status = cannot_write(file, err);
    if (status == STARLING_OK && rename(file->draft, file->target) != 0)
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
