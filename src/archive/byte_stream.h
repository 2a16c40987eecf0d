/* A file or pipe, block by block, inflated if it is gzip. libarchive's own gzip filter ignores the
 * checksum and Avro has none, so with it a damaged download would give wrong numbers in silence. */
#pragma once

#include "archive/read_ahead.h"

/* For one thread at a time; its memory is kept from file to file. */
typedef struct sl_byte_stream sl_byte_stream;

/* Without a `workshop`, the caller's thread does all the work. A wait for a pipe ends with
 * STARLING_CANCELLED once `*stop` is true. Both are borrowed. NULL if memory runs out. */
sl_byte_stream *sl_byte_stream_new(sl_chunk_workshop *workshop, const atomic_bool *stop);
void sl_byte_stream_free(sl_byte_stream *stream);

/* Leaves the last file, if any, which may then be closed. `descriptor` is borrowed, or -1. */
void sl_byte_stream_start(sl_byte_stream *stream, int descriptor);

/* `bytes` are borrowed until the next call, and empty at the end. */
starling_status sl_byte_stream_next(sl_byte_stream *stream, sl_bytes *bytes, starling_error *err);

/* Where those bytes lie; whoever holds it keeps them. */
sl_block *sl_byte_stream_block(const sl_byte_stream *stream);

bool sl_byte_stream_is_gzipped(const sl_byte_stream *stream);
int64_t sl_byte_stream_consumed(const sl_byte_stream *stream); /* bytes of the file itself */
int64_t sl_byte_stream_skipped(const sl_byte_stream *stream);  /* those that zlib was spared */
