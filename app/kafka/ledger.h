/* Which messages are finished. A message is, once every alert up to its last has been acknowledged,
 * so its offset can never be committed ahead of an earlier message's results. */
#pragma once

#include "kafka/address.h"

#include <librdkafka/rdkafka.h>
#include <stdatomic.h>

typedef struct {
    char topic[SL_KAFKA_MAX_TOPIC_BYTES + 1];
    int32_t partition, leader_epoch;
    int64_t offset;
    uint64_t alerts; /* handed out by the end of this message */
} sl_ledger_entry;

/* All zeros is empty. Only `acknowledged` may be touched from a second thread. */
typedef struct {
    bool held; /* nothing is stored, and only each partition's last message is kept */
    uint64_t handed_out;
    atomic_uint_fast64_t acknowledged; /* alerts come back in the order that they went out */
    sl_ledger_entry *entries;
    size_t count, capacity;
} sl_ledger;

/* Enters a message that has been read to its end. False if memory runs out. */
bool sl_ledger_add(sl_ledger *ledger, const rd_kafka_message_t *message);

/* Gives the finished messages' offsets to the consumer for its next commit, and forgets them. */
void sl_ledger_store(sl_ledger *ledger, rd_kafka_t *consumer);

/* Forgets the unfinished messages of partitions that have gone to another consumer. */
void sl_ledger_drop(sl_ledger *ledger, const rd_kafka_topic_partition_list_t *partitions);

void sl_ledger_free(sl_ledger *ledger);
