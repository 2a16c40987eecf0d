#include "survey/framing.h"

#include "survey/packet.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    FRAME_BYTES = 5, /* a zero, then the schema's number as a big-endian 32-bit integer */
    /* Rubin numbers a schema 100 x major + minor. Other files, such as videos, start with zeros
     * too, so a file that does not claim to be a packet must have a likely number. */
    LEAST_LIKELY_ID = 300,
    MOST_LIKELY_ID = 4999
};

static bool is_gzip(sl_bytes start)
{
    return start.size >= 2 && start.data[0] == 0x1f && start.data[1] == 0x8b;
}

static uint32_t frame_id(sl_bytes start)
{
    if (start.size < FRAME_BYTES || start.data[0] != 0)
        return 0;
    const uint8_t *id = start.data + 1;
    return (uint32_t)id[0] << 24 | (uint32_t)id[1] << 16 | (uint32_t)id[2] << 8 | id[3];
}

/* The first bytes within a gzip stream, of which only the start may be at hand. */
static sl_bytes peek_inside(sl_bytes gzipped, uint8_t first[FRAME_BYTES])
{
    z_stream stream = {.next_in = gzipped.data,
                       .avail_in = (uInt)SL_MIN(gzipped.size, SL_PACKET_SNIFF_BYTES),
                       .next_out = first,
                       .avail_out = FRAME_BYTES};
    if (inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK) {
        inflate(&stream, Z_SYNC_FLUSH);
        inflateEnd(&stream);
    }
    return (sl_bytes){first, FRAME_BYTES - stream.avail_out};
}

bool sl_packet_could_start(sl_bytes start)
{
    uint8_t first[FRAME_BYTES] = {0};
    if (is_gzip(start))
        start = peek_inside(start, first);
    uint32_t id = frame_id(start);
    return sl_avro_has_magic(start) || (id >= LEAST_LIKELY_ID && id <= MOST_LIKELY_ID);
}

static starling_status refuse_large(starling_error *err)
{
    return sl_fail(err, STARLING_BAD_INPUT, "larger than the limit of %d MiB",
                   SL_MAX_PACKET_BYTES >> 20);
}

/* Every member of the gzip file. The room doubles until each fits. */
static starling_status unzip(sl_framing *framing, sl_bytes rest, starling_error *err)
{
    struct libdeflate_decompressor **inflater = &framing->container.inflater;
    if (!*inflater && !(*inflater = libdeflate_alloc_decompressor()))
        return sl_out_of_memory(err);
    sl_buffer *out = &framing->unzipped;
    sl_buffer_clear(out);
    for (size_t room = 8 * rest.size; is_gzip(rest);) {
        size_t done = out->size, taken, made;
        room = SL_MIN(room, SL_MAX_PACKET_BYTES - done);
        if (!sl_buffer_extend(out, room))
            return sl_out_of_memory(err);
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            *inflater, rest.data, rest.size, out->data + done, room, &taken, &made);
        out->size = done;
        if (result == LIBDEFLATE_SUCCESS) {
            out->size += made;
            rest = (sl_bytes){rest.data + taken, rest.size - taken};
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return sl_fail(err, STARLING_BAD_INPUT, "its gzip data is damaged or cut short");
        } else if (done + room == SL_MAX_PACKET_BYTES) {
            return refuse_large(err);
        } else {
            room *= 2;
        }
    }
    return STARLING_OK;
}

void sl_framing_abandon(sl_framing *framing)
{
    framing->schema = framing->record = (sl_bytes){0};
    framing->schema_id = 0;
    framing->container.rest = (sl_avro_cursor){0};
}

starling_status sl_framing_open(sl_framing *framing, sl_bytes packet, starling_error *err)
{
    sl_framing_abandon(framing);
    if (packet.size > SL_MAX_PACKET_BYTES)
        return refuse_large(err);
    if (is_gzip(packet)) {
        SL_TRY(unzip(framing, packet, err));
        packet = sl_buffer_bytes(&framing->unzipped);
    }
    uint32_t id = frame_id(packet);
    if (id > UINT16_MAX)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "not an Avro container, nor a framed packet: its schema id would be %u, "
                       "over the limit of %d",
                       id, UINT16_MAX);
    if (id) {
        framing->schema_id = (uint16_t)id;
        framing->record = (sl_bytes){packet.data + FRAME_BYTES, packet.size - FRAME_BYTES};
        return STARLING_OK;
    }
    SL_TRY(sl_avro_container_open(&framing->container, packet, err));
    framing->schema = framing->container.schema;
    return STARLING_OK;
}

starling_status sl_framing_block(sl_framing *framing, sl_bytes *records, int64_t *count,
                                 starling_error *err)
{
    if (!framing->record.data)
        return sl_avro_container_block(&framing->container, records, count, err);
    *records = framing->record;
    *count = 1;
    framing->record = (sl_bytes){0};
    return STARLING_OK;
}

void sl_framing_free(sl_framing *framing)
{
    sl_avro_container_free(&framing->container);
    sl_buffer_free(&framing->unzipped);
}
