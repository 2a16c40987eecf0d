/* What the commands that read BOOM's configuration share. */
#pragma once

#include "boom/config/config.h"
#include "cli/cli.h"

/* Sets `*path` to its default. */
sl_flag sl_config_flag(const char **path);

/* Opens the engine that a worker uses. The configuration gives the device and the batch size, and
 * BOOM the objective and the edge stamps, unless a flag does. Refuses untrained weights. */
starling_status sl_worker_engine_open(sl_engine_flags *flags, const sl_config *config,
                                      sl_engine **engine, starling_error *err);
