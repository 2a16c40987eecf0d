#include "codec/avro_writer.h"

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "floats are written as they lie");

/* Fixed, so that equal records give equal files. */
static const uint8_t sync_marker[16] = {0x9b, 0x41, 0xe7, 0x0c, 0x5d, 0xa8, 0x36, 0xf2,
                                        0x7e, 0xc3, 0x14, 0x8f, 0x62, 0xd9, 0x2a, 0xb5};

void sl_avro_write_long(sl_buffer *out, int64_t value)
{
    uint64_t zigzag = ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
    uint8_t bytes[10];
    size_t size = 0;
    for (; zigzag > 0x7f; zigzag >>= 7)
        bytes[size++] = (uint8_t)(zigzag | 0x80);
    bytes[size++] = (uint8_t)zigzag;
    sl_buffer_append(out, bytes, size);
}

void sl_avro_write_boolean(sl_buffer *out, bool value)
{
    uint8_t byte = value;
    sl_buffer_append(out, &byte, 1);
}

void sl_avro_write_float(sl_buffer *out, float value)
{
    sl_buffer_append(out, &value, sizeof value);
}

void sl_avro_write_double(sl_buffer *out, double value)
{
    sl_buffer_append(out, &value, sizeof value);
}

void sl_avro_write_bytes(sl_buffer *out, sl_bytes value)
{
    sl_avro_write_long(out, (int64_t)value.size);
    sl_buffer_append(out, value.data, value.size);
}

void sl_avro_write_string(sl_buffer *out, const char *value)
{
    sl_avro_write_bytes(out, sl_text_bytes(value));
}

bool sl_avro_write_optional(sl_buffer *out, bool present)
{
    sl_avro_write_long(out, present);
    return present;
}

void sl_avro_write_header(sl_buffer *out, const char *schema_json)
{
    sl_avro_write_header_of(out, sl_text_bytes(schema_json));
}

void sl_avro_write_header_of(sl_buffer *out, sl_bytes schema_json)
{
    sl_buffer_append(out, "Obj\1", 4);
    sl_avro_write_long(out, 2);
    sl_avro_write_string(out, "avro.codec");
    sl_avro_write_string(out, "null");
    sl_avro_write_string(out, "avro.schema");
    sl_avro_write_bytes(out, schema_json);
    sl_avro_write_long(out, 0);
    sl_buffer_append(out, sync_marker, sizeof sync_marker);
}

void sl_avro_write_block(sl_buffer *out, sl_bytes records, int64_t count)
{
    sl_avro_write_long(out, count);
    sl_avro_write_bytes(out, records);
    sl_buffer_append(out, sync_marker, sizeof sync_marker);
}
