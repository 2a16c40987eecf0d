#include "kafka/kafka_source.h"

#include "base/path.h"
#include "files/whole_file.h"
#include "kafka/consumer.h"
#include "kafka/keyed_schemas.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How long a run that is meant to end waits for a message's schema. */
#define SCHEMA_PATIENCE_NS (60 * SL_SECOND)

typedef struct {
    sl_source source;
    sl_kafka_consumer consumer;
    sl_packet_reader *packets;
    rd_kafka_message_t *message; /* being read, or NULL */
    sl_bytes packet;             /* that message's */
    bool started, message_kept;
    int64_t waiting_since_ns; /* for its schema; or 0 */
    sl_kafka_address address;
    sl_keyed_schemas keyed_schemas;
    const char *keep_folder;
} kafka_source;

static bool replaces_nothing(const char *path)
{
    (void)path;
    return false;
}

static bool file_holds(const char *path, sl_bytes bytes)
{
    sl_buffer file = {0};
    bool same = sl_buffer_read_file(&file, path, bytes.size, NULL) == STARLING_OK &&
                file.size == bytes.size &&
                (bytes.size == 0 || memcmp(file.data, bytes.data, bytes.size) == 0);
    sl_buffer_free(&file);
    return same;
}

static starling_status write_durably(const char *path, sl_bytes bytes, starling_error *err)
{
    sl_whole_file file;
    SL_TRY(sl_whole_file_begin(&file, path, replaces_nothing, err));
    starling_status status = sl_whole_file_append(&file, bytes, err);
    if (status == STARLING_OK && (fflush(file.stream) != 0 || fsync(fileno(file.stream)) != 0))
        status = sl_fail(err, STARLING_IO_ERROR, "cannot write %s: %s", path, strerror(errno));
    return sl_whole_file_end(&file, status, err);
}

/* A restart meets the same message again. A topic that was made anew has others at its offsets. */
static starling_status keep_message(kafka_source *self, starling_error *err)
{
    const rd_kafka_message_t *message = self->message;
    char topic[SL_KAFKA_MAX_TOPIC_BYTES + 1], path[PATH_MAX];
    snprintf(topic, sizeof topic, "%.180s", rd_kafka_topic_name(message->rkt));
    for (char *c = topic; *c; c++)
        if (!sl_kafka_topic_character(*c))
            *c = '_';
    self->message_kept = true;
    char suffix[16] = "";
    for (int number = 2;; number++) {
        if (snprintf(path, sizeof path, "%s/%s-%" PRId32 "-%" PRId64 "%s.avro", self->keep_folder,
                     topic, message->partition, message->offset, suffix) >= (int)sizeof path)
            return sl_fail(err, STARLING_IO_ERROR, "%s: %s", self->keep_folder,
                           strerror(ENAMETOOLONG));
        if (access(path, F_OK) != 0)
            return write_durably(path, self->packet, err);
        if (file_holds(path, self->packet))
            return STARLING_OK;
        snprintf(suffix, sizeof suffix, ".%d", number);
    }
}

static sl_read report(kafka_source *self, starling_status status, starling_error *err)
{
    const rd_kafka_message_t *message = self->message;
    if (status == STARLING_BAD_INPUT && self->keep_folder && !self->message_kept &&
        keep_message(self, err) != STARLING_OK)
        status = sl_wrap(err, STARLING_IO_ERROR, "it is unreadable, and cannot be kept");
    sl_error_prefix(err, "%s, partition %" PRId32 ", offset %" PRId64,
                    rd_kafka_topic_name(message->rkt), message->partition, message->offset);
    return status == STARLING_BAD_INPUT ? SL_READ_UNREADABLE : SL_READ_FAILED;
}

/* The message stays in hand, so no offset from its own on is committed. */
static sl_read wait_for_schema(kafka_source *self, starling_error *err)
{
    sl_kafka_consumer *consumer = &self->consumer;
    self->started = false;
    if (!self->waiting_since_ns) {
        self->waiting_since_ns = sl_now_ns();
        sl_tell(&consumer->client.listener, "kafka: waiting for a schema; no alert is lost%s%s",
                err->message[0] ? ": " : "", err->message);
    }
    if (consumer->until_end && sl_now_ns() - self->waiting_since_ns > SCHEMA_PATIENCE_NS) {
        sl_error_set(err, STARLING_IO_ERROR,
                     "its schema has been out of reach for %d s; the group will go on from here",
                     (int)(SCHEMA_PATIENCE_NS / SL_SECOND));
        return report(self, STARLING_IO_ERROR, err);
    }
    sl_ledger_store(&consumer->ledger, consumer->client.handle);
    sl_sleep_ns(100 * SL_MS);
    return SL_READ_IDLE;
}

static starling_status start_message(kafka_source *self, starling_error *err)
{
    SL_TRY(sl_message_packet(&self->keyed_schemas, self->message, &self->packet, err));
    sl_packet_start(self->packets, self->packet);
    return STARLING_OK;
}

static sl_read read_from_message(kafka_source *self, sl_alert *alert, starling_error *err)
{
    bool first = !self->started;
    self->started = true;
    if (sl_is_schema_message(self->message))
        return SL_READ_IDLE;
    starling_status status = first ? start_message(self, err) : STARLING_OK;
    if (status == STARLING_OK && !sl_packet_has_more(self->packets))
        return SL_READ_IDLE;
    if (status == STARLING_OK)
        status = sl_packet_next(self->packets, alert, err);
    if (status == STARLING_UNAVAILABLE)
        return wait_for_schema(self, err);
    if (self->waiting_since_ns)
        sl_tell(&self->consumer.client.listener, "kafka: reading again");
    self->waiting_since_ns = 0;
    if (status != STARLING_OK)
        return report(self, status, err);
    self->consumer.ledger.handed_out++;
    alert->receipt = self; /* the ledger needs only their number */
    return SL_READ_ALERT;
}

static sl_read read_alert(sl_source *source, int reader, sl_alert *alert, starling_error *err)
{
    (void)reader;
    kafka_source *self = (kafka_source *)source;
    if (!self->message) {
        sl_read polled = sl_kafka_consumer_poll(&self->consumer, &self->message, err);
        if (polled != SL_READ_ALERT)
            return polled;
        self->started = self->message_kept = false;
    }
    sl_read outcome = read_from_message(self, alert, err);
    if (outcome == SL_READ_FAILED || !self->started || sl_packet_has_more(self->packets))
        return outcome;
    if (!sl_ledger_add(&self->consumer.ledger, self->message)) {
        (void)sl_out_of_memory(err);
        return SL_READ_FAILED;
    }
    rd_kafka_message_destroy(self->message);
    self->message = NULL;
    return outcome;
}

static starling_status acknowledge(sl_source *source, void *const *receipts, size_t count,
                                   starling_error *err)
{
    (void)receipts;
    (void)err;
    atomic_fetch_add(&((kafka_source *)source)->consumer.ledger.acknowledged, count);
    return STARLING_OK;
}

static void close_source(sl_source *source)
{
    kafka_source *self = (kafka_source *)source;
    if (self->message)
        rd_kafka_message_destroy(self->message);
    sl_kafka_consumer_close(&self->consumer);
    sl_packet_reader_free(self->packets);
    sl_keyed_schemas_free(&self->keyed_schemas);
    free(self);
}

static starling_status prepare_folder(const char *folder, starling_error *err)
{
    SL_TRY(sl_make_folders(folder, err));
    if (access(folder, W_OK) != 0)
        return sl_file_fault(err, folder);
    return STARLING_OK;
}

static starling_status subscribe(kafka_source *self, const sl_kafka_source_options *options,
                                 starling_error *err)
{
    SL_TRY(sl_kafka_address_parse(options->address, &self->address, err));
    if (options->keep_folder)
        SL_TRY(prepare_folder(options->keep_folder, err));
    if (!(self->packets = sl_packet_reader_new(options->packets)))
        return sl_out_of_memory(err);
    sl_kafka_options client = {
        .brokers = self->address.brokers, .user = options->settings, .listener = options->listener};
    self->keyed_schemas = (sl_keyed_schemas){client, options->group};
    return sl_kafka_consumer_open(&self->consumer, &client, options->group, &self->address,
                                  options->until_end, err);
}

starling_status sl_kafka_source_open(const sl_kafka_source_options *options, sl_source **source,
                                     starling_error *err)
{
    kafka_source *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->source = (sl_source){
        .readers = 1, .read = read_alert, .acknowledge = acknowledge, .close = close_source};
    self->keep_folder = options->keep_folder;
    self->consumer.ledger.held = options->holds_offsets;
    starling_status status = subscribe(self, options, err);
    if (status == STARLING_OK)
        *source = &self->source;
    else
        close_source(&self->source);
    return status;
}

void sl_kafka_source_release(sl_source *source)
{
    ((kafka_source *)source)->consumer.ledger.held = false;
}
