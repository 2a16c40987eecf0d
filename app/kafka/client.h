/* A librdkafka handle that speaks through a listener. It reconnects by itself, for ever. */
#pragma once

#include "base/clock.h"
#include "kafka/settings.h"

/* Strings are borrowed until the client is open. */
typedef struct {
    const char *brokers;              /* HOST:PORT, or several with commas between */
    const sl_kafka_setting *defaults; /* which the user may change; may be NULL */
    sl_kafka_user_settings user;
    const sl_kafka_setting *fixed; /* which win over the user's; may be NULL */
    sl_listener listener;          /* hears of outages, from any thread */
} sl_kafka_options;

/* The first member of a consumer's or producer's state, which is librdkafka's `opaque`. Used by
 * one thread at a time, and not moved once open. */
typedef struct {
    rd_kafka_t *handle;
    sl_listener listener;
    int64_t next_complaint_ns;
    starling_error complaint; /* the latest, even if it was not told */
    bool login_refused;
} sl_kafka_client;

/* Takes over `conf`, a new one with the caller's callbacks, also on failure. Does not wait for a
 * broker. The caller destroys `client->handle`. */
starling_status sl_kafka_client_open(sl_kafka_client *client, rd_kafka_type_t side,
                                     rd_kafka_conf_t *conf, const sl_kafka_options *options,
                                     starling_error *err);

/* Tells the listener of a fault that is being retried, at most once in ten seconds. */
void sl_kafka_complain(sl_kafka_client *client, const char *cause);
void sl_kafka_complain_of(sl_kafka_client *client, rd_kafka_error_t *error); /* frees it, if any */

/* Fails if librdkafka has given up on this handle. */
starling_status sl_kafka_check_alive(const sl_kafka_client *client, starling_error *err);

/* How long a command that is meant to end waits for its first answer from a broker. */
#define SL_KAFKA_FIRST_ANSWER_NS (30 * SL_SECOND)

enum { SL_KAFKA_QUERY_MS = 5000 };

/* A copy of `partitions`, each with its RD_KAFKA_OFFSET_BEGINNING or _END, or with an error or a
 * negative offset if that cannot be learnt. */
rd_kafka_topic_partition_list_t *sl_kafka_offsets(const sl_kafka_client *client,
                                                  const rd_kafka_topic_partition_list_t *partitions,
                                                  int64_t which);

/* Asks the brokers for a sign of life, for 2 s at most. */
bool sl_kafka_answers(const sl_kafka_client *client);

/* For a client that has had no answer yet: fails if its login was refused or the time is up. */
starling_status sl_kafka_check_first_answer(const sl_kafka_client *client, int64_t deadline_ns,
                                            starling_error *err);
