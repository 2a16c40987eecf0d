/* The quick reader of Avro records beside the plain one, for a unit test and a fuzz target. */
#pragma once

#include "codec/avro_shapes.h"

#include <stdlib.h>
#include <string.h>

static inline bool same_value(const sl_avro_value *a, const sl_avro_value *b)
{
    uint64_t a_bits, b_bits; /* a NaN must be the same NaN */
    memcpy(&a_bits, &a->number, sizeof a_bits);
    memcpy(&b_bits, &b->number, sizeof b_bits);
    return a->form == b->form && a->integer == b->integer && a_bits == b_bits &&
           a->text.data == b->text.data && a->text.size == b->text.size;
}

/* Reads `data` as records, wanting every `stride`th field, up to its end or its first fault.
 * Returns how many records were whole, or -1 if the two readers differ. */
static inline long records_read_alike(const sl_avro_type *record, sl_bytes data, size_t stride)
{
    enum { SLOTS = 12 };
    sl_avro_shapes *shapes = sl_avro_shapes_new();
    int8_t *slots = malloc(record->count + 1);
    long whole = shapes && slots ? 0 : -1;
    for (size_t i = 0; slots && i < record->count; i++)
        slots[i] = (int8_t)(i % stride ? -1 : (int)(i / stride % SLOTS));

    sl_avro_cursor plain = sl_avro_cursor_over(data), quick = plain;
    while (whole >= 0 && record->count && plain.at != plain.end) {
        sl_avro_value want[SLOTS] = {0}, got[SLOTS] = {0};
        sl_avro_record(&plain, record, slots, want);
        sl_avro_shaped_record(shapes, &quick, record, slots, got);
        bool same = quick.at == plain.at && quick.fault == plain.fault;
        for (int slot = 0; slot < SLOTS; slot++)
            same &= same_value(&got[slot], &want[slot]);
        whole = same ? whole + !plain.fault : -1;
    }
    free(slots);
    free(shapes);
    return whole;
}
