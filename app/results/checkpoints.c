/* A copy that fails loses nothing, as the pages stay in the log. */
#include "results/checkpoints.h"

enum { PAGES_TO_COPY = 512, LONGEST_LOG_PAGES = 12288 }; /* 8 and 192 MiB */

static void *copy_log(void *db)
{
    sqlite3_wal_checkpoint(db, "main");
    return NULL;
}

static void join(sl_checkpoints *self)
{
    if (self->running)
        pthread_join(self->thread, NULL);
    self->running = false;
}

/* A log starts afresh only if all of it is copied between two transactions. So a writer that never
 * rests copies the last of a long log itself. */
static int after_commit(void *context, sqlite3 *writer, const char *name, int pages)
{
    (void)name;
    sl_checkpoints *self = context;
    self->running = self->running && pthread_tryjoin_np(self->thread, NULL) != 0;
    if (pages < self->pages_asked)
        self->pages_asked = 0;
    if (pages >= LONGEST_LOG_PAGES) {
        join(self);
        copy_log(writer);
    } else if (!self->running && pages - self->pages_asked >= PAGES_TO_COPY) {
        self->running = pthread_create(&self->thread, NULL, copy_log, self->database.db) == 0;
        self->pages_asked = pages;
    }
    return SQLITE_OK;
}

starling_status sl_checkpoints_start(sl_checkpoints *self, const sl_database *writer,
                                     starling_error *err)
{
    SL_TRY(sl_database_open(&self->database, writer->path, true, err));
    sqlite3_wal_hook(writer->db, after_commit, self);
    return STARLING_OK;
}

void sl_checkpoints_end(sl_checkpoints *self)
{
    join(self);
    sqlite3_close(self->database.db);
    self->database.db = NULL;
}
