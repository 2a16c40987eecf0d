/* Avro's binary encoding. Every read is bounded, and takes time in proportion to its bytes. */
#pragma once

#include "codec/avro_schema.h"

#include <string.h>

/* The first fault sticks and empties the cursor; later reads yield zeros and nulls. */
typedef struct {
    const uint8_t *at, *end;
    const char *fault; /* NULL, or a static phrase such as "the data ends early" */
    int depth;
} sl_avro_cursor;

static inline sl_avro_cursor sl_avro_cursor_over(sl_bytes bytes)
{
    return (sl_avro_cursor){.at = bytes.data,
                            .end = bytes.size ? bytes.data + bytes.size : bytes.data};
}

typedef enum { SL_AVRO_ABSENT, SL_AVRO_INTEGER, SL_AVRO_REAL, SL_AVRO_TEXT } sl_avro_form;

/* A scalar, whichever of Avro's types it was written as. All zeros is absent. */
typedef struct {
    sl_avro_form form;
    int64_t integer; /* of an int, long or boolean */
    double number;   /* of an integer or a real */
    sl_bytes text;   /* of a string or bytes, borrowed from the cursor; or an enum's symbol */
} sl_avro_value;

/* The float or double at `bytes`: little-endian, like the hosts that CUDA runs on. */
static inline sl_avro_value sl_avro_real(const uint8_t *bytes, sl_avro_kind kind)
{
    sl_avro_value value = {.form = SL_AVRO_REAL};
    float single;
    if (kind == SL_AVRO_DOUBLE)
        memcpy(&value.number, bytes, sizeof value.number);
    else
        value.number = *(float *)memcpy(&single, bytes, sizeof single);
    return value;
}

int64_t sl_avro_long(sl_avro_cursor *cursor);
sl_bytes sl_avro_bytes(sl_avro_cursor *cursor);
sl_bytes sl_avro_fixed(sl_avro_cursor *cursor, size_t size);

/* The number of items in the next block of an array or map; 0 at its end. */
int64_t sl_avro_block(sl_avro_cursor *cursor);

/* Reads a union's choice, if there is one, and returns the type of the value that follows. */
const sl_avro_type *sl_avro_branch(sl_avro_cursor *cursor, const sl_avro_type *type);
const sl_avro_type *sl_avro_field_branch(sl_avro_cursor *cursor, const sl_avro_member *field);

void sl_avro_skip(sl_avro_cursor *cursor, const sl_avro_type *type);

/* Skips a null, or a value that is no scalar, and then leaves `*value` as it was. */
void sl_avro_scalar(sl_avro_cursor *cursor, const sl_avro_type *type, sl_avro_value *value);

/* Reads a record. Field i is read as a scalar into values[slots[i]], unless that slot is negative.
 */
void sl_avro_record(sl_avro_cursor *cursor, const sl_avro_type *record, const int8_t *slots,
                    sl_avro_value *values);
