#include "support/check.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *find_shared(const char *relative)
{
    static char path[PATH_MAX];
    const char *root = getenv("STARLING_SHARED");
    snprintf(path, sizeof path, "%s/%s", root ? root : "../shared", relative);
    return access(path, R_OK) == 0 ? path : NULL;
}

const char *shared_or_skip(const char *relative)
{
    const char *path = find_shared(relative);
    if (!path) {
        print_message("needs the real data\n");
        skip();
    }
    return path;
}
