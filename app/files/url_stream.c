#include "files/url_stream.h"

#include "base/clock.h"
#include "files/download.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_ATTEMPTS = 10, /* in a row that bring nothing new; their pauses add up to 100 s */
    BUFFER_BYTES = 1 << 20,
    PARTIAL_CONTENT = 206,
    VERSION_SIZE = 256
};

static const int64_t FIRST_PAUSE_NS = 100 * SL_MS;

typedef struct {
    sl_remote_file file;
    int sender; /* the other end of the file's descriptor */
    pthread_t thread;
    atomic_bool closing, failed;
    starling_error failure; /* written before `failed` is set */

    CURL *curl;
    char cause[CURL_ERROR_SIZE];
    char version[VERSION_SIZE]; /* of the file, as the first reply had it */
    int64_t delivered;          /* bytes */
    int64_t position;           /* of this reply's next byte in the file; -1 before its first */
} url_stream;

static const char *header(const url_stream *self, const char *name)
{
    struct curl_header *found;
    bool has = curl_easy_header(self->curl, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK;
    return has ? found->value : "";
}

/* A server that does not serve ranges sends the whole file again. */
static starling_status accept_reply(url_stream *self, starling_error *err)
{
    long code = 0;
    curl_off_t length = -1;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &code);
    curl_easy_getinfo(self->curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    const char *range = header(self, "Content-Range");
    self->position =
        code == PARTIAL_CONTENT ? strtoll(range + strcspn(range, "0123456789"), NULL, 10) : 0;
    if (self->position > self->delivered)
        return sl_fail(err, STARLING_IO_ERROR, "the server sent another part than was asked for");

    char version[VERSION_SIZE];
    const char *tag = header(self, "ETag");
    snprintf(version, sizeof version, "%s", *tag ? tag : header(self, "Last-Modified"));
    int64_t size = length < 0 ? 0 : self->position + length;
    if (self->delivered == 0) {
        memcpy(self->version, version, sizeof version);
        self->file.size = size;
    } else if (strcmp(version, self->version) != 0 ||
               (size && self->file.size && size != self->file.size)) {
        return sl_fail(err, STARLING_IO_ERROR, "the file changed while it was being downloaded");
    }
    return STARLING_OK;
}

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    url_stream *self = context;
    if (self->position < 0 && accept_reply(self, &self->failure) != STARLING_OK)
        return CURL_WRITEFUNC_ERROR;
    int64_t start = self->position;
    self->position += (int64_t)size;
    while (self->delivered < self->position) {
        ssize_t sent = send(self->sender, data + (self->delivered - start),
                            (size_t)(self->position - self->delivered), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return CURL_WRITEFUNC_ERROR;
        self->delivered += SL_MAX(sent, 0);
    }
    return size;
}

static int is_closing(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                      curl_off_t sent)
{
    (void)to_receive, (void)received, (void)to_send, (void)sent;
    return ((url_stream *)context)->closing;
}

/* What fails before the first byte is more likely a wrong address than an outage. */
static bool is_worth_retrying(const url_stream *self, CURLcode outcome)
{
    long code = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &code);
    bool refused = outcome == CURLE_HTTP_RETURNED_ERROR && code < 500 && code != 429;
    return self->delivered > 0 && !refused && outcome != CURLE_WRITE_ERROR && !self->closing;
}

static CURLcode download(url_stream *self)
{
    for (int attempts = 0;;) {
        char range[32];
        int64_t before = self->delivered;
        snprintf(range, sizeof range, "%" PRId64 "-", before);
        curl_easy_setopt(self->curl, CURLOPT_RANGE, before ? range : NULL);
        self->position = -1;
        CURLcode outcome = curl_easy_perform(self->curl);
        if (self->file.size && self->delivered == self->file.size)
            return CURLE_OK;
        if (outcome == CURLE_OK && self->delivered < self->file.size)
            outcome = CURLE_PARTIAL_FILE;
        attempts = self->delivered > before ? 0 : attempts + 1;
        if (outcome == CURLE_OK || attempts == MOST_ATTEMPTS || !is_worth_retrying(self, outcome))
            return outcome;
        for (int pauses = 1 << attempts; pauses > 0 && !self->closing; pauses--)
            sl_sleep_ns(FIRST_PAUSE_NS);
    }
}

static void *run(void *argument)
{
    url_stream *self = argument;
    CURLcode outcome = download(self);
    if (outcome != CURLE_OK && self->failure.status == STARLING_OK)
        sl_error_set(&self->failure, STARLING_IO_ERROR, "the download failed: %s",
                     *self->cause ? self->cause : curl_easy_strerror(outcome));
    self->failed = outcome != CURLE_OK;
    shutdown(self->sender, SHUT_WR);
    return NULL;
}

static starling_status outcome(sl_remote_file *file, starling_error *err)
{
    url_stream *self = (url_stream *)file;
    return self->failed ? sl_pass_on(err, &self->failure) : STARLING_OK;
}

static void destroy(url_stream *self)
{
    close(self->file.descriptor);
    close(self->sender);
    curl_easy_cleanup(self->curl);
    free(self);
}

static void close_stream(sl_remote_file *file)
{
    url_stream *self = (url_stream *)file;
    self->closing = true;
    shutdown(file->descriptor, SHUT_RDWR); /* ends a `send` that waits */
    pthread_join(self->thread, NULL);
    destroy(self);
}

starling_status sl_url_stream_open(const char *url, sl_remote_file **file, starling_error *err)
{
    int ends[2];
    url_stream *self = calloc(1, sizeof *self);
    if (!self || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        free(self);
        return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
    }
    self->file = (sl_remote_file){ends[0], .outcome = outcome, .close = close_stream};
    self->sender = ends[1];
    setsockopt(self->sender, SOL_SOCKET, SO_SNDBUF, &(int){BUFFER_BYTES}, sizeof(int));
    if ((self->curl = sl_download_handle(url, self->cause))) {
        curl_easy_setopt(self->curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
        curl_easy_setopt(self->curl, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
        curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, receive);
        curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, self);
        curl_easy_setopt(self->curl, CURLOPT_XFERINFOFUNCTION, is_closing);
        curl_easy_setopt(self->curl, CURLOPT_XFERINFODATA, self);
    }
    if (!self->curl || pthread_create(&self->thread, NULL, run, self) != 0) {
        destroy(self);
        return sl_out_of_memory(err);
    }
    *file = &self->file;
    return STARLING_OK;
}

bool sl_url_has_password(const char *url)
{
    CURLU *parts = curl_url();
    char *password = NULL;
    bool has = parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
               curl_url_get(parts, CURLUPART_PASSWORD, &password, 0) == CURLUE_OK;
    curl_free(password);
    curl_url_cleanup(parts);
    return has;
}
