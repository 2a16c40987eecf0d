#include "survey/registry.h"

#include "codec/avro_schema.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum { CONNECT_SECONDS = 5, ANSWER_SECONDS = 15, MAX_REDIRECTS = 10 };
enum { HTTP_OK = 200, HTTP_NOT_FOUND = 404 };

static struct {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*get)(CURL *, CURLINFO, ...);
    void (*cleanup)(CURL *);
} curl;

static void open_curl(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        return;
    *(void **)&curl.init = dlsym(library, "curl_easy_init");
    *(void **)&curl.set = dlsym(library, "curl_easy_setopt");
    *(void **)&curl.perform = dlsym(library, "curl_easy_perform");
    *(void **)&curl.get = dlsym(library, "curl_easy_getinfo");
    *(void **)&curl.cleanup = dlsym(library, "curl_easy_cleanup");
}

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    sl_buffer *reply = context;
    if (size > SL_AVRO_MAX_SCHEMA_BYTES - reply->size)
        return 0;
    sl_buffer_append(reply, data, size);
    return reply->failed ? 0 : size;
}

static starling_status get(const char *url, sl_buffer *reply, starling_error *err)
{
    CURL *handle = curl.init();
    if (!handle)
        return sl_out_of_memory(err);
    char cause[CURL_ERROR_SIZE] = "";
    const char *authorities = getenv("SSL_CERT_FILE");
    if (authorities && *authorities)
        curl.set(handle, CURLOPT_CAINFO, authorities);
    curl.set(handle, CURLOPT_URL, url);
    curl.set(handle, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.set(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl.set(handle, CURLOPT_NOSIGNAL, 1L);
    curl.set(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl.set(handle, CURLOPT_TIMEOUT, (long)ANSWER_SECONDS);
    curl.set(handle, CURLOPT_USERAGENT, "starling/" STARLING_VERSION);
    curl.set(handle, CURLOPT_ERRORBUFFER, cause);
    curl.set(handle, CURLOPT_WRITEFUNCTION, receive);
    curl.set(handle, CURLOPT_WRITEDATA, reply);
    sl_buffer_clear(reply);
    CURLcode outcome = curl.perform(handle);
    long code = 0;
    curl.get(handle, CURLINFO_RESPONSE_CODE, &code);
    curl.cleanup(handle);
    if (outcome == CURLE_WRITE_ERROR)
        return sl_fail(err, STARLING_UNAVAILABLE, "its answer is over the limit of %d MiB",
                       SL_AVRO_MAX_SCHEMA_BYTES >> 20);
    if (outcome != CURLE_OK)
        return sl_fail(err, STARLING_UNAVAILABLE, "%s", cause);
    if (code == HTTP_NOT_FOUND)
        return sl_fail(err, STARLING_BAD_INPUT, "it has no such schema");
    return code == HTTP_OK ? STARLING_OK
                           : sl_fail(err, STARLING_UNAVAILABLE, "it answers HTTP %ld", code);
}

starling_status sl_registry_ask(const char *address, uint16_t id, sl_buffer *reply,
                                starling_error *err)
{
    static const char *const routes[] = {"schemas/ids", "subjects/alert-packet/versions"};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_curl);
    if (!curl.init)
        return sl_fail(err, STARLING_UNAVAILABLE, "libcurl.so.4 cannot be loaded");

    sl_buffer url = {0};
    starling_status status = STARLING_BAD_INPUT;
    for (size_t i = 0; i < SL_COUNT(routes) && status == STARLING_BAD_INPUT; i++) {
        sl_buffer_clear(&url);
        sl_buffer_printf(&url, "%s/%s/%d", address, routes[i], id);
        status = url.failed ? sl_out_of_memory(err) : get(sl_buffer_string(&url), reply, err);
    }
    sl_buffer_free(&url);
    return status;
}
