/* Copies a SQLite file's write-ahead log back on a thread of its own, so that the writer goes on.
 */
#pragma once

#include <pthread.h>

#include "base/database.h"

/* Not to be moved once started. */
typedef struct {
    sl_database database; /* a second connection */
    pthread_t thread;
    bool running;
    int pages_asked; /* the log's length when the last copy began */
} sl_checkpoints;

/* Takes the place of `writer`'s own checkpoints. End it also after a failure. */
starling_status sl_checkpoints_start(sl_checkpoints *self, const sl_database *writer,
                                     starling_error *err);

/* Comes after the writer's last commit. Accepts all zeros. */
void sl_checkpoints_end(sl_checkpoints *self);
