#include "kafka/consumer.h"

#include <inttypes.h>

enum { POLL_MS = 20, END_QUERY_MS = 5000, SEEK_MS = 5000, HANDOVER_MS = 30000, LEAVE_MS = 10000 };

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

static void tell_of_failure(sl_kafka_consumer *self, rd_kafka_error_t *error)
{
    if (error)
        sl_kafka_complain(&self->client, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
}

/* A partition whose end cannot be learnt is read until a fetch reaches its end. */
static void note_ends(sl_kafka_consumer *self, const rd_kafka_topic_partition_list_t *partitions)
{
    rd_kafka_topic_partition_list_t *ends = rd_kafka_topic_partition_list_copy(partitions);
    for (int i = 0; i < ends->cnt; i++)
        ends->elems[i].offset = RD_KAFKA_OFFSET_END;
    if (ends->cnt > 0)
        rd_kafka_offsets_for_times(self->client.handle, ends, END_QUERY_MS);
    for (const rd_kafka_topic_partition_t *end = ends->elems; end < ends->elems + ends->cnt; end++)
        rd_kafka_topic_partition_list_add(self->unfinished, end->topic, end->partition)->offset =
            end->err || end->offset < 0 ? INT64_MAX : end->offset;
    rd_kafka_topic_partition_list_destroy(ends);
}

static void take_partitions(sl_kafka_consumer *self,
                            const rd_kafka_topic_partition_list_t *partitions)
{
    rd_kafka_t *handle = self->client.handle;
    if (self->until_end && !self->closing)
        note_ends(self, partitions);
    if (is_incremental(handle))
        tell_of_failure(self, rd_kafka_incremental_assign(handle, partitions));
    else
        rd_kafka_assign(handle, partitions);
    self->assigned = true;
    sl_tell(&self->client.listener, "kafka: the group gave this process %d partition%s",
            partitions->cnt, partitions->cnt == 1 ? "" : "s");
}

/* Unassigning commits the stored offsets. */
static void give_up_partitions(sl_kafka_consumer *self)
{
    rd_kafka_t *handle = self->client.handle;
    rd_kafka_topic_partition_list_t *partitions = self->revoked;
    self->revoked = NULL;
    sl_ledger_drop(&self->ledger, partitions);
    for (int i = 0; i < partitions->cnt; i++) {
        const rd_kafka_topic_partition_t *gone = &partitions->elems[i];
        rd_kafka_topic_partition_list_del(self->unfinished, gone->topic, gone->partition);
        rd_kafka_topic_partition_list_del(self->damaged, gone->topic, gone->partition);
    }
    if (is_incremental(handle))
        tell_of_failure(self, rd_kafka_incremental_unassign(handle, partitions));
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
        give_up_partitions(self);
    if (event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        take_partitions(self, partitions);
        return;
    }
    self->assigned = false;
    self->revoked = rd_kafka_topic_partition_list_copy(partitions);
    self->revoke_deadline_ns = sl_now_ns() + HANDOVER_MS * SL_MS;
    if (self->closing || rd_kafka_assignment_lost(handle))
        give_up_partitions(self);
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

starling_status sl_kafka_consumer_open(sl_kafka_consumer *consumer, const sl_kafka_options *options,
                                       const char *group, const char *topic, bool until_end,
                                       starling_error *err)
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
    rd_kafka_poll_set_consumer(consumer->client.handle);

    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(consumer->client.handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "kafka: cannot subscribe to %s: %s", topic,
                       topic[0] == '^' ? "not a regular expression" : rd_kafka_err2str(code));
    consumer->first_answer_deadline_ns =
        until_end ? sl_now_ns() + SL_KAFKA_FIRST_ANSWER_NS : INT64_MAX;
    return STARLING_OK;
}

/* False for a message that came after the end which this run stops at. */
static bool advance_to_end(sl_kafka_consumer *self, const rd_kafka_message_t *message)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    const rd_kafka_topic_partition_t *end =
        rd_kafka_topic_partition_list_find(self->unfinished, topic, message->partition);
    bool wanted = end && message->offset < end->offset;
    if (end && (message->err || message->offset + 1 >= end->offset))
        rd_kafka_topic_partition_list_del(self->unfinished, topic, message->partition);
    return wanted;
}

/* librdkafka would fetch a damaged batch for ever, and tells only where it starts. So it is fetched
 * once more, in case the network was at fault, and then passed over one offset at a time. */
static sl_read step_through_damage(sl_kafka_consumer *self, const rd_kafka_message_t *message,
                                   starling_error *err)
{
    const char *topic = rd_kafka_topic_name(message->rkt);
    rd_kafka_topic_partition_t *at =
        rd_kafka_topic_partition_list_find(self->damaged, topic, message->partition);
    bool again = at && at->offset >= message->offset;
    if (!at)
        at = rd_kafka_topic_partition_list_add(self->damaged, topic, message->partition);
    int64_t next = again ? at->offset + 1 : message->offset;

    rd_kafka_topic_partition_list_t *wanted = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(wanted, topic, message->partition)->offset = next;
    rd_kafka_error_t *error = rd_kafka_seek_partitions(self->client.handle, wanted, SEEK_MS);
    bool moved = !error && !wanted->elems[0].err;
    tell_of_failure(self, error);
    rd_kafka_topic_partition_list_destroy(wanted);
    if (moved)
        at->offset = next;
    if (!moved || !again)
        return SL_READ_IDLE;
    sl_error_set(err, STARLING_BAD_INPUT, "%s, partition %" PRId32 ", offset %" PRId64 ": %s",
                 topic, message->partition, next - 1, rd_kafka_message_errstr(message));
    return SL_READ_UNREADABLE;
}

static sl_read judge_error(sl_kafka_consumer *self, const rd_kafka_message_t *message,
                           starling_error *err)
{
    const char *cause = rd_kafka_message_errstr(message);
    switch (message->err) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        advance_to_end(self, message);
        return SL_READ_IDLE;
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
        if (message->rkt && message->offset >= 0)
            return step_through_damage(self, message, err);
        break;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART: /* tonight's may be still to come */
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        if (!self->until_end)
            break;
        __attribute__((fallthrough));
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_INVALID_GROUP_ID:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
        sl_error_set(err, STARLING_IO_ERROR, "kafka: %s", cause);
        return SL_READ_FAILED;
    default:
        break;
    }
    if (sl_kafka_check_alive(&self->client, err) != STARLING_OK)
        return SL_READ_FAILED;
    sl_kafka_complain(&self->client, cause);
    return SL_READ_IDLE;
}

static sl_read judge_silence(sl_kafka_consumer *self, starling_error *err)
{
    if (self->first_answer_deadline_ns == 0)
        return SL_READ_IDLE;
    if (self->assigned || (self->until_end && sl_kafka_answers(&self->client)))
        self->first_answer_deadline_ns = 0;
    else if (sl_kafka_check_first_answer(&self->client, self->first_answer_deadline_ns, err) !=
             STARLING_OK)
        return SL_READ_FAILED;
    return SL_READ_IDLE;
}

sl_read sl_kafka_consumer_poll(sl_kafka_consumer *consumer, rd_kafka_message_t **message,
                               starling_error *err)
{
    sl_ledger_store(&consumer->ledger, consumer->client.handle);
    if (consumer->revoked) {
        if (consumer->ledger.count == 0 || sl_now_ns() > consumer->revoke_deadline_ns)
            give_up_partitions(consumer);
        else
            sl_sleep_ns(POLL_MS * SL_MS);
        return SL_READ_IDLE;
    }
    if (consumer->until_end && consumer->assigned && consumer->unfinished->cnt == 0)
        return SL_READ_END;
    rd_kafka_message_t *polled = rd_kafka_consumer_poll(consumer->client.handle, POLL_MS);
    if (!polled)
        return judge_silence(consumer, err);
    if (!polled->err)
        rd_kafka_topic_partition_list_del(consumer->damaged, rd_kafka_topic_name(polled->rkt),
                                          polled->partition);
    if (!polled->err && (!consumer->until_end || advance_to_end(consumer, polled))) {
        *message = polled;
        return SL_READ_ALERT;
    }
    sl_read outcome = polled->err ? judge_error(consumer, polled, err) : SL_READ_IDLE;
    rd_kafka_message_destroy(polled);
    return outcome;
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
        rd_kafka_message_t *unread = rd_kafka_consume_queue(queue, POLL_MS);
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
        give_up_partitions(consumer);
    leave_group(consumer);
    rd_kafka_destroy_flags(consumer->client.handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    rd_kafka_topic_partition_list_destroy(consumer->unfinished);
    rd_kafka_topic_partition_list_destroy(consumer->damaged);
    sl_ledger_free(&consumer->ledger);
}
