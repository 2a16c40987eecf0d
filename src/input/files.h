/* Alerts from Avro files, folders and tar archives, or from packets in memory. */
#pragma once

#include "pipeline/source.h"

/* Up to `max_readers` archives are read at once; loose files keep their sorted order. `paths` is
 * borrowed until the source is closed. */
starling_status sl_files_open(const char *const *paths, size_t count, int max_readers,
                              sl_source **source, starling_error *err);

/* Each of `packets`, borrowed until the source is closed, is an Avro container. */
starling_status sl_packets_open(const sl_bytes *packets, size_t count, sl_source **source,
                                starling_error *err);
