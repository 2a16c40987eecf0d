/* A simulated alert as ZTF would send it. */
#pragma once

#include "base/buffer.h"
#include "simulate/sky.h"

/* Working memory, for one thread at a time. */
typedef struct sl_packet_maker sl_packet_maker;

sl_packet_maker *sl_packet_maker_new(void); /* NULL if memory runs out */
void sl_packet_maker_free(sl_packet_maker *maker);

/* Replaces the contents of `packet` with an Avro container that holds `alert`, which comes from
 * sl_sim_alert_draw and may have been changed since. False if memory runs out. */
bool sl_packet_make(sl_packet_maker *maker, const sl_sim_alert *alert, sl_buffer *packet);

/* Appends `bytes` to `out` as one gzip member. */
void sl_packet_maker_gzip(sl_packet_maker *maker, sl_bytes bytes, sl_buffer *out);
