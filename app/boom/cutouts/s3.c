#include "boom/cutouts/s3.h"

#include "files/certificates.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { IN_FLIGHT = 16, CONNECT_SECONDS = 3, REPLY_SECONDS = 30 };

typedef struct {
    CURL *handle;
    bool busy, too_large;
    size_t index;
    sl_buffer body;
} transfer;

struct sl_s3 {
    const sl_s3_config *config;
    CURLM *multi;
    struct curl_slist *headers;
    sl_buffer prefix; /* of each object's URL */
    transfer transfers[IN_FLIGHT];
};

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    transfer *into = context;
    into->too_large = into->body.size + size > SL_MAX_S3_OBJECT_BYTES;
    if (!into->too_large)
        sl_buffer_append(&into->body, bytes, size);
    return into->too_large || into->body.failed ? CURL_WRITEFUNC_ERROR : size;
}

static bool prepare(const sl_s3 *s3, transfer *slot)
{
    char signing[SL_SETTING_SIZE + 16];
    snprintf(signing, sizeof signing, "aws:amz:%s:s3", s3->config->region);
    CURL *handle = slot->handle = sl_curl_new();
    bool ready = handle && !curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https") &&
                 !curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) &&
                 !curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS) &&
                 !curl_easy_setopt(handle, CURLOPT_TIMEOUT, (long)REPLY_SECONDS) &&
                 !curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 128L << 10) &&
                 !curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive) &&
                 !curl_easy_setopt(handle, CURLOPT_WRITEDATA, slot) &&
                 !curl_easy_setopt(handle, CURLOPT_HTTPHEADER, s3->headers);
    if (!ready || !s3->config->access_key[0])
        return ready;
    return !curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, signing) &&
           !curl_easy_setopt(handle, CURLOPT_USERNAME, s3->config->access_key) &&
           !curl_easy_setopt(handle, CURLOPT_PASSWORD, s3->config->secret_key);
}

sl_s3 *sl_s3_new(const sl_s3_config *config)
{
    sl_s3 *s3 = calloc(1, sizeof *s3);
    if (!s3 || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(s3);
        return NULL;
    }
    s3->config = config;
    int length = (int)strlen(config->endpoint_url);
    while (length > 0 && config->endpoint_url[length - 1] == '/')
        length--;
    if (length > 0)
        sl_buffer_printf(&s3->prefix, "%.*s", length, config->endpoint_url);
    else
        sl_buffer_printf(&s3->prefix, "https://s3.%s.amazonaws.com", config->region);
    sl_buffer_printf(&s3->prefix, "/%s/ztf/cutouts/", config->bucket_name);

    /* AWS requires this header, though other servers do not. */
    s3->headers = curl_slist_append(NULL, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    s3->multi = curl_multi_init();
    bool ready = s3->headers && s3->multi && !s3->prefix.failed &&
                 !curl_multi_setopt(s3->multi, CURLMOPT_MAXCONNECTS, (long)IN_FLIGHT);
    for (int i = 0; ready && i < IN_FLIGHT; i++)
        ready = prepare(s3, &s3->transfers[i]);
    if (ready)
        return s3;
    sl_s3_free(s3);
    return NULL;
}

void sl_s3_free(sl_s3 *s3)
{
    if (!s3)
        return;
    for (int i = 0; i < IN_FLIGHT; i++) {
        curl_easy_cleanup(s3->transfers[i].handle);
        sl_buffer_free(&s3->transfers[i].body);
    }
    curl_multi_cleanup(s3->multi);
    curl_slist_free_all(s3->headers);
    curl_global_cleanup();
    sl_buffer_free(&s3->prefix);
    free(s3);
}

static bool start(sl_s3 *s3, transfer *slot, size_t index, int64_t candid)
{
    char url[3 * SL_SETTING_SIZE];
    snprintf(url, sizeof url, "%s%" PRId64 ".json", sl_buffer_string(&s3->prefix), candid);
    slot->index = index;
    slot->too_large = false;
    sl_buffer_clear(&slot->body);
    slot->busy = curl_easy_setopt(slot->handle, CURLOPT_URL, url) == CURLE_OK &&
                 curl_multi_add_handle(s3->multi, slot->handle) == CURLM_OK;
    return slot->busy;
}

static void finish(sl_s3 *s3, transfer *slot)
{
    if (slot->busy)
        curl_multi_remove_handle(s3->multi, slot->handle);
    slot->busy = false;
}

/* Of an error's body only the code is passed on: the rest can quote the request and its key. */
static sl_s3_outcome judge(const transfer *slot, CURLcode result, char cause[SL_S3_CAUSE_SIZE])
{
    if (slot->too_large) {
        snprintf(cause, SL_S3_CAUSE_SIZE, "it is over %d MiB", SL_MAX_S3_OBJECT_BYTES >> 20);
        return SL_S3_TOO_LARGE;
    }
    if (result != CURLE_OK) {
        snprintf(cause, SL_S3_CAUSE_SIZE, "%s", curl_easy_strerror(result));
        /* A store finds that an object is damaged only as it sends it. */
        return result == CURLE_PARTIAL_FILE ? SL_S3_REFUSED : SL_S3_UNAVAILABLE;
    }
    long status = 0;
    curl_easy_getinfo(slot->handle, CURLINFO_RESPONSE_CODE, &status);
    if (status == 200)
        return SL_S3_FOUND;

    char code[64] = "";
    const char *tag = strstr(sl_buffer_string(&slot->body), "<Code>");
    if (tag && sscanf(tag, "<Code>%63[A-Za-z0-9]", code) != 1)
        code[0] = '\0';
    snprintf(cause, SL_S3_CAUSE_SIZE, "HTTP %ld%s%s", status, code[0] ? " " : "", code);
    if (status == 404) /* a proxy's bare 404 says nothing of the object */
        return strcmp(code, "NoSuchKey") == 0 ? SL_S3_NO_SUCH_KEY : SL_S3_UNAVAILABLE;
    if (status == 429 || (status >= 502 && status <= 504))
        return SL_S3_BUSY;
    return status == 400 || status == 403 || status == 500 ? SL_S3_REFUSED : SL_S3_UNAVAILABLE;
}

static starling_status unavailable(const sl_s3 *s3, const char *cause, starling_error *err)
{
    return sl_fail(err, STARLING_IO_ERROR, "S3 bucket %s: %s", s3->config->bucket_name, cause);
}

typedef struct {
    void (*answered)(void *context, const sl_s3_answer *answer);
    void *context;
    size_t left; /* answers still to come */
} request;

/* Makes progress and reports what has ended; waits a little if nothing has. */
static starling_status step(sl_s3 *s3, request *asked, starling_error *err)
{
    int running;
    CURLMcode code = curl_multi_perform(s3->multi, &running);
    size_t left_before = asked->left;
    int queued;
    for (const CURLMsg *message; (message = curl_multi_info_read(s3->multi, &queued));) {
        transfer *slot = s3->transfers;
        while (slot->handle != message->easy_handle)
            slot++;
        char cause[SL_S3_CAUSE_SIZE] = "";
        sl_s3_answer answer = {slot->index, judge(slot, message->data.result, cause),
                               sl_buffer_bytes(&slot->body), cause};
        finish(s3, slot);
        if (answer.outcome == SL_S3_UNAVAILABLE)
            return unavailable(s3, cause, err);
        asked->answered(asked->context, &answer);
        asked->left--;
    }
    if (code == CURLM_OK && asked->left == left_before)
        code = curl_multi_poll(s3->multi, NULL, 0, 100, NULL);
    return code == CURLM_OK ? STARLING_OK : unavailable(s3, curl_multi_strerror(code), err);
}

starling_status sl_s3_get(sl_s3 *s3, const int64_t *candids, size_t count,
                          void (*answered)(void *context, const sl_s3_answer *answer),
                          void *context, starling_error *err)
{
    request asked = {answered, context, count};
    starling_status status = STARLING_OK;
    for (size_t next = 0; status == STARLING_OK && asked.left > 0;) {
        for (int i = 0; status == STARLING_OK && i < IN_FLIGHT && next < count; i++) {
            if (s3->transfers[i].busy)
                continue;
            if (!start(s3, &s3->transfers[i], next, candids[next]))
                status = sl_out_of_memory(err);
            next++;
        }
        if (status == STARLING_OK)
            status = step(s3, &asked, err);
    }
    for (int i = 0; i < IN_FLIGHT; i++)
        finish(s3, &s3->transfers[i]);
    return status;
}

static void note_refusal(void *context, const sl_s3_answer *answer)
{
    if (answer->outcome == SL_S3_REFUSED || answer->outcome == SL_S3_BUSY)
        snprintf(context, SL_S3_CAUSE_SIZE, "%s", answer->cause);
}

starling_status sl_s3_probe(sl_s3 *s3, int64_t candid, starling_error *err)
{
    char refusal[SL_S3_CAUSE_SIZE] = "";
    SL_TRY(sl_s3_get(s3, &candid, 1, note_refusal, refusal, err));
    return refusal[0] ? unavailable(s3, refusal, err) : STARLING_OK;
}
