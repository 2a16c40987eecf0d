#include "kafka/kafka_sink.h"

#include "base/text.h"
#include "kafka/address.h"
#include "kafka/producer.h"
#include "results/rows.h"

#include <stdlib.h>

static const sl_kafka_setting defaults[] = {
    {"enable.idempotence", "true"}, /* every replica has it, and retries keep the order */
    {"message.timeout.ms", "0"},    /* retry for ever */
    {"compression.type", "lz4"},
    {"partitioner", "murmur2_random"},       /* a key goes where Java's clients would send it */
    {"queue.buffering.max.kbytes", "65536"}, /* an outage holds up the run, not its memory */
    {0},
};

typedef struct {
    sl_sink sink;
    sl_kafka_address address;
    sl_kafka_producer *producer;
    sl_schema *schema;
    sl_buffer row;
} kafka_sink;

static starling_status write_rows(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                  size_t count, starling_error *err)
{
    (void)alerts;
    kafka_sink *self = (kafka_sink *)sink;
    for (const sl_result *result = results; result < results + count; result++) {
        sl_buffer_clear(&self->row);
        sl_json_row(&self->row, self->schema, result);
        if (self->row.failed)
            return sl_out_of_memory(err);
        sl_bytes key = sl_text_bytes(result->object_id);
        SL_TRY(sl_kafka_send(self->producer, self->address.topic, key, sl_buffer_bytes(&self->row),
                             err));
    }
    return STARLING_OK;
}

static starling_status flush_rows(sl_sink *sink, starling_error *err)
{
    return sl_kafka_flush(((kafka_sink *)sink)->producer, err);
}

static void free_sink(kafka_sink *self)
{
    sl_kafka_producer_close(self->producer);
    sl_schema_free(self->schema);
    sl_buffer_free(&self->row);
    free(self);
}

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    starling_status status = flush_rows(sink, err);
    free_sink((kafka_sink *)sink);
    return status;
}

static starling_status connect_sink(kafka_sink *self, const sl_kafka_sink_options *options,
                                    starling_error *err)
{
    SL_TRY(sl_kafka_address_parse(options->address, &self->address, err));
    if (self->address.topic[0] == '^')
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s: results go to one topic, not to a pattern",
                       options->address);
    SL_TRY(sl_schema_copy(options->schema, &self->schema, err));
    sl_kafka_options client = {.brokers = self->address.brokers,
                               .defaults = defaults,
                               .user = options->settings,
                               .listener = options->listener};
    SL_TRY(sl_kafka_producer_open(&client, &self->producer, err));
    return sl_kafka_producer_connect(self->producer, err);
}

starling_status sl_kafka_sink_open(const sl_kafka_sink_options *options, sl_sink **sink,
                                   starling_error *err)
{
    kafka_sink *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->sink = (sl_sink){.write = write_rows, .flush = flush_rows, .close = close_sink};
    starling_status status = connect_sink(self, options, err);
    if (status == STARLING_OK)
        *sink = &self->sink;
    else
        free_sink(self);
    return status;
}
