/* A simulated alert as Rubin would send it: framed, with plain FITS stamps. */
#pragma once

#include "base/buffer.h"
#include "simulate/sky.h"

/* Replaces the contents of `packet`, which depend on `night` and `index` alone. `fits` is working
 * memory. False if memory runs out. */
bool sl_sim_rubin_packet(sl_sim_night night, uint64_t index, sl_buffer *fits, sl_buffer *packet,
                         sl_sim_label *label);
