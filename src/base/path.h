/* Files and folders, by their paths. */
#pragma once

#include "base/buffer.h"

/* What follows the last slash. A path that ends in one is given whole. */
const char *sl_file_name(const char *path);

/* Whether the first `length` bytes of `path` end so, in any letter case. */
bool sl_path_ends_with(const char *path, size_t length, const char *ending);

/* `text` has up to 128 bytes. False if the file cannot be read. */
bool sl_file_starts_with(const char *path, const char *text);

/* Whether both exist and are one file, under whatever names. */
bool sl_same_file(const char *path, const char *other);

/* Makes a folder, and those above it, where they are missing. */
starling_status sl_make_folders(const char *folder, starling_error *err);

/* Appends the path of starling's `name` in the user's cache folder. False if there is none. */
bool sl_cache_folder(const char *name, sl_buffer *path);

/* Records "PATH: what errno says", and yields STARLING_IO_ERROR. */
#define sl_file_fault(err, path) (sl_error_from_errno(err, path), STARLING_IO_ERROR)
void sl_error_from_errno(starling_error *err, const char *path);
