/* Reads the records of an array quickly. A light curve's points have 30 to 60 fields, of which few
 * are wanted, and come in few shapes: the same fields are null, and the rest have the same lengths.
 * A record that has a known shape is checked in one pass, and its wanted values are picked out. */
#pragma once

#include "codec/avro_value.h"

/* The shapes last seen of one record type with one list of slots, for one thread at a time. */
typedef struct sl_avro_shapes sl_avro_shapes;

sl_avro_shapes *sl_avro_shapes_new(void); /* NULL if memory runs out; the caller frees it */

/* Has the same outcome as sl_avro_record. */
void sl_avro_shaped_record(sl_avro_shapes *shapes, sl_avro_cursor *cursor,
                           const sl_avro_type *record, const int8_t *slots, sl_avro_value *values);
