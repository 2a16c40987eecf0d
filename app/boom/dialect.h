/* Which version of BOOM a deployment runs, and so what the worker must write there. */
#pragma once

#include "boom/mongo/client.h"

typedef struct {
    sl_boom_version version; /* never SL_BOOM_AUTO once chosen */
    sl_boom_rules rules;
    char account[768]; /* what was chosen and why, as a line for the operator */
} sl_dialect;

/* Follows the configuration. Where that says auto, it goes by what BOOM itself has stored, and not
 * by what starling has. */
starling_status sl_dialect_choose(const sl_config *config, sl_mongo *database, sl_dialect *dialect,
                                  starling_error *err);
