/* What a SQLite result file records of the runs that wrote it. */
#pragma once

#include "engine/engine.h"

/* All zeros is empty. It owns its strings. */
typedef struct {
    const char **inputs; /* files that are still there, and addresses */
    size_t input_count;
    const char *gone; /* one that cannot, or NULL */
    size_t gone_count;

    /* Of the run that wrote the wanted alert, or else of the last run. */
    const char *history; /* NULL if there was none, or it is gone */
    bool public_only;
    sl_engine_options options;
    const char *extra_models[SL_MAX_MODELS];
    bool has_alert;
    int64_t candid;

    char **strings;
    size_t input_capacity, string_count, string_capacity;
} sl_provenance;

bool sl_is_sqlite_file(const char *path);

/* Looks for the alert with `*candid`, and then for the newest alert of `object`; either may be
 * NULL. The caller frees `provenance`, also after a failure. */
starling_status sl_provenance_read(sl_provenance *provenance, const char *path,
                                   const int64_t *candid, const char *object, starling_error *err);
void sl_provenance_free(sl_provenance *provenance);
