#include "boom/valkey.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CONNECT_SECONDS = 2, REPLY_SECONDS = 5 };

static void disconnect(sl_valkey *valkey)
{
    redisFree(valkey->context);
    valkey->context = NULL;
}

void sl_valkey_close(sl_valkey *valkey)
{
    disconnect(valkey);
    sl_buffer_free(&valkey->words);
}

static starling_status fault(sl_valkey *valkey, const char *cause, starling_error *err)
{
    sl_error_set(err, STARLING_IO_ERROR, "Valkey at %s:%d: %s", valkey->address->host,
                 valkey->address->port, cause);
    disconnect(valkey);
    return STARLING_IO_ERROR;
}

static starling_status ensure_connected(sl_valkey *valkey, starling_error *err)
{
    if (valkey->context)
        return STARLING_OK;
    struct timeval connect_timeout = {.tv_sec = CONNECT_SECONDS};
    struct timeval reply_timeout = {.tv_sec = REPLY_SECONDS};
    redisOptions options = {.connect_timeout = &connect_timeout, .command_timeout = &reply_timeout};
    REDIS_OPTIONS_SET_TCP(&options, valkey->address->host, valkey->address->port);
    valkey->context = redisConnectWithOptions(&options);
    if (!valkey->context)
        return sl_out_of_memory(err);
    if (valkey->context->err)
        return fault(valkey, valkey->context->errstr, err);
    valkey->context->reader->maxbuf = 0; /* keeps the read buffer, which cutouts make large */
    return STARLING_OK;
}

void sl_valkey_bytes(sl_valkey *valkey, sl_bytes word)
{
    sl_buffer_printf(&valkey->words, "$%zu\r\n", word.size);
    sl_buffer_append(&valkey->words, word.data, word.size);
    sl_buffer_text(&valkey->words, "\r\n");
    valkey->word_count++;
}

void sl_valkey_joined(sl_valkey *valkey, const char *start, const char *end)
{
    sl_buffer_printf(&valkey->words, "$%zu\r\n%s%s\r\n", strlen(start) + strlen(end), start, end);
    valkey->word_count++;
}

void sl_valkey_text(sl_valkey *valkey, const char *word) { sl_valkey_joined(valkey, word, ""); }

void sl_valkey_number(sl_valkey *valkey, int64_t word)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, word);
    sl_valkey_text(valkey, text);
}

starling_status sl_valkey_send(sl_valkey *valkey, starling_error *err)
{
    starling_status status =
        valkey->words.failed ? sl_out_of_memory(err) : ensure_connected(valkey, err);
    if (status == STARLING_OK) {
        char head[24];
        size_t length = (size_t)snprintf(head, sizeof head, "*%zu\r\n", valkey->word_count);
        if (redisAppendFormattedCommand(valkey->context, head, length) != REDIS_OK ||
            redisAppendFormattedCommand(valkey->context, sl_buffer_string(&valkey->words),
                                        valkey->words.size) != REDIS_OK)
            status = fault(valkey, valkey->context->errstr, err);
    }
    sl_buffer_clear(&valkey->words);
    valkey->word_count = 0;
    return status;
}

starling_status sl_valkey_receive(sl_valkey *valkey, int type, redisReply **reply,
                                  starling_error *err)
{
    void *received = NULL;
    if (redisGetReply(valkey->context, &received) != REDIS_OK || !received) {
        /* hiredis words a timeout as "Resource temporarily unavailable". */
        bool late = valkey->context->err == REDIS_ERR_IO && errno == EAGAIN;
        return fault(valkey, late ? "it did not answer in time" : valkey->context->errstr, err);
    }
    redisReply *answer = received;
    if (answer->type != type) {
        starling_status status = fault(
            valkey, answer->type == REDIS_REPLY_ERROR ? answer->str : "unexpected reply", err);
        freeReplyObject(answer);
        return status;
    }
    *reply = answer;
    return STARLING_OK;
}

starling_status sl_valkey_call(sl_valkey *valkey, int type, redisReply **reply, starling_error *err)
{
    SL_TRY(sl_valkey_send(valkey, err));
    return sl_valkey_receive(valkey, type, reply, err);
}
