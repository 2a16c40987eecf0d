#include "decode/avro_value.h"

#include <string.h>

enum { SHORT_BYTES = 66, OPTIONAL_FLOAT_BYTES = 5 };

static const char ends_early[] = "the data ends early";
static const char bad_branch[] = "a union has no such branch";
static const sl_avro_type null_type = {.kind = SL_AVRO_NULL, .weightless = true};

static void fail(sl_avro_cursor *cursor, const char *fault)
{
    if (!cursor->fault)
        cursor->fault = fault;
    cursor->at = cursor->end;
}

int64_t sl_avro_long(sl_avro_cursor *cursor)
{
    const uint8_t *at = cursor->at;
    uint64_t zigzag = 0;
    for (int shift = 0; shift < 64 && at != cursor->end; shift += 7) {
        uint8_t byte = *at++;
        zigzag |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            cursor->at = at;
            return (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
        }
    }
    fail(cursor, at == cursor->end ? ends_early : "an integer is longer than 64 bits");
    return 0;
}

sl_bytes sl_avro_fixed(sl_avro_cursor *cursor, size_t size)
{
    if (size > (size_t)(cursor->end - cursor->at)) {
        fail(cursor, ends_early);
        return (sl_bytes){cursor->end, 0};
    }
    sl_bytes bytes = {cursor->at, size};
    cursor->at += size;
    return bytes;
}

sl_bytes sl_avro_bytes(sl_avro_cursor *cursor)
{
    int64_t size = sl_avro_long(cursor);
    if (size < 0)
        fail(cursor, "a length is negative");
    return sl_avro_fixed(cursor, (size_t)size);
}

int64_t sl_avro_block(sl_avro_cursor *cursor)
{
    int64_t count = sl_avro_long(cursor);
    if (count >= 0)
        return count;
    sl_avro_long(cursor); /* a negative count is followed by the block's size in bytes */
    return cursor->fault ? 0 : -SL_MAX(count, -INT64_MAX);
}

const sl_avro_type *sl_avro_branch(sl_avro_cursor *cursor, const sl_avro_type *type)
{
    if (type->kind != SL_AVRO_UNION)
        return type;
    uint64_t branch = (uint64_t)sl_avro_long(cursor);
    if (branch >= type->count)
        fail(cursor, bad_branch);
    return cursor->fault ? &null_type : type->members[branch].type;
}

const sl_avro_type *sl_avro_field_branch(sl_avro_cursor *cursor, const sl_avro_member *field)
{
    if (!field->optional)
        return sl_avro_branch(cursor, field->type);
    uint64_t branch = (uint64_t)sl_avro_long(cursor);
    if (branch > 1)
        fail(cursor, bad_branch);
    return cursor->fault || 2 * branch == field->null_byte ? &null_type : field->type;
}

static void skip_collection(sl_avro_cursor *cursor, const sl_avro_type *type)
{
    bool keyed = type->kind == SL_AVRO_MAP;
    for (int64_t count; (count = sl_avro_block(cursor)) > 0;) {
        if (!keyed && type->items->weightless)
            continue;
        for (; count > 0 && !cursor->fault; count--) {
            if (keyed)
                sl_avro_bytes(cursor);
            sl_avro_skip(cursor, type->items);
        }
    }
}

static void skip_nested(sl_avro_cursor *cursor, const sl_avro_type *type)
{
    if (++cursor->depth > SL_AVRO_MAX_DEPTH)
        fail(cursor, "values nest deeper than the limit of 64");
    else if (type->kind == SL_AVRO_RECORD)
        sl_avro_record(cursor, type, NULL, NULL);
    else
        skip_collection(cursor, type);
    cursor->depth--;
}

static sl_avro_value integer_value(int64_t integer)
{
    return (sl_avro_value){.form = SL_AVRO_INTEGER, .integer = integer, .number = (double)integer};
}

sl_avro_value sl_avro_scalar(sl_avro_cursor *cursor, const sl_avro_type *type)
{
    type = sl_avro_branch(cursor, type);
    switch (type->kind) {
    case SL_AVRO_BOOLEAN: {
        sl_bytes byte = sl_avro_fixed(cursor, 1);
        return integer_value(byte.size && byte.data[0]);
    }
    case SL_AVRO_INT:
    case SL_AVRO_LONG:
        return integer_value(sl_avro_long(cursor));
    case SL_AVRO_FLOAT: { /* little-endian, like the hosts that CUDA runs on */
        float number = 0;
        sl_bytes bytes = sl_avro_fixed(cursor, sizeof number);
        if (bytes.size)
            memcpy(&number, bytes.data, sizeof number);
        return (sl_avro_value){.form = SL_AVRO_REAL, .number = number};
    }
    case SL_AVRO_DOUBLE: {
        double number = 0;
        sl_bytes bytes = sl_avro_fixed(cursor, sizeof number);
        if (bytes.size)
            memcpy(&number, bytes.data, sizeof number);
        return (sl_avro_value){.form = SL_AVRO_REAL, .number = number};
    }
    case SL_AVRO_BYTES:
    case SL_AVRO_STRING:
        return (sl_avro_value){.form = SL_AVRO_TEXT, .text = sl_avro_bytes(cursor)};
    case SL_AVRO_ENUM:
        sl_avro_long(cursor);
        break;
    case SL_AVRO_FIXED:
        sl_avro_fixed(cursor, type->size);
        break;
    case SL_AVRO_RECORD:
    case SL_AVRO_ARRAY:
    case SL_AVRO_MAP:
        skip_nested(cursor, type);
        break;
    case SL_AVRO_NULL:
    case SL_AVRO_UNION:
        break;
    }
    return (sl_avro_value){0};
}

void sl_avro_skip(sl_avro_cursor *cursor, const sl_avro_type *type)
{
    sl_avro_scalar(cursor, type);
}

/* Passes over an unwanted number or short string at `at`, which has at least SHORT_BYTES after it.
 * Returns NULL if the value needs the general reader. */
static inline const uint8_t *pass_short(const uint8_t *at, uint8_t kind)
{
    if (kind == SL_AVRO_FLOAT)
        return at + 4;
    if (kind == SL_AVRO_DOUBLE)
        return at + 8;
    if (kind == SL_AVRO_INT || kind == SL_AVRO_LONG) {
        for (int i = 0; i < 10; i++)
            if (at[i] < 0x80)
                return at + i + 1;
    } else if (kind == SL_AVRO_STRING && (*at & 0x81) == 0) {
        return at + 1 + *at / 2;
    }
    return NULL;
}

/* Reads up to `count` optional floats that are known to lie within the data, and stops at a branch
 * that is neither of the two. Returns how many it read. */
static inline size_t read_floats(const uint8_t **position, size_t count, uint8_t null_byte,
                                 const int8_t *slots, sl_avro_value *values)
{
    const uint8_t *at = *position;
    size_t i = 0;
    for (; i < count; i++) {
        if (*at == null_byte) {
            at++;
            continue;
        }
        if (*at != 2 - null_byte)
            break;
        if (slots && slots[i] >= 0) {
            float number;
            memcpy(&number, at + 1, sizeof number);
            values[slots[i]] = (sl_avro_value){.form = SL_AVRO_REAL, .number = number};
        }
        at += OPTIONAL_FLOAT_BYTES;
    }
    *position = at;
    return i;
}

/* An alert has about 2,400 values: most are optional floats in long runs, and most of the rest are
 * null or short and unwanted. Those are read with one bounds test and the position in a register;
 * the others go to sl_avro_scalar. */
void sl_avro_record(sl_avro_cursor *cursor, const sl_avro_type *record, const int8_t *slots,
                    sl_avro_value *values)
{
    const uint8_t *at = cursor->at, *end = cursor->end;
    const sl_avro_member *fields = record->members;
    for (size_t i = 0, count = record->count; i < count; i++) {
        size_t run = fields[i].float_run;
        if (run && (size_t)(end - at) >= run * OPTIONAL_FLOAT_BYTES) {
            i += read_floats(&at, run, fields[i].null_byte, slots ? slots + i : NULL, values);
            if (i == count)
                break;
        }
        const sl_avro_member *field = &fields[i];
        int slot = slots ? slots[i] : -1;
        if (end - at > SHORT_BYTES) {
            if (field->optional && *at == field->null_byte) {
                at++;
                continue;
            }
            if (slot < 0 && (!field->optional || *at == 2 - field->null_byte)) {
                const uint8_t *next = pass_short(field->optional ? at + 1 : at, field->kind);
                if (next) {
                    at = next;
                    continue;
                }
            }
        }
        cursor->at = at;
        sl_avro_value value = sl_avro_scalar(cursor, sl_avro_field_branch(cursor, field));
        if (cursor->fault)
            return;
        if (slot >= 0)
            values[slot] = value;
        at = cursor->at;
    }
    cursor->at = at;
}
