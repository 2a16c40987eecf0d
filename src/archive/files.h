/* Alerts from Avro files, folders and tar archives, or from packets in memory. */
#pragma once

#include "pipeline/source.h"

/* Up to `max_readers` archives are read at once; loose files keep their sorted order, and with one
 * reader so does everything. "-" is standard input. Fails if none of `paths` has a file to try. */
starling_status sl_files_open(const char *const *paths, size_t count, int max_readers,
                              sl_source **source, starling_error *err);

/* From now on `listener` hears of the first few files and members that are passed over because they
 * are not packets and do not claim to be. Call it before reading, on a source from sl_files_open.
 */
void sl_files_listen(sl_source *source, sl_listener listener);

/* Starts a source from sl_files_open again, once all its readers have come to the end. */
void sl_files_rewind(sl_source *source);

/* Each of `packets`, borrowed until the source is closed, is an Avro container. */
starling_status sl_packets_open(const sl_bytes *packets, size_t count, sl_source **source,
                                starling_error *err);
