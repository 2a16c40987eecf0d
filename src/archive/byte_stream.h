/* A file or pipe, block by block, inflated if it is gzip. libarchive's own gzip filter ignores the
 * checksum and Avro has none, so with it a damaged download would give wrong numbers in silence. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

/* For one thread at a time; its memory is kept from file to file. */
typedef struct sl_byte_stream sl_byte_stream;

/* A wait for a pipe ends with STARLING_CANCELLED once `*stop`, which is borrowed, is true.
 * NULL if memory runs out. */
sl_byte_stream *sl_byte_stream_new(const atomic_bool *stop);
void sl_byte_stream_free(sl_byte_stream *stream);

void sl_byte_stream_start(sl_byte_stream *stream, int descriptor); /* which is borrowed */

/* `block` is borrowed until the next call, and empty at the end. */
starling_status sl_byte_stream_next(sl_byte_stream *stream, sl_bytes *block, starling_error *err);

int64_t sl_byte_stream_consumed(const sl_byte_stream *stream); /* bytes of the file itself */
