/* New points wait in memory and are merged into the file in short transactions, so that the write
 * lock is free most of the time for the other runs that share the file. */
#include "history/history.h"

#include "base/random.h"
#include "history/store.h"
#include "record/photometry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WAITING_OBJECTS = 4096,
    MAX_WAITING_POINTS = 1 << 20,
    SLOTS = 2 * MAX_WAITING_OBJECTS /* of an open-addressed table, which is never over half full */
};

typedef struct {
    char object_id[SL_NAME_SIZE];
    sl_photometry news; /* the packets' points, merged */
} waiting_object;

typedef struct {
    sl_sink sink;
    pthread_mutex_t lock; /* the gate runs on the readers' threads, and the sink on its own */
    sl_history_store store;
    sl_listener listener;
    sl_photometry known;
    size_t waiting_count, waiting_points;
    waiting_object waiting[MAX_WAITING_OBJECTS];
    waiting_object *slots[SLOTS];
} history;

/* The object's slot, or the empty one where it belongs. */
static waiting_object **find_slot(history *self, const char *object_id)
{
    uint64_t hash = 0;
    for (const char *c = object_id; *c; c++)
        hash = sl_mix64(hash + (uint8_t)*c);
    size_t at = hash % SLOTS;
    while (self->slots[at] && strcmp(self->slots[at]->object_id, object_id) != 0)
        at = (at + 1) % SLOTS;
    return &self->slots[at];
}

static starling_status merge_waiting(history *self, starling_error *err)
{
    SL_TRY(sl_database_run(&self->store.database, "BEGIN IMMEDIATE", err));
    for (size_t i = 0; i < self->waiting_count; i++)
        SL_TRY(sl_history_store_merge(&self->store, self->waiting[i].object_id,
                                      &self->waiting[i].news, err));
    return sl_database_run(&self->store.database, "COMMIT", err);
}

static void forget_waiting(history *self)
{
    for (size_t i = 0; i < self->waiting_count; i++)
        sl_photometry_free(&self->waiting[i].news);
    memset((void *)self->slots, 0, sizeof self->slots);
    self->waiting_count = self->waiting_points = 0;
}

static starling_status commit(history *self, starling_error *err)
{
    if (self->waiting_count == 0)
        return STARLING_OK;
    starling_status status = merge_waiting(self, err);
    if (status == STARLING_OK)
        forget_waiting(self);
    else
        (void)sl_database_run(&self->store.database, "ROLLBACK", NULL);
    return status;
}

static starling_status remember(history *self, sl_alert *alert, starling_error *err)
{
    if (self->waiting_count == MAX_WAITING_OBJECTS || self->waiting_points > MAX_WAITING_POINTS)
        SL_TRY(commit(self, err));
    const char *object_id = alert->object_id;
    waiting_object **slot = find_slot(self, object_id);
    SL_TRY(
        sl_history_store_read(&self->store, object_id, &self->known, &alert->history_fault, err));
    if (*slot && !alert->history_fault)
        SL_TRY(sl_history_extend(&self->known, &(*slot)->news, err));
    if (self->known.count > SL_MAX_HISTORY_POINTS) { /* as the row will be, once it is committed */
        alert->history_fault = SL_HISTORY_TOO_LONG;
        self->known.count = 0;
    }
    size_t before = self->known.count;
    SL_TRY(sl_history_extend(&self->known, &alert->photometry, err));
    if (alert->history_fault || self->known.count == before)
        return STARLING_OK;
    if (!*slot) {
        *slot = &self->waiting[self->waiting_count++];
        memcpy((*slot)->object_id, object_id, SL_NAME_SIZE);
    }
    self->waiting_points += alert->photometry.count;
    return sl_history_extend(&(*slot)->news, &alert->photometry, err);
}

static starling_status admit(void *context, sl_alert *alert, bool *skip, starling_error *err)
{
    history *self = context;
    *skip = false;
    pthread_mutex_lock(&self->lock);
    starling_status status = remember(self, alert, err);
    if (status == STARLING_OK) {
        sl_photometry known = self->known;
        self->known = alert->photometry;
        alert->photometry = known;
        sl_alert_forget_later_points(alert);
        sl_history_tell_fault(&self->store, alert, &self->listener);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* One commit covers every batch that has been read so far, so most batches need none. */
static starling_status write_batch(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                   size_t count, starling_error *err)
{
    (void)alerts;
    history *self = (history *)sink;
    pthread_mutex_lock(&self->lock);
    bool needed = false;
    for (size_t i = 0; i < count && !needed; i++)
        needed = *find_slot(self, results[i].object_id) != NULL;
    starling_status status = needed ? commit(self, err) : STARLING_OK;
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* The waiting points have no results yet, and a commit could wait for the same lock again. */
static void abandon(sl_sink *sink) { forget_waiting((history *)sink); }

static void free_history(history *self)
{
    forget_waiting(self);
    sl_history_store_close(&self->store);
    sl_photometry_free(&self->known);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static starling_status close_history(sl_sink *sink, starling_error *err)
{
    starling_status status = commit((history *)sink, err);
    free_history((history *)sink);
    return status;
}

starling_status sl_history_open(const char *path, sl_listener listener, sl_gate *gate,
                                sl_sink **sink, starling_error *err)
{
    history *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->sink = (sl_sink){.write = write_batch, .close = close_history, .abandon = abandon};
    self->listener = listener;
    pthread_mutex_init(&self->lock, NULL);
    starling_status status = sl_history_store_open(&self->store, path, err);
    if (status != STARLING_OK) {
        free_history(self);
        return status;
    }
    *gate = (sl_gate){admit, self};
    *sink = &self->sink;
    return STARLING_OK;
}
