/* A member of a consumer group: its messages, its rebalances and its offsets. */
#pragma once

#include "kafka/dead_topics.h"
#include "kafka/expiry.h"
#include "kafka/ledger.h"
#include "pipeline/source.h"

/* All zeros before it is opened, and not moved afterwards. For one thread at a time. */
typedef struct {
    sl_kafka_client client;
    sl_ledger ledger;
    sl_kafka_address address;
    sl_buffer subscription;
    int64_t first_day, last_day; /* that a date in the topic stands for; counted from 1970 */
    sl_dead_topics dead_topics;
    sl_expiry expiry;
    bool until_end, closing, commit_failed;
    int64_t first_answer_deadline_ns; /* 0 once there has been one, or if it may wait for ever */
    /* Partitions that the group wants back, held until their alerts are durable or time is up. */
    rd_kafka_topic_partition_list_t *revoked;
    int64_t revoke_deadline_ns;
    /* For `until_end`: the assigned partitions that have more to read, each with its end offset. */
    rd_kafka_topic_partition_list_t *unfinished;
    int64_t next_look_ns; /* at why those are silent */
    bool assigned;
    /* Partitions that stand at a damaged batch, each with the offset that was sought last. */
    rd_kafka_topic_partition_list_t *damaged;
} sl_kafka_consumer;

starling_status sl_kafka_consumer_open(sl_kafka_consumer *consumer, const sl_kafka_options *options,
                                       const char *group, const sl_kafka_address *address,
                                       bool until_end, starling_error *err);

/* SL_READ_ALERT gives a message, which the caller reads, enters in the ledger and destroys before
 * it polls again. Each message that expired unread is one SL_READ_UNREADABLE, with no text. */
sl_read sl_kafka_consumer_poll(sl_kafka_consumer *consumer, rd_kafka_message_t **message,
                               starling_error *err);

/* Commits what is finished and leaves the group. Also for one that did not open. */
void sl_kafka_consumer_close(sl_kafka_consumer *consumer);
