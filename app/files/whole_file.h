/* A file that appears under its name only once it is complete. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;      /* borrowed */
    char target[PATH_MAX]; /* the same, past any links */
    char draft[PATH_MAX];
    bool nameless; /* the draft gets its name only at the end */
} sl_whole_file;

/* Refuses a path that holds anything but an empty file or one that `is_ours` accepts. NULL
 * accepts all. */
starling_status sl_whole_file_check(const char *path, bool (*is_ours)(const char *path),
                                    starling_error *err);

/* Starts with that check. */
starling_status sl_whole_file_begin(sl_whole_file *file, const char *path,
                                    bool (*is_ours)(const char *path), starling_error *err);
starling_status sl_whole_file_append(sl_whole_file *file, sl_bytes bytes, starling_error *err);

/* Puts the file in place if `status`, that of the work so far, is STARLING_OK; else drops it.
 * Returns the first failure. */
starling_status sl_whole_file_end(sl_whole_file *file, starling_status status, starling_error *err);

/* All three steps at once. */
starling_status sl_whole_file_write(const char *path, bool (*is_ours)(const char *path),
                                    sl_bytes bytes, starling_error *err);
