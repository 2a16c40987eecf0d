#include "codec/avro_container.h"

#include "base/text.h"

#include <libdeflate.h>
#include <snappy-c.h>
#include <string.h>

enum { SYNC_BYTES = 16, SNAPPY_CRC_BYTES = 4 };

bool sl_avro_has_magic(sl_bytes start)
{
    return sl_bytes_equal((sl_bytes){start.data, SL_MIN(start.size, SL_AVRO_MAGIC_BYTES)},
                          "Obj\x01");
}

static starling_status refuse_other_format(sl_bytes file, starling_error *err)
{
    if (file.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "it is empty");
    return sl_fail(err, STARLING_BAD_INPUT, "not an Avro container%s",
                   file.data[0] == '<' ? ": it looks like a web page" : "");
}

static starling_status choose_codec(sl_avro_container *container, sl_bytes name,
                                    starling_error *err)
{
    if (name.size == 0 || sl_bytes_equal(name, "null"))
        container->codec = SL_AVRO_CODEC_NULL;
    else if (sl_bytes_equal(name, "deflate"))
        container->codec = SL_AVRO_CODEC_DEFLATE;
    else if (sl_bytes_equal(name, "snappy"))
        container->codec = SL_AVRO_CODEC_SNAPPY;
    else
        return sl_fail(err, STARLING_BAD_INPUT,
                       "the Avro codec is \"%.*s\"; starling reads null, deflate and snappy",
                       (int)SL_MIN(name.size, 40), (const char *)name.data);
    return STARLING_OK;
}

starling_status sl_avro_container_open(sl_avro_container *container, sl_bytes file,
                                       starling_error *err)
{
    container->rest = (sl_avro_cursor){0};
    container->schema = (sl_bytes){0};
    if (!sl_avro_has_magic(file))
        return refuse_other_format(file, err);
    sl_avro_cursor cursor = sl_avro_cursor_over(file);
    sl_avro_fixed(&cursor, SL_AVRO_MAGIC_BYTES);
    sl_bytes codec = {0};
    for (int64_t count; (count = sl_avro_block(&cursor)) > 0;) {
        for (; count > 0 && !cursor.fault; count--) {
            sl_bytes key = sl_avro_bytes(&cursor);
            sl_bytes value = sl_avro_bytes(&cursor);
            if (sl_bytes_equal(key, "avro.schema"))
                container->schema = value;
            else if (sl_bytes_equal(key, "avro.codec"))
                codec = value;
        }
    }
    container->sync = sl_avro_fixed(&cursor, SYNC_BYTES);
    if (cursor.fault)
        return sl_fail(err, STARLING_BAD_INPUT, "bad Avro header: %s", cursor.fault);
    if (container->schema.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "bad Avro header: it has no schema");
    SL_TRY(choose_codec(container, codec, err));
    container->rest = cursor;
    return STARLING_OK;
}

static starling_status refuse_large_block(starling_error *err)
{
    return sl_fail(err, STARLING_BAD_INPUT, "an Avro block is larger than the limit of %d MiB",
                   SL_AVRO_MAX_BLOCK_BYTES >> 20);
}

/* Deflate does not store the inflated size, so the room doubles until the block fits. */
static starling_status inflate_block(sl_avro_container *container, sl_bytes packed,
                                     starling_error *err)
{
    if (!container->inflater && !(container->inflater = libdeflate_alloc_decompressor()))
        return sl_out_of_memory(err);
    sl_buffer *block = &container->block;
    for (size_t room = 2 * packed.size + 4096;; room *= 2) {
        room = SL_MIN(room, SL_AVRO_MAX_BLOCK_BYTES);
        sl_buffer_clear(block);
        if (!sl_buffer_extend(block, room))
            return sl_out_of_memory(err);
        enum libdeflate_result result = libdeflate_deflate_decompress(
            container->inflater, packed.data, packed.size, block->data, room, &block->size);
        if (result == LIBDEFLATE_SUCCESS)
            return STARLING_OK;
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
            return sl_fail(err, STARLING_BAD_INPUT, "an Avro block is not valid deflate data");
        if (room == SL_AVRO_MAX_BLOCK_BYTES)
            return refuse_large_block(err);
    }
}

static starling_status unsnap_block(sl_buffer *block, sl_bytes packed, starling_error *err)
{
    const char *body = (const char *)packed.data;
    size_t body_size = packed.size - SL_MIN(packed.size, SNAPPY_CRC_BYTES), size;
    if (snappy_uncompressed_length(body, body_size, &size) != SNAPPY_OK)
        return sl_fail(err, STARLING_BAD_INPUT, "an Avro block is not valid snappy data");
    if (size > SL_AVRO_MAX_BLOCK_BYTES)
        return refuse_large_block(err);
    sl_buffer_clear(block);
    if (!sl_buffer_extend(block, size))
        return sl_out_of_memory(err);
    if (snappy_uncompress(body, body_size, (char *)block->data, &size) != SNAPPY_OK)
        return sl_fail(err, STARLING_BAD_INPUT, "an Avro block is not valid snappy data");
    uint32_t crc;
    memcpy(&crc, body + body_size, sizeof crc);
    if (__builtin_bswap32(crc) != libdeflate_crc32(0, block->data, size))
        return sl_fail(err, STARLING_BAD_INPUT, "an Avro block fails its checksum");
    return STARLING_OK;
}

/* Goes to just after the first sync marker from `start` on, or else to the end. */
static void resynchronise(sl_avro_container *container, const uint8_t *start)
{
    const uint8_t *end = container->rest.end;
    const uint8_t *marker = memmem(start, (size_t)(end - start), container->sync.data, SYNC_BYTES);
    container->rest = (sl_avro_cursor){.at = marker ? marker + SYNC_BYTES : end, .end = end};
}

starling_status sl_avro_container_block(sl_avro_container *container, sl_bytes *records,
                                        int64_t *count, starling_error *err)
{
    const uint8_t *start = container->rest.at;
    *count = sl_avro_long(&container->rest);
    *records = sl_avro_bytes(&container->rest);
    sl_bytes sync = sl_avro_fixed(&container->rest, SYNC_BYTES);
    const char *fault = container->rest.fault;
    if (!fault && memcmp(sync.data, container->sync.data, SYNC_BYTES) != 0)
        fault = "its sync marker is not where its length says";
    if (!fault && *count < 0)
        fault = "its count of records is negative";
    if (fault) {
        resynchronise(container, start);
        return sl_fail(err, STARLING_BAD_INPUT, "damaged Avro block: %s", fault);
    }
    if (container->codec == SL_AVRO_CODEC_NULL)
        return STARLING_OK;
    SL_TRY(container->codec == SL_AVRO_CODEC_DEFLATE
               ? inflate_block(container, *records, err)
               : unsnap_block(&container->block, *records, err));
    *records = sl_buffer_bytes(&container->block);
    return STARLING_OK;
}

void sl_avro_container_free(sl_avro_container *container)
{
    sl_buffer_free(&container->block);
    libdeflate_free_decompressor(container->inflater);
    *container = (sl_avro_container){0};
}
