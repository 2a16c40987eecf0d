#include "boom/babamul/babamul_sink.h"

#include "boom/babamul/topics.h"
#include "codec/avro_writer.h"

#include <inttypes.h>

typedef struct {
    sl_job *job;
    rd_kafka_resp_err_t outcome;
} message;

typedef struct {
    sl_sink sink;
    sl_babamul_sink_options options;
    const char *const *topics;
    sl_kafka_producer *producer;
    bool topic_ready[SL_BABAMUL_TOPICS];
    sl_buffer container; /* the header, then one message's block */
    size_t header_size;
    message *unsent;
    size_t count, capacity;
} babamul_sink;

/* An alert that cannot be published is still enriched and forwarded. */
static starling_status encode(void *outages, const sl_stored_alert *stored, sl_job *job,
                              starling_error *err)
{
    starling_status status =
        sl_babamul_encode(stored, &job->message.record, &job->message.topic, err);
    if (status != STARLING_BAD_INPUT)
        return status;
    sl_tell(&((sl_outages *)outages)->listener, "candid %" PRId64 " is left off Babamul: %s",
            job->candid, err->message);
    return STARLING_OK;
}

sl_job_step sl_babamul_step(sl_outages *outages) { return (sl_job_step){encode, outages}; }

static starling_status write_results(sl_sink *sink, const sl_alert *alerts,
                                     const sl_result *results, size_t count, starling_error *err)
{
    (void)results;
    babamul_sink *self = (babamul_sink *)sink;
    if (!sl_reserve((void *)&self->unsent, &self->capacity, self->count + count, sizeof(message)))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        sl_job *job = alerts[i].receipt;
        if (job->message.record.size > 0)
            self->unsent[self->count++] = (message){.job = job};
    }
    return STARLING_OK;
}

/* A cluster that refuses the set-up may have the topic anyway, so publishing goes ahead. */
static starling_status ready_topic(babamul_sink *self, int topic, starling_error *err)
{
    if (self->topic_ready[topic])
        return STARLING_OK;
    const char *name = self->topics[topic];
    starling_status status =
        sl_babamul_set_up_topic(self->producer, name, &self->options.config->babamul, err);
    if (status == STARLING_UNAVAILABLE)
        sl_tell(&self->options.outages->listener,
                "cannot set the partitions and retention of %s: %s", name, err->message);
    else
        SL_TRY(status);
    self->topic_ready[topic] = true;
    return STARLING_OK;
}

static bool is_too_large(const message *sent)
{
    return sent->outcome == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
           sent->outcome == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

/* True if the message needs no further attempt. */
static bool is_done_with(babamul_sink *self, const message *sent)
{
    if (sent->outcome == RD_KAFKA_RESP_ERR_NO_ERROR)
        self->options.counts->published[sent->job->message.topic]++;
    else if (is_too_large(sent))
        sl_tell(&self->options.outages->listener,
                "candid %" PRId64 " is left off Babamul: its %zu bytes are too many for Kafka",
                sent->job->candid, self->header_size + sent->job->message.record.size);
    else
        return false;
    return true;
}

static starling_status send_together(babamul_sink *self, message *first, size_t count,
                                     starling_error *err)
{
    bool built = true;
    for (message *one = first; one < first + count; one++) {
        self->container.size = self->header_size;
        sl_avro_write_block(&self->container, sl_buffer_bytes(&one->job->message.record), 1);
        built &= !self->container.failed;
        if (built)
            sl_kafka_send_tracked(self->producer, self->topics[one->job->message.topic],
                                  (sl_bytes){0}, sl_buffer_bytes(&self->container), &one->outcome,
                                  NULL);
    }
    sl_kafka_flush(self->producer, NULL); /* each message has its own outcome */
    return built ? STARLING_OK : sl_out_of_memory(err);
}

/* A broker's size limit applies to a whole batch, and librdkafka does not split one that fails. */
static starling_status send_all(babamul_sink *self, starling_error *err)
{
    SL_TRY(send_together(self, self->unsent, self->count, err));
    for (size_t i = 0; i < self->count; i++)
        if (is_too_large(&self->unsent[i]))
            SL_TRY(send_together(self, &self->unsent[i], 1, err));
    return STARLING_OK;
}

/* Leaves in `unsent` only what was not delivered. */
static starling_status try_publish(void *context, starling_error *err)
{
    babamul_sink *self = context;
    for (size_t i = 0; i < self->count; i++)
        SL_TRY(ready_topic(self, self->unsent[i].job->message.topic, err));

    /* After a stall, another worker may have these alerts by now. */
    SL_TRY(sl_claims_confirm(self->options.claims, err));
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (sl_job_is_wanted(self->unsent[i].job))
            self->unsent[kept++] = self->unsent[i];
    self->count = kept;

    SL_TRY(send_all(self, err));
    kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!is_done_with(self, &self->unsent[i]))
            self->unsent[kept++] = self->unsent[i];
    self->count = kept;
    if (kept == 0)
        return STARLING_OK;
    int topic = self->unsent[0].job->message.topic;
    self->topic_ready[topic] = false; /* it may have been deleted */
    return sl_fail(err, STARLING_IO_ERROR, "kafka: %zu not delivered, the first to %s: %s", kept,
                   self->topics[topic], rd_kafka_err2str(self->unsent[0].outcome));
}

static starling_status flush(sl_sink *sink, starling_error *err)
{
    babamul_sink *self = (babamul_sink *)sink;
    if (self->count == 0)
        return STARLING_OK;
    return sl_outages_retry(self->options.outages, SL_OPERATION_PUBLISH, try_publish, self, err);
}

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    (void)err;
    babamul_sink *self = (babamul_sink *)sink;
    sl_kafka_producer_close(self->producer);
    sl_buffer_free(&self->container);
    free(self->unsent);
    free(self);
    return STARLING_OK;
}

starling_status sl_babamul_sink_open(const sl_babamul_sink_options *options, sl_sink **sink,
                                     starling_error *err)
{
    babamul_sink *self = malloc(sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    *self = (babamul_sink){.sink = {write_results, flush, close_sink},
                           .options = *options,
                           .topics = sl_babamul_topics[options->config->survey]};
    sl_babamul_header(options->config->survey, &self->container);
    self->header_size = self->container.size;
    starling_status status =
        self->container.failed
            ? sl_out_of_memory(err)
            : sl_babamul_producer_open(&options->config->babamul, options->outages->listener,
                                       &self->producer, err);
    if (status == STARLING_OK)
        *sink = &self->sink;
    else
        close_sink(&self->sink, NULL);
    return status;
}
