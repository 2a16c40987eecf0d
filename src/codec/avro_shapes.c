#include "codec/avro_shapes.h"

#include <stdlib.h>
#include <string.h>

/* A record that needs more is read field by field. Points have up to about 700 bytes. */
enum { SHAPE_COUNT = 32, MOST_BYTES = 1024, MOST_WANTED = 8, STEP_BYTES = 64 };

typedef uint64_t vector __attribute__((vector_size(16), aligned(1), may_alias));

typedef struct {
    const sl_avro_type *type;
    uint16_t offset;
    uint8_t kind; /* the type's */
    int8_t slot;
} wanted_value;

typedef struct {
    size_t size, wanted_count;
    size_t span; /* the size, up to a whole step */
    wanted_value wanted[MOST_WANTED];
    uint8_t example[MOST_BYTES];
    uint8_t mask[MOST_BYTES]; /* the bits of `example` that decide where its values lie */
} shape;

struct sl_avro_shapes {
    int count;
    uint8_t order[SHAPE_COUNT]; /* most recently used first */
    shape known[SHAPE_COUNT];
};

sl_avro_shapes *sl_avro_shapes_new(void) { return calloc(1, sizeof(sl_avro_shapes)); }

static bool has_shape(const sl_avro_cursor *cursor, const shape *known)
{
    if ((size_t)(cursor->end - cursor->at) < known->span)
        return false;
    const vector *data = (const vector *)cursor->at, *example = (const vector *)known->example,
                 *mask = (const vector *)known->mask;
    for (size_t i = 0; i < known->span / sizeof *data; i += STEP_BYTES / sizeof *data) {
        vector changed = ((data[i] ^ example[i]) & mask[i]) |
                         ((data[i + 1] ^ example[i + 1]) & mask[i + 1]) |
                         ((data[i + 2] ^ example[i + 2]) & mask[i + 2]) |
                         ((data[i + 3] ^ example[i + 3]) & mask[i + 3]);
        if (changed[0] | changed[1])
            return false;
    }
    return true;
}

/* `mask` covers the `size` bytes of a value. */
static void mask_value(uint8_t *mask, size_t size, sl_avro_kind kind, const sl_avro_value *value)
{
    if (kind == SL_AVRO_INT || kind == SL_AVRO_LONG)
        memset(mask, 0x80, size); /* the bits that say whether it goes on */
    else if (kind == SL_AVRO_BYTES || kind == SL_AVRO_STRING)
        memset(mask, 0xff, size - value->text.size); /* its length */
    else if (kind != SL_AVRO_FLOAT && kind != SL_AVRO_DOUBLE && kind != SL_AVRO_BOOLEAN)
        memset(mask, 0xff, size);
}

/* False if the record at `cursor` is damaged or too large. */
static bool learn(shape *learnt, sl_avro_cursor cursor, const sl_avro_type *record,
                  const int8_t *slots)
{
    const uint8_t *start = cursor.at;
    cursor.end = start + SL_MIN(cursor.end - start, MOST_BYTES);
    *learnt = (shape){0};
    for (size_t i = 0; i < record->count; i++) {
        const sl_avro_type *type = sl_avro_field_branch(&cursor, &record->members[i]);
        size_t offset = (size_t)(cursor.at - start);
        sl_avro_value value = {0};
        sl_avro_scalar(&cursor, type, &value);
        if (cursor.fault || (slots[i] >= 0 && learnt->wanted_count == MOST_WANTED))
            return false;
        memset(learnt->mask + learnt->size, 0xff, offset - learnt->size); /* a union's choice */
        learnt->size = (size_t)(cursor.at - start);
        mask_value(learnt->mask + offset, learnt->size - offset, type->kind, &value);
        if (slots[i] >= 0 && value.form != SL_AVRO_ABSENT)
            learnt->wanted[learnt->wanted_count++] =
                (wanted_value){type, (uint16_t)offset, (uint8_t)type->kind, slots[i]};
    }
    memcpy(learnt->example, start, learnt->size);
    learnt->span = (learnt->size + STEP_BYTES - 1) / STEP_BYTES * STEP_BYTES;
    return true;
}

/* NULL if the record cannot have one. */
static const shape *find_shape(sl_avro_shapes *shapes, const sl_avro_cursor *cursor,
                               const sl_avro_type *record, const int8_t *slots)
{
    int rank = 0;
    while (rank < shapes->count && !has_shape(cursor, &shapes->known[shapes->order[rank]]))
        rank++;
    if (rank == shapes->count) {
        shape learnt;
        if (cursor->end - cursor->at < STEP_BYTES || !learn(&learnt, *cursor, record, slots) ||
            !has_shape(cursor, &learnt))
            return NULL;
        if (rank == SHAPE_COUNT)
            rank--;
        else
            shapes->order[shapes->count++] = (uint8_t)rank;
        shapes->known[shapes->order[rank]] = learnt;
    }
    uint8_t found = shapes->order[rank];
    if (rank > 0)
        memmove(shapes->order + 1, shapes->order, (size_t)rank);
    shapes->order[0] = found;
    return &shapes->known[found];
}

void sl_avro_shaped_record(sl_avro_shapes *shapes, sl_avro_cursor *cursor,
                           const sl_avro_type *record, const int8_t *slots, sl_avro_value *values)
{
    const shape *known = find_shape(shapes, cursor, record, slots);
    if (!known) {
        sl_avro_record(cursor, record, slots, values);
        return;
    }
    const uint8_t *start = cursor->at;
    for (size_t i = 0; i < known->wanted_count; i++) {
        const wanted_value *wanted = &known->wanted[i];
        cursor->at = start + wanted->offset;
        if (wanted->kind == SL_AVRO_FLOAT || wanted->kind == SL_AVRO_DOUBLE)
            values[wanted->slot] = sl_avro_real(cursor->at, wanted->kind);
        else
            sl_avro_scalar(cursor, wanted->type, &values[wanted->slot]);
    }
    cursor->at = start + known->size;
}
