/* Looks through packets for some of their alerts. */
#pragma once

#include "record/alert.h"

typedef struct {
    const char *const *paths; /* as for sl_files_open */
    size_t path_count;
    /* May change the alert or take its memory. Sets `*done` to end the search early. */
    starling_status (*visit)(void *context, sl_alert *alert, bool *done, starling_error *err);
    void *context;
    sl_listener unreadable; /* hears of each input that cannot be read */
    size_t unreadable_count, alerts_seen;
} sl_search;

starling_status sl_search_run(sl_search *search, starling_error *err);
