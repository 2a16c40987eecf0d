#include "codec/avro_shapes.h"

#include <emmintrin.h>
#include <stdlib.h>
#include <string.h>

/* A record that needs more is read field by field. ZTF's points have up to about 350 bytes. */
enum { SHAPE_COUNT = 16, MOST_BYTES = 512, MOST_WANTED = 8, VECTOR_BYTES = 16 };

typedef struct {
    const sl_avro_type *type;
    uint16_t offset;
    int8_t slot;
} wanted_value;

typedef struct {
    size_t size, wanted_count;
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

/* MOST_BYTES can be read at `data`. */
static bool has_shape(const uint8_t *data, const shape *known)
{
    __m128i differences = _mm_setzero_si128();
    for (size_t at = 0; at < known->size; at += VECTOR_BYTES) {
        __m128i changed = _mm_loadu_si128((const __m128i_u *)(data + at)) ^
                          _mm_loadu_si128((const __m128i_u *)(known->example + at));
        differences |= changed & _mm_loadu_si128((const __m128i_u *)(known->mask + at));
    }
    return (differences[0] | differences[1]) == 0;
}

/* `mask` covers the `size` bytes of a value. */
static void mask_value(uint8_t *mask, size_t size, sl_avro_kind kind, const sl_avro_value *value)
{
    if (kind == SL_AVRO_INT || kind == SL_AVRO_LONG)
        memset(mask, 0x80, size); /* the bits that say whether it goes on */
    else if (kind != SL_AVRO_FLOAT && kind != SL_AVRO_DOUBLE && kind != SL_AVRO_BOOLEAN)
        memset(mask, 0xff, size - value->text.size); /* a text's length, or all of a rare kind */
}

/* False if the record at `cursor`, which has MOST_BYTES before its end, is damaged or too large. */
static bool learn(shape *learnt, sl_avro_cursor cursor, const sl_avro_type *record,
                  const int8_t *slots)
{
    const uint8_t *start = cursor.at;
    cursor.end = start + MOST_BYTES;
    *learnt = (shape){0};
    memcpy(learnt->example, start, MOST_BYTES);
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
                (wanted_value){type, (uint16_t)offset, slots[i]};
    }
    return true;
}

/* NULL if the record cannot have one. */
static const shape *find_shape(sl_avro_shapes *shapes, const sl_avro_cursor *cursor,
                               const sl_avro_type *record, const int8_t *slots)
{
    if (cursor->end - cursor->at < MOST_BYTES)
        return NULL;
    int rank = 0;
    while (rank < shapes->count && !has_shape(cursor->at, &shapes->known[shapes->order[rank]]))
        rank++;
    if (rank == shapes->count) {
        shape learnt;
        if (!learn(&learnt, *cursor, record, slots))
            return NULL;
        if (rank == SHAPE_COUNT)
            rank--;
        else
            shapes->order[shapes->count++] = (uint8_t)rank;
        shapes->known[shapes->order[rank]] = learnt;
    }
    uint8_t found = shapes->order[rank];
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
        cursor->at = start + known->wanted[i].offset;
        sl_avro_scalar(cursor, known->wanted[i].type, &values[known->wanted[i].slot]);
    }
    cursor->at = start + known->size;
}
