#include "kafka/membership.h"
#include "base/julian.h"

#include <string.h>
#include <time.h>

enum { HANDOVER_MS = 30000, LEAVE_MS = 10000 };

static const sl_kafka_setting defaults[] = {
    {"auto.offset.reset", "earliest"},
    {"check.crcs", "true"}, /* Avro has no checksum of its own */
    {"session.timeout.ms", "10000"},
    {"topic.metadata.refresh.interval.ms", "10000"}, /* how soon a pattern finds a new topic */
    /* 800 alerts fill librdkafka's queue, and by default it then fetches nothing for a second. */
    {"fetch.queue.backoff.ms", "5"},
    {0},
};

static bool is_incremental(rd_kafka_t *handle)
{
    const char *protocol = rd_kafka_rebalance_protocol(handle);
    return protocol && protocol[0] == 'C'; /* "COOPERATIVE" */
}

/* A partition whose end cannot be learnt is read until a fetch reaches its end. */
static void note_ends(sl_kafka_consumer *self, const rd_kafka_topic_partition_list_t *alive,
                      const rd_kafka_topic_partition_list_t *led)
{
    rd_kafka_topic_partition_list_t *ends =
        sl_kafka_offsets(&self->client, led, RD_KAFKA_OFFSET_END);
    for (const rd_kafka_topic_partition_t *one = alive->elems; one < alive->elems + alive->cnt;
         one++) {
        const rd_kafka_topic_partition_t *end =
            rd_kafka_topic_partition_list_find(ends, one->topic, one->partition);
        if (end && end->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
            sl_dead_topics_add(&self->dead_topics, end->topic, end->err);
        else
            rd_kafka_topic_partition_list_add(self->unfinished, one->topic, one->partition)
                ->offset = !end || end->err || end->offset < 0 ? INT64_MAX : end->offset;
    }
    rd_kafka_topic_partition_list_destroy(ends);
}

static void look_at_partitions(sl_kafka_consumer *self,
                               const rd_kafka_topic_partition_list_t *partitions)
{
    rd_kafka_topic_partition_list_t *alive = rd_kafka_topic_partition_list_copy(partitions);
    rd_kafka_topic_partition_list_t *led =
        sl_dead_topics_sift(&self->dead_topics, self->client.handle, alive);
    sl_expiry_begin(&self->expiry, &self->client, led);
    if (self->until_end)
        note_ends(self, alive, led);
    rd_kafka_topic_partition_list_destroy(led);
    rd_kafka_topic_partition_list_destroy(alive);
}

static void take_partitions(sl_kafka_consumer *self,
                            const rd_kafka_topic_partition_list_t *partitions)
{
    rd_kafka_t *handle = self->client.handle;
    if (!self->closing)
        look_at_partitions(self, partitions);
    if (is_incremental(handle))
        sl_kafka_complain_of(&self->client, rd_kafka_incremental_assign(handle, partitions));
    else
        rd_kafka_assign(handle, partitions);
    self->assigned = true;
    self->next_look_ns = sl_now_ns() + SL_KAFKA_LONG_SILENCE_NS;
    sl_tell(&self->client.listener, "kafka: the group gave this process %d partition%s",
            partitions->cnt, partitions->cnt == 1 ? "" : "s");
}

/* Unassigning commits the stored offsets. */
void sl_kafka_give_up_partitions(sl_kafka_consumer *self)
{
    rd_kafka_t *handle = self->client.handle;
    rd_kafka_topic_partition_list_t *partitions = self->revoked;
    self->revoked = NULL;
    sl_ledger_drop(&self->ledger, partitions);
    for (int i = 0; i < partitions->cnt; i++) {
        const rd_kafka_topic_partition_t *gone = &partitions->elems[i];
        rd_kafka_topic_partition_list_del(self->unfinished, gone->topic, gone->partition);
        rd_kafka_topic_partition_list_del(self->expiry.next, gone->topic, gone->partition);
        rd_kafka_topic_partition_list_del(self->damaged, gone->topic, gone->partition);
    }
    if (is_incremental(handle))
        sl_kafka_complain_of(&self->client, rd_kafka_incremental_unassign(handle, partitions));
    else
        rd_kafka_assign(handle, NULL);
    rd_kafka_topic_partition_list_destroy(partitions);
}

/* A revocation is answered later, from the poll loop, so that the pipeline can drain meanwhile. */
static void on_rebalance(rd_kafka_t *handle, rd_kafka_resp_err_t event,
                         rd_kafka_topic_partition_list_t *partitions, void *opaque)
{
    sl_kafka_consumer *self = opaque;
    if (self->revoked)
        sl_kafka_give_up_partitions(self);
    if (event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        take_partitions(self, partitions);
        return;
    }
    self->assigned = false;
    self->revoked = rd_kafka_topic_partition_list_copy(partitions);
    self->revoke_deadline_ns = sl_now_ns() + HANDOVER_MS * SL_MS;
    if (self->closing || rd_kafka_assignment_lost(handle))
        sl_kafka_give_up_partitions(self);
}

static void on_commit(rd_kafka_t *handle, rd_kafka_resp_err_t code,
                      rd_kafka_topic_partition_list_t *offsets, void *opaque)
{
    (void)handle;
    sl_kafka_consumer *self = opaque;
    if (code == RD_KAFKA_RESP_ERR__NO_OFFSET) /* there was nothing new */
        return;
    for (int i = 0; !code && offsets && i < offsets->cnt; i++) /* some partitions may fail alone */
        code = offsets->elems[i].offset >= 0 ? offsets->elems[i].err : code;
    self->commit_failed = code != RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!self->commit_failed || self->closing)
        return;
    char cause[256];
    snprintf(cause, sizeof cause, "cannot commit offsets: %s", rd_kafka_err2str(code));
    sl_kafka_complain(&self->client, cause);
}

static int64_t today(void) { return time(NULL) / (time_t)SL_SECONDS_PER_DAY; }

/* A night that has been subscribed to stays for longer than ZTF keeps it, so that midnight cuts no
 * backlog short. */
static starling_status subscribe(sl_kafka_consumer *self, starling_error *err)
{
    self->last_day = SL_MAX(self->last_day, today());
    self->first_day = SL_MAX(self->first_day, self->last_day - SL_KAFKA_MOST_NIGHTS_BACK);
    sl_buffer wanted = {0};
    sl_kafka_address_topic(&self->address, self->first_day, self->last_day, &wanted);
    bool same = strcmp(sl_buffer_string(&wanted), sl_buffer_string(&self->subscription)) == 0;
    sl_buffer_free(&self->subscription);
    self->subscription = wanted;
    if (same || wanted.failed)
        return wanted.failed ? sl_out_of_memory(err) : STARLING_OK;

    const char *topic = sl_buffer_string(&wanted);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(self->client.handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "kafka: cannot subscribe to %s: %s", topic,
                       topic[0] == '^' ? "not a regular expression" : rd_kafka_err2str(code));
    return STARLING_OK;
}

starling_status sl_kafka_follow_the_nights(sl_kafka_consumer *self, starling_error *err)
{
    return !self->until_end && today() > self->last_day ? subscribe(self, err) : STARLING_OK;
}

starling_status sl_kafka_consumer_open(sl_kafka_consumer *consumer, const sl_kafka_options *options,
                                       const char *group, const sl_kafka_address *address,
                                       bool until_end, starling_error *err)
{
    /* librdkafka commits, in the background, only the offsets that the ledger has stored. */
    const sl_kafka_setting fixed[] = {
        {"group.id", group},
        {"enable.auto.offset.store", "false"},
        {"enable.auto.commit", "true"},
        {"auto.commit.interval.ms", "500"},
        {"enable.partition.eof", until_end ? "true" : "false"},
        {0},
    };
    sl_kafka_options ours = *options;
    ours.defaults = defaults;
    ours.fixed = fixed;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
    rd_kafka_conf_set_offset_commit_cb(conf, on_commit);
    SL_TRY(sl_kafka_client_open(&consumer->client, RD_KAFKA_CONSUMER, conf, &ours, err));
    consumer->until_end = until_end;
    consumer->unfinished = rd_kafka_topic_partition_list_new(16);
    consumer->damaged = rd_kafka_topic_partition_list_new(1);
    consumer->expiry.next = rd_kafka_topic_partition_list_new(16);
    rd_kafka_poll_set_consumer(consumer->client.handle);

    consumer->address = *address;
    consumer->first_day = today() - address->nights_back;
    SL_TRY(subscribe(consumer, err));
    consumer->first_answer_deadline_ns =
        until_end ? sl_now_ns() + SL_KAFKA_FIRST_ANSWER_NS : INT64_MAX;
    return STARLING_OK;
}

/* rd_kafka_consumer_close would wait out a whole outage. */
static void leave_group(sl_kafka_consumer *self)
{
    rd_kafka_t *handle = self->client.handle;
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_error_t *error = rd_kafka_consumer_close_queue(handle, queue);
    int64_t deadline = sl_now_ns() + LEAVE_MS * SL_MS;
    while (!error && !rd_kafka_consumer_closed(handle) && sl_now_ns() < deadline) {
        /* Serves the callbacks. Messages that were fetched ahead come this way too. */
        rd_kafka_message_t *unread = rd_kafka_consume_queue(queue, SL_KAFKA_POLL_MS);
        if (unread)
            rd_kafka_message_destroy(unread);
    }
    if (self->commit_failed || (!error && !rd_kafka_consumer_closed(handle)))
        sl_tell(&self->client.listener, "kafka: the last offsets could not be committed, so the "
                                        "group will read those alerts again");
    rd_kafka_error_destroy(error);
    rd_kafka_queue_destroy(queue);
}

void sl_kafka_consumer_close(sl_kafka_consumer *consumer)
{
    if (!consumer->client.handle)
        return;
    consumer->closing = true;
    consumer->commit_failed = false;
    sl_ledger_store(&consumer->ledger, consumer->client.handle);
    if (consumer->revoked)
        sl_kafka_give_up_partitions(consumer);
    leave_group(consumer);
    rd_kafka_destroy_flags(consumer->client.handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    rd_kafka_topic_partition_list_destroy(consumer->unfinished);
    rd_kafka_topic_partition_list_destroy(consumer->damaged);
    rd_kafka_topic_partition_list_destroy(consumer->expiry.next);
    sl_buffer_free(&consumer->dead_topics.names);
    sl_buffer_free(&consumer->subscription);
    sl_ledger_free(&consumer->ledger);
}
