/* Alerts from Avro and Parquet files, folders and tar archives, or from packets in memory. */
#pragma once

#include "pipeline/source.h"
#include "survey/packet.h"

typedef struct sl_remote_file sl_remote_file; /* see archive/remote.h */
typedef starling_status (*sl_remote_open)(const char *url, sl_remote_file **file,
                                          starling_error *err);

/* All zeros reads on one thread. */
typedef struct {
    int threads;   /* that inflate and parse, however many archives there are */
    bool in_order; /* one file after another; else several archives are read at once */
    sl_packet_options packets;
    sl_remote_open open_remote; /* NULL: addresses cannot be read */
    /* Hears of the first few files and members that are passed over because they are not packets
     * and do not claim to be. */
    sl_listener listener;
} sl_files_options;

/* An archive's alerts keep their order, and loose files their sorted one. "-" is standard input.
 * Fails if none of `paths` has a file to try. */
starling_status sl_files_open(const char *const *paths, size_t count,
                              const sl_files_options *options, sl_source **source,
                              starling_error *err);

/* Starts a source from sl_files_open again, once all its readers have come to the end. */
void sl_files_rewind(sl_source *source);

/* `packets` are borrowed until the source is closed, like `options`, which may be NULL. */
starling_status sl_packets_open(const sl_bytes *packets, size_t count,
                                const sl_packet_options *options, sl_source **source,
                                starling_error *err);
