#include "files/download.h"

#include "files/certificates.h"
#include "model/models.h"

#include <string.h>

enum { CONNECT_SECONDS = 20, STALL_SECONDS = 60, MAX_REDIRECTS = 10 };

typedef struct {
    const sl_download *download;
    const sl_download_progress *progress;
    sl_buffer *contents;
    bool too_long;
} transfer;

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    transfer *state = context;
    state->too_long = size > state->download->bytes - state->contents->size;
    if (state->too_long)
        return 0;
    sl_buffer_append(state->contents, data, size);
    return state->contents->failed ? 0 : size;
}

static int advance(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                   curl_off_t sent)
{
    (void)to_receive, (void)received, (void)to_send, (void)sent;
    const transfer *state = context;
    return !state->progress->advance(state->progress->context, state->download->name,
                                     state->contents->size, state->download->bytes);
}

CURL *sl_download_handle(const char *url, char *cause)
{
    CURL *curl = sl_curl_new();
    if (!curl)
        return NULL;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "starling/" STARLING_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    return curl;
}

static CURLcode perform(transfer *state, char cause[CURL_ERROR_SIZE])
{
    CURL *curl = sl_download_handle(state->download->url, cause);
    if (!curl)
        return CURLE_OUT_OF_MEMORY;
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, state);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, advance);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, state);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_cleanup(curl);
    return code;
}

starling_status sl_download_run(const sl_download *download, const sl_download_progress *progress,
                                sl_buffer *contents, starling_error *err)
{
    transfer state = {download, progress, contents, false};
    char cause[CURL_ERROR_SIZE] = "", sha256[SL_SHA256_HEX_SIZE];
    CURLcode code = perform(&state, cause);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return sl_fail(err, STARLING_CANCELLED, "interrupted");
    if (state.too_long)
        return sl_fail(err, STARLING_BAD_INPUT, "the server sent more than the file's %zu bytes",
                       download->bytes);
    if (contents->failed || !sl_sha256_hex(sl_buffer_bytes(contents), sha256))
        return sl_out_of_memory(err);
    if (code != CURLE_OK && code != CURLE_PARTIAL_FILE)
        return sl_fail(err, STARLING_IO_ERROR, "%s", *cause ? cause : curl_easy_strerror(code));
    if (sl_is_lfs_pointer(sl_buffer_bytes(contents)))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "the server sent a Git LFS pointer, not the file itself");
    if (contents->size < download->bytes)
        return sl_fail(err, STARLING_BAD_INPUT, "truncated: %zu of %zu bytes arrived",
                       contents->size, download->bytes);
    if (strcmp(sha256, download->sha256) != 0)
        return sl_fail(err, STARLING_BAD_INPUT, "its SHA-256 is %s, not the expected %s", sha256,
                       download->sha256);
    return STARLING_OK;
}
