/* Which devices a device option means on this machine. */
#pragma once

#include "backend/backend.h"
#include "engine/engine.h"

typedef struct {
    const sl_backend_kind *kind; /* NULL: the CPU */
    int count, ordinals[SL_MAX_DEVICES];
    bool automatic;
    starling_error why_no_gpu; /* set if "auto" found none */
} sl_device_choice;

/* A GPU that is asked for and missing is an error. An ordinal may repeat: each mention is a
 * logical device, with its own workers and weights. */
starling_status sl_devices_choose(const char *option, sl_device_choice *choice,
                                  starling_error *err);
