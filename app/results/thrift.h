/* Writes Thrift's compact protocol, in which Parquet describes its pages and its file. */
#pragma once

#include <string.h>

#include "base/buffer.h"

typedef enum {
    SL_THRIFT_I32 = 5,
    SL_THRIFT_I64 = 6,
    SL_THRIFT_TEXT = 8,
    SL_THRIFT_LIST = 9,
    SL_THRIFT_STRUCT = 12
} sl_thrift_type;

/* A struct that is being written. Its fields come in order, less than 16 apart. */
typedef struct {
    sl_buffer *out;
    int last_field;
} sl_thrift;

static inline void sl_thrift_byte(sl_buffer *out, unsigned byte)
{
    sl_buffer_append(out, &(uint8_t){(uint8_t)byte}, 1);
}

static inline void sl_thrift_varint(sl_buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        sl_thrift_byte(out, value | 0x80);
    sl_thrift_byte(out, value);
}

static inline void sl_thrift_field(sl_thrift *self, int field, sl_thrift_type type)
{
    sl_thrift_byte(self->out, (unsigned)(field - self->last_field) << 4 | type);
    self->last_field = field;
}

static inline void sl_thrift_count(sl_thrift *self, int field, sl_thrift_type type, uint64_t value)
{
    sl_thrift_field(self, field, type);
    sl_thrift_varint(self->out, 2 * value); /* zigzag */
}

static inline void sl_thrift_bare_text(sl_buffer *out, const char *text)
{
    sl_thrift_varint(out, strlen(text));
    sl_buffer_text(out, text);
}

static inline void sl_thrift_text(sl_thrift *self, int field, const char *text)
{
    sl_thrift_field(self, field, SL_THRIFT_TEXT);
    sl_thrift_bare_text(self->out, text);
}

/* Its items follow, without field numbers. */
static inline void sl_thrift_list(sl_thrift *self, int field, sl_thrift_type of, size_t count)
{
    sl_thrift_field(self, field, SL_THRIFT_LIST);
    sl_thrift_byte(self->out, SL_MIN(count, 15) << 4 | of);
    if (count >= 15)
        sl_thrift_varint(self->out, count);
}

static inline sl_thrift sl_thrift_struct(sl_thrift *self, int field)
{
    sl_thrift_field(self, field, SL_THRIFT_STRUCT);
    return (sl_thrift){self->out};
}

static inline void sl_thrift_end(const sl_thrift *self) { sl_thrift_byte(self->out, 0); }
