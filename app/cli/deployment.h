/* What the commands that join a BOOM deployment share. */
#pragma once

#include "boom/config/config.h"
#include "cli/cli.h"

/* Not to be moved once initialised. */
typedef struct {
    const char *path;
    sl_survey_id survey;
    sl_boom_version boom;
    bool boom_given;
    sl_flag list[3];    /* --config, --survey */
    sl_flag version[2]; /* --boom */
} sl_deployment_flags;

void sl_deployment_flags_init(sl_deployment_flags *flags);
starling_status sl_deployment_load(const sl_deployment_flags *flags, sl_config *config,
                                   starling_error *err);

/* Opens the engine with BOOM's defaults for what the flags leave open. Refuses untrained models. */
starling_status sl_worker_engine_open(sl_engine_flags *flags, const sl_config *config,
                                      sl_engine **engine, starling_error *err);
