/* An Avro object container in memory: a header with the schema, then blocks of records. */
#pragma once

#include "base/buffer.h"
#include "codec/avro_value.h"

enum { SL_AVRO_MAGIC_BYTES = 4, SL_AVRO_MAX_BLOCK_BYTES = 256 << 20 /* once decompressed */ };

/* All zeros is a container with no blocks. Its working memory is kept from file to file. */
typedef struct {
    sl_bytes schema; /* JSON */
    enum { SL_AVRO_CODEC_NULL, SL_AVRO_CODEC_DEFLATE, SL_AVRO_CODEC_SNAPPY } codec;
    sl_bytes sync;
    sl_avro_cursor rest; /* the blocks not yet read */
    sl_buffer block;
    struct libdeflate_decompressor *inflater;
} sl_avro_container;

bool sl_avro_has_magic(sl_bytes start);

/* `file` is borrowed until the next call. After a failure the container has no blocks. */
starling_status sl_avro_container_open(sl_avro_container *container, sl_bytes file,
                                       starling_error *err);

static inline bool sl_avro_container_ended(const sl_avro_container *container)
{
    return container->rest.at == container->rest.end;
}

/* `records` is borrowed until the next call. After a failure, reading goes on at the next block
 * that can be found. */
starling_status sl_avro_container_block(sl_avro_container *container, sl_bytes *records,
                                        int64_t *count, starling_error *err);

void sl_avro_container_free(sl_avro_container *container);
