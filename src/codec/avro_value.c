#include "codec/avro_value.h"

#include "base/text.h"

static const char ends_early[] = "the data ends early";
static const char bad_branch[] = "a union has no such branch";
static const sl_avro_type null_type = {.kind = SL_AVRO_NULL, .weightless = true};
static const uint8_t fixed_sizes[SL_AVRO_UNION + 1] = {
    [SL_AVRO_BOOLEAN] = 1, [SL_AVRO_FLOAT] = sizeof(float), [SL_AVRO_DOUBLE] = sizeof(double)};

static void fail(sl_avro_cursor *cursor, const char *fault)
{
    if (!cursor->fault)
        cursor->fault = fault;
    cursor->at = cursor->end;
}

int64_t sl_avro_long(sl_avro_cursor *cursor)
{
    const uint8_t *at = cursor->at;
    if (at != cursor->end && (*at & 0x81) == 0) { /* 0 to 63, like every choice of a union */
        cursor->at++;
        return *at >> 1;
    }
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

static void set_integer(sl_avro_value *value, int64_t integer)
{
    *value =
        (sl_avro_value){.form = SL_AVRO_INTEGER, .integer = integer, .number = (double)integer};
}

void sl_avro_scalar(sl_avro_cursor *cursor, const sl_avro_type *type, sl_avro_value *value)
{
    type = sl_avro_branch(cursor, type);
    switch (type->kind) {
    case SL_AVRO_BOOLEAN: {
        sl_bytes byte = sl_avro_fixed(cursor, 1);
        set_integer(value, byte.size && byte.data[0]);
        break;
    }
    case SL_AVRO_INT:
    case SL_AVRO_LONG:
        set_integer(value, sl_avro_long(cursor));
        break;
    case SL_AVRO_FLOAT:
    case SL_AVRO_DOUBLE: {
        sl_bytes bytes = sl_avro_fixed(cursor, fixed_sizes[type->kind]);
        if (bytes.size)
            *value = sl_avro_real(bytes.data, type->kind);
        break;
    }
    case SL_AVRO_BYTES:
    case SL_AVRO_STRING:
        *value = (sl_avro_value){.form = SL_AVRO_TEXT, .text = sl_avro_bytes(cursor)};
        break;
    case SL_AVRO_ENUM: {
        uint64_t symbol = (uint64_t)sl_avro_long(cursor);
        if (symbol < type->count)
            *value = (sl_avro_value){.form = SL_AVRO_TEXT,
                                     .text = sl_text_bytes(type->members[symbol].name)};
        break;
    }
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
}

void sl_avro_skip(sl_avro_cursor *cursor, const sl_avro_type *type)
{
    sl_avro_value unwanted;
    sl_avro_scalar(cursor, type, &unwanted);
}

/* Most fields are a null, a float or a double, and are dealt with here. False for any other, and
 * near the end of the data. */
static inline bool read_plain_field(sl_avro_cursor *cursor, const sl_avro_member *field,
                                    sl_avro_value *value)
{
    const uint8_t *at = cursor->at;
    if (cursor->end - at <= (ptrdiff_t)sizeof(double))
        return false;
    if (field->optional) {
        uint8_t choice = *at++;
        if (choice == field->null_byte) {
            cursor->at = at;
            return true;
        }
        if (choice != 2 - field->null_byte)
            return false;
    }
    sl_avro_kind kind = field->type->kind;
    if (!fixed_sizes[kind] || (value && kind == SL_AVRO_BOOLEAN))
        return false;
    if (value)
        *value = sl_avro_real(at, kind);
    cursor->at = at + fixed_sizes[kind];
    return true;
}

void sl_avro_record(sl_avro_cursor *cursor, const sl_avro_type *record, const int8_t *slots,
                    sl_avro_value *values)
{
    sl_avro_value unwanted;
    for (size_t i = 0; i < record->count && !cursor->fault; i++) {
        const sl_avro_member *field = &record->members[i];
        sl_avro_value *value = slots && slots[i] >= 0 ? &values[slots[i]] : NULL;
        if (!read_plain_field(cursor, field, value))
            sl_avro_scalar(cursor, sl_avro_field_branch(cursor, field), value ? value : &unwanted);
    }
}
