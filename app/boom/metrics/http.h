/* Answers HTTP GET requests one at a time, on the caller's thread. */
#pragma once

#include "base/buffer.h"

enum { SL_HTTP_ADDRESS_SIZE = 128 };

typedef struct {
    int socket;                         /* -1 if it is not listening */
    char address[SL_HTTP_ADDRESS_SIZE]; /* as bound, such as "127.0.0.1:9464" */
} sl_http_server;

/* `address` is HOST:PORT, or PORT alone for loopback. Port 0 takes any free one. */
starling_status sl_http_listen(sl_http_server *server, const char *address, starling_error *err);
void sl_http_close(sl_http_server *server);

/* Appends the plain-text page for a path, and returns its status code. */
typedef int sl_http_page(void *context, const char *path, sl_buffer *body);

/* Waits up to `wait_ns` for a client, and gives that one a second. Just sleeps if not listening. */
void sl_http_serve(sl_http_server *server, int64_t wait_ns, sl_http_page *page, void *context);
