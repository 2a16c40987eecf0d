#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *sl_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

bool sl_path_ends_with(const char *path, size_t length, const char *ending)
{
    size_t needed = strlen(ending);
    return length >= needed && strncasecmp(path + length - needed, ending, needed) == 0;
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

bool sl_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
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

void sl_error_from_errno(starling_error *err, const char *path)
{
    sl_error_set(err, STARLING_IO_ERROR, "%s: %s", path, strerror(errno));
}

bool sl_cache_folder(const char *name, sl_buffer *path)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        sl_buffer_printf(path, "%s/starling/%s", cache, name);
    else if (home && *home)
        sl_buffer_printf(path, "%s/.cache/starling/%s", home, name);
    else
        return false;
    return true;
}
