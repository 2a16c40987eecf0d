/* Avro's binary encoding and container files. Each call appends; check `failed` at the end. */
#pragma once

#include "base/buffer.h"

/* Also writes an int, an enum's position, a union's branch, and an array's count. An array is its
 * count and its items, if it has any, and then a 0. */
void sl_avro_write_long(sl_buffer *out, int64_t value);
void sl_avro_write_boolean(sl_buffer *out, bool value);
void sl_avro_write_float(sl_buffer *out, float value);
void sl_avro_write_double(sl_buffer *out, double value);
void sl_avro_write_bytes(sl_buffer *out, sl_bytes value);
void sl_avro_write_string(sl_buffer *out, const char *value);

/* Picks the branch of a ["null", T] union, and returns `present`: the value follows if true. */
bool sl_avro_write_optional(sl_buffer *out, bool present);

/* A container is a header and then any number of blocks, here with the null codec. `records` holds
 * `count` encoded records. */
void sl_avro_write_header(sl_buffer *out, const char *schema_json);
void sl_avro_write_header_of(sl_buffer *out, sl_bytes schema_json);
void sl_avro_write_block(sl_buffer *out, sl_bytes records, int64_t count);
