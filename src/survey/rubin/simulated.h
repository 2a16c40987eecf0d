/* The schema of simulated Rubin packets. It is starling's own, so reading them needs no registry.
 * It has Rubin's names for what starling reads, and spare fields that make a record as long and as
 * costly to decode as a real one. */
#pragma once

#include "base/buffer.h"

enum { SL_SIMULATED_SCHEMA_ID = 4900 }; /* as version 49.0, far beyond Rubin's own */

typedef enum {
    SL_SIM_BOOLEAN,
    SL_SIM_INT,
    SL_SIM_LONG,
    SL_SIM_FLOAT,
    SL_SIM_DOUBLE,
    SL_SIM_STRING
} sl_sim_type;

typedef struct {
    const char *name; /* NULL for a run of spare fields */
    sl_sim_type type;
    int spares;
} sl_sim_member;

/* A forced point has the first few members of a source. All but ids, times and places may be null.
 */
enum { SL_SIM_FORCED_MEMBERS = 10, SL_SIM_SOURCE_MEMBERS = 17, SL_SIM_REQUIRED_MEMBERS = 6 };
extern const sl_sim_member sl_sim_members[SL_SIM_SOURCE_MEMBERS];

void sl_simulated_schema_write(sl_buffer *json);
