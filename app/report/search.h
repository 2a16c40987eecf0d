/* Looks through packets for some of their alerts. */
#pragma once

#include "record/alert.h"

typedef struct {
    const char *const *paths; /* as for sl_files_open */
    size_t path_count;
    const char *history; /* a history file, or NULL; no point is added to it */
    bool public_only;
    const char *schemas;    /* as for sl_schema_store_open */
    sl_listener unreadable; /* hears of each input that cannot be read */
    size_t unreadable_count, alerts_seen;
} sl_search;

typedef struct {
    bool (*wants)(void *context, const sl_alert *alert);
    /* Gets the alert with its history up to its own time, and may take its memory. Sets `*done` to
     * end the search. */
    starling_status (*take)(void *context, sl_alert *alert, bool *done, starling_error *err);
    void *context;
} sl_seeker;

starling_status sl_search_run(sl_search *search, const sl_seeker *seeker, starling_error *err);
