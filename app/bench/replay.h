/* A source that reads the same files again and again, giving each alert a new candid. */
#pragma once

#include "pipeline/source.h"

typedef struct {
    const char *const *paths; /* borrowed until the source is closed */
    size_t path_count;
    int readers;         /* each reads all the files */
    int64_t duration_ns; /* from the first read to the end */
    int64_t pause_ns;    /* before each alert */
} sl_replay_options;

starling_status sl_replay_open(const sl_replay_options *options, sl_source **source,
                               starling_error *err);

/* A candid that this process has not used. They come in no order, which is the hardest case for a
 * database. */
int64_t sl_replay_new_candid(void);
