/* Cutouts from S3: signed, path-style GETs, many at a time. */
#include "boom/cutouts/encodings.h"
#include "files/certificates.h"

#include <curl/curl.h>
#include <inttypes.h>

enum { IN_FLIGHT = 16, MAX_OBJECT_BYTES = 16 << 20 };

typedef struct {
    CURL *handle;
    sl_cutouts *cutouts; /* that it is fetching; NULL if it is free */
    bool too_large;
    sl_buffer body;
} transfer;

typedef struct {
    sl_cutout_store store;
    const sl_s3_config *config;
    CURLM *multi;
    struct curl_slist *headers;
    sl_buffer prefix; /* of each object's URL */
    transfer transfers[IN_FLIGHT];
} s3_cutouts;

/* Of one fetch. */
typedef struct {
    const sl_cutout_request *request;
    size_t next, busy, ended, timed_out, found, bytes;
    bool out_of_memory;
} progress;

static size_t receive(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    transfer *into = context;
    into->too_large = into->body.size + size > MAX_OBJECT_BYTES;
    if (!into->too_large)
        sl_buffer_append(&into->body, bytes, size);
    return into->too_large || into->body.failed ? CURL_WRITEFUNC_ERROR : size;
}

static bool start(s3_cutouts *self, transfer *slot, sl_cutouts *cutouts, int64_t time_limit_ms)
{
    char url[3 * SL_SETTING_SIZE];
    snprintf(url, sizeof url, "%s%" PRId64 ".json", sl_buffer_string(&self->prefix),
             cutouts->candid);
    slot->too_large = false;
    sl_buffer_clear(&slot->body);
    if (curl_easy_setopt(slot->handle, CURLOPT_URL, url) != CURLE_OK ||
        curl_easy_setopt(slot->handle, CURLOPT_TIMEOUT_MS, (long)time_limit_ms) != CURLE_OK ||
        curl_multi_add_handle(self->multi, slot->handle) != CURLM_OK)
        return false;
    slot->cutouts = cutouts;
    return true;
}

static void free_slot(s3_cutouts *self, transfer *slot)
{
    if (slot->cutouts)
        curl_multi_remove_handle(self->multi, slot->handle);
    slot->cutouts = NULL;
}

/* Of an error's body only the code is passed on: the rest can quote the request and its key. */
static void take_error(const transfer *slot, long status)
{
    char code[64] = "";
    const char *tag = strstr(sl_buffer_string(&slot->body), "<Code>");
    if (tag && sscanf(tag, "<Code>%63[A-Za-z0-9]", code) != 1)
        code[0] = '\0';
    char cause[96];
    snprintf(cause, sizeof cause, "HTTP %ld%s%s", status, code[0] ? " " : "", code);
    /* A proxy's bare 404 says nothing of the object. */
    bool absent = status == 404 && strcmp(code, "NoSuchKey") == 0;
    sl_cutouts_fault(slot->cutouts, absent ? SL_CUTOUTS_ABSENT : SL_CUTOUTS_UNSERVED, cause);
}

static void take_object(const transfer *slot, progress *done)
{
    sl_cutouts *cutouts = slot->cutouts;
    starling_error damage;
    starling_status status =
        sl_cutouts_from_json(sl_buffer_bytes(&slot->body), cutouts->candid, cutouts, &damage);
    done->out_of_memory |= status == STARLING_NO_MEMORY;
    if (status != STARLING_OK) {
        sl_cutouts_fault(cutouts, SL_CUTOUTS_DAMAGED, damage.message);
        return;
    }
    cutouts->state = sl_cutouts_size(cutouts) ? SL_CUTOUTS_FOUND : SL_CUTOUTS_ABSENT;
    done->found += cutouts->state == SL_CUTOUTS_FOUND;
    done->bytes += sl_cutouts_size(cutouts);
}

static void take_answer(const transfer *slot, CURLcode result, progress *done)
{
    long status = 0;
    curl_easy_getinfo(slot->handle, CURLINFO_RESPONSE_CODE, &status);
    done->out_of_memory |= slot->body.failed;
    done->timed_out += result == CURLE_OPERATION_TIMEDOUT;
    done->ended++;
    if (slot->too_large && status == 200)
        sl_cutouts_fault(slot->cutouts, SL_CUTOUTS_DAMAGED, "it is over 16 MiB");
    else if (result != CURLE_OK)
        sl_cutouts_fault(slot->cutouts, SL_CUTOUTS_UNSERVED, curl_easy_strerror(result));
    else if (status != 200)
        take_error(slot, status);
    else
        take_object(slot, done);
}

static void fill_slots(s3_cutouts *self, progress *done)
{
    const sl_cutout_request *request = done->request;
    for (transfer *slot = self->transfers; slot < self->transfers + IN_FLIGHT; slot++) {
        while (done->next < request->count && request->each[done->next].state != SL_CUTOUTS_WANTED)
            done->next++;
        if (slot->cutouts || done->next == request->count)
            continue;
        done->out_of_memory |=
            !start(self, slot, &request->each[done->next++], request->time_limit_ms);
        done->busy++;
    }
}

/* Takes the answers that have come, or waits a little if none has. */
static void collect(s3_cutouts *self, progress *done)
{
    int running;
    CURLMcode code = curl_multi_perform(self->multi, &running);
    size_t ended_before = done->ended;
    for (const CURLMsg *message; (message = curl_multi_info_read(self->multi, &running));) {
        transfer *slot = self->transfers;
        while (slot->handle != message->easy_handle)
            slot++;
        if (slot->cutouts)
            take_answer(slot, message->data.result, done);
        free_slot(self, slot);
        done->busy--;
    }
    if (code == CURLM_OK && done->ended == ended_before)
        code = curl_multi_poll(self->multi, NULL, 0, 100, NULL);
    done->out_of_memory |= code != CURLM_OK; /* its only failure on sound handles */
}

static bool should_end(const progress *done)
{
    const sl_cutout_request *request = done->request;
    bool store_is_silent = done->ended >= IN_FLIGHT && done->timed_out == done->ended;
    return done->out_of_memory || store_is_silent || done->bytes >= SL_MAX_FETCH_BYTES ||
           (request->enough && done->found >= request->enough) ||
           (request->stopping && *request->stopping);
}

static starling_status fetch(sl_cutout_store *store, const sl_cutout_request *request,
                             starling_error *err)
{
    s3_cutouts *self = (s3_cutouts *)store;
    progress done = {request};
    while (!should_end(&done)) {
        fill_slots(self, &done);
        if (done.busy == 0)
            break;
        collect(self, &done);
    }
    for (int i = 0; i < IN_FLIGHT; i++)
        free_slot(self, &self->transfers[i]);
    return done.out_of_memory ? sl_out_of_memory(err) : STARLING_OK;
}

static void close_store(sl_cutout_store *store)
{
    s3_cutouts *self = (s3_cutouts *)store;
    for (int i = 0; i < IN_FLIGHT; i++) {
        curl_easy_cleanup(self->transfers[i].handle);
        sl_buffer_free(&self->transfers[i].body);
    }
    curl_multi_cleanup(self->multi);
    curl_slist_free_all(self->headers);
    curl_global_cleanup();
    sl_buffer_free(&self->prefix);
    free(self);
}

static bool prepare(const s3_cutouts *self, transfer *slot)
{
    char signing[SL_SETTING_SIZE + 16];
    snprintf(signing, sizeof signing, "aws:amz:%s:s3", self->config->region);
    CURL *handle = slot->handle = sl_curl_new();
    bool ready = handle && !curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https") &&
                 !curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) &&
                 !curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 128L << 10) &&
                 !curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive) &&
                 !curl_easy_setopt(handle, CURLOPT_WRITEDATA, slot) &&
                 !curl_easy_setopt(handle, CURLOPT_HTTPHEADER, self->headers);
    if (!ready || !self->config->access_key[0])
        return ready;
    return !curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, signing) &&
           !curl_easy_setopt(handle, CURLOPT_USERNAME, self->config->access_key) &&
           !curl_easy_setopt(handle, CURLOPT_PASSWORD, self->config->secret_key);
}

void sl_s3_cutouts_prefix(const sl_s3_config *config, sl_buffer *url)
{
    int length = (int)strlen(config->endpoint_url);
    while (length > 0 && config->endpoint_url[length - 1] == '/')
        length--;
    if (length > 0)
        sl_buffer_printf(url, "%.*s", length, config->endpoint_url);
    else
        sl_buffer_printf(url, "https://s3.%s.amazonaws.com", config->region);
    sl_buffer_printf(url, "/%s/ztf/cutouts/", config->bucket_name);
}

sl_cutout_store *sl_s3_cutouts_new(const sl_s3_config *config)
{
    s3_cutouts *self = calloc(1, sizeof *self);
    if (!self || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(self);
        return NULL;
    }
    self->store = (sl_cutout_store){fetch, close_store};
    snprintf(self->store.name, sizeof self->store.name, "S3 bucket %s%s", config->bucket_name,
             config->endpoint_url[0] ? "" : " on AWS");
    self->config = config;
    sl_s3_cutouts_prefix(config, &self->prefix);

    /* AWS requires this header, though other servers do not. */
    self->headers = curl_slist_append(NULL, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
    self->multi = curl_multi_init();
    bool ready = self->headers && self->multi && !self->prefix.failed &&
                 !curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, (long)IN_FLIGHT);
    for (int i = 0; ready && i < IN_FLIGHT; i++)
        ready = prepare(self, &self->transfers[i]);
    if (ready)
        return &self->store;
    close_store(&self->store);
    return NULL;
}
