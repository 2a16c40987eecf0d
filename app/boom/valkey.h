/* A Valkey connection that is made on first use, and again after each fault. */
#pragma once

#include "boom/config/config.h"

#include <hiredis/hiredis.h>

/* Set `address` and leave the rest zero. For one thread at a time. */
typedef struct {
    const sl_address *address;
    redisContext *context;
    sl_buffer words; /* of the command being built, in Valkey's protocol */
    size_t word_count;
} sl_valkey;

void sl_valkey_close(sl_valkey *valkey);

/* These add a word to the next command. */
void sl_valkey_bytes(sl_valkey *valkey, sl_bytes word);
void sl_valkey_text(sl_valkey *valkey, const char *word);
void sl_valkey_joined(sl_valkey *valkey, const char *start, const char *end);
void sl_valkey_number(sl_valkey *valkey, int64_t word);

/* Queues the command; it leaves with the next receive. */
starling_status sl_valkey_send(sl_valkey *valkey, starling_error *err);

/* The next reply, for the caller to free with freeReplyObject. Any type but `type` is a failure,
 * which also drops the connection and all that is queued on it. */
starling_status sl_valkey_receive(sl_valkey *valkey, int type, redisReply **reply,
                                  starling_error *err);

/* Send and receive. */
starling_status sl_valkey_call(sl_valkey *valkey, int type, redisReply **reply,
                               starling_error *err);
