/* Fills a folder with models, under BOOM's file names. Trained models are never replaced. */
#pragma once

#include "files/download.h"

typedef struct {
    const char *folder;     /* made if need be */
    starling_btsbot btsbot; /* STARLING_BTSBOT_NEWEST asks for both versions */
    sl_listener listener;   /* hears what became of each file */
} sl_model_folder;

starling_status sl_models_generate(const sl_model_folder *target, starling_error *err);

/* `mirror` is the URL of a folder with the released files, or NULL for BOOM's repository. Stops at
 * the first failure; the files that arrived before it stay. */
starling_status sl_models_fetch(const sl_model_folder *target, const char *mirror,
                                const sl_download_progress *progress, starling_error *err);
