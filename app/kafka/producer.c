#include "kafka/producer.h"

#include <stdlib.h>

enum { POLL_MS = 100 };

struct sl_kafka_producer {
    sl_kafka_client client;
    size_t undelivered;
    starling_error first_failure;
};

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *opaque)
{
    (void)handle;
    sl_kafka_producer *producer = opaque;
    if (message->_private)
        *(rd_kafka_resp_err_t *)message->_private = message->err;
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR && producer->undelivered++ == 0)
        sl_error_set(&producer->first_failure, STARLING_IO_ERROR, "%s: %s",
                     rd_kafka_topic_name(message->rkt), rd_kafka_err2str(message->err));
}

starling_status sl_kafka_producer_open(const sl_kafka_options *options,
                                       sl_kafka_producer **producer, starling_error *err)
{
    sl_kafka_producer *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    starling_status status =
        sl_kafka_client_open(&self->client, RD_KAFKA_PRODUCER, conf, options, err);
    if (status == STARLING_OK)
        *producer = self;
    else
        free(self);
    return status;
}

starling_status sl_kafka_producer_connect(sl_kafka_producer *producer, starling_error *err)
{
    int64_t deadline = sl_now_ns() + SL_KAFKA_FIRST_ANSWER_NS;
    while (!sl_kafka_answers(&producer->client)) {
        rd_kafka_poll(producer->client.handle, POLL_MS);
        SL_TRY(sl_kafka_check_first_answer(&producer->client, deadline, err));
    }
    return STARLING_OK;
}

starling_status sl_kafka_send(sl_kafka_producer *producer, const char *topic, sl_bytes key,
                              sl_bytes value, starling_error *err)
{
    return sl_kafka_send_tracked(producer, topic, key, value, NULL, err);
}

starling_status sl_kafka_send_tracked(sl_kafka_producer *producer, const char *topic, sl_bytes key,
                                      sl_bytes value, rd_kafka_resp_err_t *outcome,
                                      starling_error *err)
{
    rd_kafka_t *handle = producer->client.handle;
    for (;;) {
        rd_kafka_resp_err_t code = rd_kafka_producev(
            handle, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_KEY(key.data, key.size), RD_KAFKA_V_VALUE((void *)value.data, value.size),
            RD_KAFKA_V_OPAQUE((void *)outcome), RD_KAFKA_V_END);
        if (outcome)
            *outcome = code == RD_KAFKA_RESP_ERR_NO_ERROR ? RD_KAFKA_RESP_ERR__IN_PROGRESS : code;
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
            return STARLING_OK;
        SL_TRY(sl_kafka_check_alive(&producer->client, err));
        /* A queue that is full while empty is set too small for this message. */
        if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || rd_kafka_outq_len(handle) == 0)
            return sl_fail(err, STARLING_IO_ERROR, "kafka: cannot publish to %s: %s", topic,
                           rd_kafka_err2str(code));
        rd_kafka_poll(handle, POLL_MS);
    }
}

starling_status sl_kafka_flush(sl_kafka_producer *producer, starling_error *err)
{
    while (rd_kafka_flush(producer->client.handle, POLL_MS) != RD_KAFKA_RESP_ERR_NO_ERROR)
        SL_TRY(sl_kafka_check_alive(&producer->client, err));
    size_t undelivered = producer->undelivered;
    producer->undelivered = 0;
    if (undelivered > 0)
        return sl_fail(err, STARLING_IO_ERROR, "kafka: %zu not delivered, the first to %s",
                       undelivered, producer->first_failure.message);
    return STARLING_OK;
}

rd_kafka_t *sl_kafka_producer_handle(const sl_kafka_producer *producer)
{
    return producer->client.handle;
}

void sl_kafka_producer_close(sl_kafka_producer *producer)
{
    if (producer)
        rd_kafka_destroy(producer->client.handle);
    free(producer);
}
