/* Downloads a file whose contents are known beforehand. */
#pragma once

#include "base/buffer.h"

#include <curl/curl.h>

typedef struct {
    /* Called often. Returning false cancels the download. */
    bool (*advance)(void *context, const char *name, size_t done_bytes, size_t total_bytes);
    void *context;
} sl_download_progress;

typedef struct {
    const char *url; /* http, https or file */
    const char *name;
    size_t bytes;
    const char *sha256;
} sl_download;

/* Succeeds only if `contents`, which starts empty, then has the expected size and hash. */
starling_status sl_download_run(const sl_download *download, const sl_download_progress *progress,
                                sl_buffer *contents, starling_error *err);

/* A handle with the limits that every download has, to which the caller adds the callbacks for data
 * and progress. `cause` receives a failure's. NULL if memory runs out. */
CURL *sl_download_handle(const char *url, char *cause /* CURL_ERROR_SIZE bytes */);
