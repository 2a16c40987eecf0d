/* The flags of `enrich` for Kafka and for the history, and what they open. */
#pragma once

#include "cli/cli.h"
#include "pipeline/source.h"
#include "results/output.h"
#include "survey/packet.h"

/* Not to be moved once initialised. */
typedef struct {
    const char *history, *group, *properties, *keep_folder, *schemas;
    bool until_end;
    bool holds_offsets; /* the output appears only at the end, so they must wait for it */
    sl_repeated settings;
    sl_packet_options packets;
    sl_flag list[8];
} sl_stream_flags;

void sl_stream_flags_init(sl_stream_flags *flags);
void sl_stream_flags_free(sl_stream_flags *flags); /* once the source is closed */

/* NULL if the flags suit these inputs and this output; else the complaint. */
const char *sl_stream_flags_misuse(const sl_stream_flags *flags, sl_operands inputs,
                                   const char *output, bool resume);

/* A Kafka topic, or else files, of which up to `threads` archives are read at once. */
starling_status sl_stream_open_source(sl_stream_flags *flags, sl_operands inputs,
                                      const char *output, int threads, sl_source **source,
                                      starling_error *err);

/* A Kafka topic, or else a file. Rows from a topic are always added to those that a file has. */
starling_status sl_stream_open_sink(const sl_stream_flags *flags, sl_output_options output,
                                    sl_sink **sink, starling_error *err);
