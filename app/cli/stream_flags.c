#include "cli/stream_flags.h"

#include "archive/files.h"
#include "files/url_stream.h"
#include "kafka/address.h"
#include "kafka/kafka_sink.h"
#include "kafka/kafka_source.h"

#include <string.h>
#include <unistd.h>

void sl_stream_flags_init(sl_stream_flags *flags)
{
    *flags = (sl_stream_flags){
        .list = {
            {"history", SL_FLAG_TEXT, (void *)&flags->history, "FILE",
             "keep each object's photometry in this SQLite file, and enrich each alert from all "
             "that is known up to its time"},
            {"schemas", SL_FLAG_TEXT, (void *)&flags->schemas, "DIR|URL",
             "where the schemas of Rubin's framed packets are: a folder of ID.json files, or a "
             "schema registry (default: $STARLING_SCHEMAS, else Rubin's public registry)"},
            {"group", SL_FLAG_TEXT, (void *)&flags->group, "NAME",
             "the Kafka consumer group; its processes share the topic's partitions"},
            {"until-end", SL_FLAG_SWITCH, &flags->until_end, NULL,
             "stop at the topic's present end"},
            {"kafka", SL_FLAG_REPEATED, &flags->settings, "KEY=VALUE",
             "a librdkafka setting; may be repeated"},
            {"kafka-config", SL_FLAG_TEXT, (void *)&flags->properties, "FILE",
             "a properties file of such settings, which is the place for passwords"},
            {"keep-unreadable", SL_FLAG_TEXT, (void *)&flags->keep_folder, "DIR",
             "save each Kafka message that cannot be read"},
        }};
}

void sl_stream_flags_free(sl_stream_flags *flags) { sl_schema_store_close(flags->packets.schemas); }

const char *sl_stream_flags_misuse(const sl_stream_flags *flags, sl_operands inputs,
                                   const char *output, bool resume)
{
    bool consumes = false, publishes = sl_is_kafka_address(output);
    for (size_t i = 0; i < inputs.count; i++)
        consumes = consumes || sl_is_kafka_address(inputs.items[i]);
    if (consumes && inputs.count > 1)
        return "a kafka:// address must be the only input; a pattern reads several topics";
    if (consumes && (!flags->group || !flags->group[0]))
        return "reading from Kafka needs --group NAME";
    if (consumes && strcmp(inputs.items[0], output) == 0)
        return "the results would be published to the topic that is being read";
    if (!consumes && (flags->group || flags->until_end || flags->keep_folder))
        return "--group, --until-end and --keep-unreadable need a kafka:// input";
    if (!consumes && !publishes && (flags->settings.count || flags->properties))
        return "--kafka and --kafka-config need a kafka:// input or output";
    if (publishes && resume)
        return "--resume needs an output file; a consumer group resumes by itself";
    if (flags->history && (!flags->history[0] || strcmp(flags->history, output) == 0))
        return "--history needs a file of its own";
    return NULL;
}

static sl_kafka_user_settings user_settings(const sl_stream_flags *flags)
{
    return (sl_kafka_user_settings){flags->properties, flags->settings.items,
                                    (size_t)flags->settings.count};
}

starling_status sl_stream_open_source(sl_stream_flags *flags, sl_operands inputs,
                                      const char *output, int threads, sl_source **source,
                                      starling_error *err)
{
    flags->holds_offsets =
        flags->until_end && !sl_is_kafka_address(output) && sl_output_is_whole(output);
    SL_TRY(sl_schema_store_open(flags->schemas, &flags->packets.schemas, err));
    if (flags->group) {
        sl_kafka_source_options options = {.address = inputs.items[0],
                                           .group = flags->group,
                                           .until_end = flags->until_end,
                                           .holds_offsets = flags->holds_offsets,
                                           .keep_folder = flags->keep_folder,
                                           .packets = &flags->packets,
                                           .settings = user_settings(flags),
                                           .listener = sl_log_listener};
        return sl_kafka_source_open(&options, source, err);
    }
    /* A night must be in the history before the next one is enriched from it. */
    sl_files_options options = {.threads = threads,
                                .in_order = flags->history,
                                .packets = flags->packets,
                                .open_remote = sl_url_stream_open,
                                .listener = sl_log_listener};
    for (size_t i = 0; i < inputs.count; i++)
        if (sl_url_has_password(inputs.items[i]))
            return sl_fail(
                err, STARLING_BAD_ARGUMENT,
                "results record their inputs' addresses, so put the password in ~/.netrc");
    return sl_files_open(inputs.items, inputs.count, &options, source, err);
}

starling_status sl_stream_open_sink(const sl_stream_flags *flags, sl_output_options output,
                                    sl_sink **sink, starling_error *err)
{
    if (sl_is_kafka_address(output.path)) {
        sl_kafka_sink_options options = {.address = output.path,
                                         .schema = output.schema,
                                         .settings = user_settings(flags),
                                         .listener = sl_log_listener};
        return sl_kafka_sink_open(&options, sink, err);
    }
    if (flags->holds_offsets && access(output.path, F_OK) == 0)
        return sl_fail(
            err, STARLING_BAD_ARGUMENT,
            "%s cannot be added to, and a group reads each alert only once: name a new file",
            output.path);
    output.append = flags->group && !flags->holds_offsets;
    output.repeatable = !flags->group;
    return sl_output_open(&output, sink, err);
}
