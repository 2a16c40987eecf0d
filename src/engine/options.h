/* What the engine's options may be, and what they are called. */
#pragma once

#include "engine/engine.h"

static inline starling_status sl_check_option(const char *name, int value, int most,
                                              starling_error *err)
{
    if (value < 0 || value > most)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "%s is %d; it must be from 0 to %d", name, value,
                       most);
    return STARLING_OK;
}

static inline int sl_gpu_margin_mib(int option)
{
    if (option == STARLING_NO_GPU_MARGIN)
        return 0;
    return option ? option : SL_DEFAULT_GPU_MARGIN_MIB;
}

static inline const char *sl_objective_name(starling_objective objective)
{
    return objective == STARLING_OBJECTIVE_BOOM ? "boom" : "likelihood";
}

static inline const char *sl_edge_stamps_name(starling_edge_stamps edge)
{
    return edge == STARLING_EDGE_CENTRE ? "centre" : "corner";
}
