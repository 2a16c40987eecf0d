#include "boom/metrics/http.h"

#include "base/clock.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BACKLOG = 16, MAX_REQUEST_BYTES = 8192, MAX_HOST = 255 };

/* Points `*port` into `address`. */
static bool split_address(const char *address, char host[MAX_HOST + 1], const char **port)
{
    const char *colon = strrchr(address, ':');
    *port = colon ? colon + 1 : address;
    size_t length = colon ? (size_t)(colon - address) : 0;
    if (length >= 2 && address[0] == '[' && address[length - 1] == ']') {
        address++;
        length -= 2;
    }
    if (length == 0)
        snprintf(host, MAX_HOST + 1, "127.0.0.1");
    else
        snprintf(host, MAX_HOST + 1, "%.*s", (int)length, address);
    size_t digits = strspn(*port, "0123456789");
    return digits > 0 && digits <= 5 && !(*port)[digits] && strtol(*port, NULL, 10) <= UINT16_MAX;
}

static bool bind_to(sl_http_server *server, const struct addrinfo *place)
{
    server->socket = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int on = 1;
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[64];
    char port[8];
    if (server->socket < 0 ||
        setsockopt(server->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(server->socket, place->ai_addr, place->ai_addrlen) != 0 ||
        listen(server->socket, BACKLOG) != 0 ||
        getsockname(server->socket, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    snprintf(server->address, sizeof server->address,
             place->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return true;
}

starling_status sl_http_listen(sl_http_server *server, const char *address, starling_error *err)
{
    server->socket = -1;
    char host[MAX_HOST + 1];
    const char *port;
    if (!split_address(address, host, &port))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "\"%s\" is not HOST:PORT or PORT", address);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *places;
    int code = getaddrinfo(host, port, &hints, &places);
    if (code != 0)
        return sl_fail(err, STARLING_IO_ERROR, "cannot listen on %s: %s", address,
                       gai_strerror(code));
    starling_status status = STARLING_OK;
    if (!bind_to(server, places)) {
        status =
            sl_fail(err, STARLING_IO_ERROR, "cannot listen on %s: %s", address, strerror(errno));
        sl_http_close(server);
    }
    freeaddrinfo(places);
    return status;
}

void sl_http_close(sl_http_server *server)
{
    if (server->socket >= 0)
        close(server->socket);
    server->socket = -1;
}

static bool await_ready(int socket, short event, int64_t deadline_ns)
{
    int64_t left_ns = deadline_ns - sl_now_ns();
    struct pollfd watched = {.fd = socket, .events = event};
    return left_ns > 0 && poll(&watched, 1, (int)((left_ns + SL_MS - 1) / SL_MS)) > 0;
}

/* Reads up to the blank line after the headers. */
static bool read_request(int client, char request[MAX_REQUEST_BYTES + 1], int64_t deadline_ns)
{
    size_t used = 0;
    while (used < MAX_REQUEST_BYTES && await_ready(client, POLLIN, deadline_ns)) {
        ssize_t more = recv(client, request + used, MAX_REQUEST_BYTES - used, 0);
        if (more <= 0)
            return false;
        used += (size_t)more;
        request[used] = '\0';
        if (strstr(request, "\r\n\r\n") || strstr(request, "\n\n"))
            return true;
    }
    return false;
}

static void build_response(char *request, sl_http_page *page, void *context, sl_buffer *response)
{
    const char *method = strsep(&request, " ");
    const char *path = request ? strsep(&request, " ?\r\n") : "";
    bool head = strcmp(method, "HEAD") == 0;
    sl_buffer body = {0};
    int status = head || strcmp(method, "GET") == 0 ? page(context, path, &body) : 501;
    sl_buffer_printf(response,
                     "HTTP/1.1 %d %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                     "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
                     status, status == 200 ? "OK" : "Error", body.size,
                     head ? "" : sl_buffer_string(&body));
    response->failed |= body.failed;
    sl_buffer_free(&body);
}

void sl_http_serve(sl_http_server *server, int64_t wait_ns, sl_http_page *page, void *context)
{
    if (!await_ready(server->socket, POLLIN, sl_now_ns() + wait_ns)) /* poll ignores -1 */
        return;
    int client = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0) {
        sl_sleep_ns(wait_ns); /* with no descriptor free, the client stays pending */
        return;
    }
    int64_t deadline_ns = sl_now_ns() + SL_SECOND;
    char request[MAX_REQUEST_BYTES + 1];
    sl_buffer response = {0};
    if (read_request(client, request, deadline_ns))
        build_response(request, page, context, &response);
    size_t sent = 0;
    while (!response.failed && sent < response.size && await_ready(client, POLLOUT, deadline_ns)) {
        ssize_t more = send(client, response.data + sent, response.size - sent, MSG_NOSIGNAL);
        if (more <= 0)
            break;
        sent += (size_t)more;
    }
    sl_buffer_free(&response);
    close(client);
}
