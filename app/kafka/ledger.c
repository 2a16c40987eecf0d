#include "kafka/ledger.h"

#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

static void forget_partition(sl_ledger *ledger, const char *topic, int32_t partition)
{
    for (size_t i = ledger->count; i-- > 0;) {
        sl_ledger_entry *entry = &ledger->entries[i];
        if (entry->partition == partition && strcmp(entry->topic, topic) == 0) {
            memmove(entry, entry + 1, (--ledger->count - i) * sizeof *entry);
            return;
        }
    }
}

bool sl_ledger_add(sl_ledger *ledger, const rd_kafka_message_t *message)
{
    if (ledger->held)
        forget_partition(ledger, rd_kafka_topic_name(message->rkt), message->partition);
    if (!sl_reserve((void *)&ledger->entries, &ledger->capacity, ledger->count + 1,
                    sizeof *ledger->entries))
        return false;
    sl_ledger_entry *entry = &ledger->entries[ledger->count++];
    *entry = (sl_ledger_entry){.partition = message->partition,
                               .leader_epoch = rd_kafka_message_leader_epoch(message),
                               .offset = message->offset,
                               .alerts = ledger->handed_out};
    strncpy(entry->topic, rd_kafka_topic_name(message->rkt), SL_KAFKA_MAX_TOPIC_BYTES);
    return true;
}

void sl_ledger_store(sl_ledger *ledger, rd_kafka_t *consumer)
{
    uint64_t acknowledged = atomic_load(&ledger->acknowledged);
    if (ledger->held || ledger->count == 0 || ledger->entries[0].alerts > acknowledged)
        return;
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(16);
    size_t done = 0;
    for (; done < ledger->count && ledger->entries[done].alerts <= acknowledged; done++) {
        const sl_ledger_entry *entry = &ledger->entries[done];
        rd_kafka_topic_partition_t *next =
            rd_kafka_topic_partition_list_find(offsets, entry->topic, entry->partition);
        if (!next)
            next = rd_kafka_topic_partition_list_add(offsets, entry->topic, entry->partition);
        next->offset = entry->offset + 1;
        rd_kafka_topic_partition_set_leader_epoch(next, entry->leader_epoch);
    }
    /* Fails only for a partition that is no longer ours, whose new owner reads it again. */
    rd_kafka_offsets_store(consumer, offsets);
    rd_kafka_topic_partition_list_destroy(offsets);
    ledger->count -= done;
    memmove(ledger->entries, ledger->entries + done, ledger->count * sizeof *ledger->entries);
}

void sl_ledger_drop(sl_ledger *ledger, const rd_kafka_topic_partition_list_t *partitions)
{
    size_t kept = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        const sl_ledger_entry *entry = &ledger->entries[i];
        if (!rd_kafka_topic_partition_list_find(partitions, entry->topic, entry->partition))
            ledger->entries[kept++] = *entry;
    }
    ledger->count = kept;
}

void sl_ledger_free(sl_ledger *ledger) { free(ledger->entries); }
