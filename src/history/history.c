/* New points wait in memory and are merged into the file in short transactions, so that the write
 * lock is free most of the time for the other runs that share the file. */
#include "history/history.h"

#include "base/random.h"
#include "history/store.h"
#include "record/photometry.h"

#include <inttypes.h>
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
    sl_history_record news; /* the packets' points, merged */
} waiting_object;

typedef struct {
    sl_sink sink;
    pthread_mutex_t lock; /* the gate runs on the readers' threads, and the sink on its own */
    sl_history_store store;
    sl_listener listener;
    bool writable, remedy_told;
    sl_history_record known, other;
    unsigned waiting_surveys; /* a bit for each sl_survey_id */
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
        sl_photometry_free(&self->waiting[i].news.photometry);
    memset((void *)self->slots, 0, sizeof self->slots);
    self->waiting_count = self->waiting_points = self->waiting_surveys = 0;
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

/* All that is known of an object, whether it is stored or waits. */
static starling_status recall(history *self, const char *object_id, sl_history_record *record,
                              starling_error *err)
{
    SL_TRY(sl_history_store_read(&self->store, object_id, record, err));
    const waiting_object *waiting = *find_slot(self, object_id);
    if (waiting && !record->fault)
        SL_TRY(sl_history_extend(record, &waiting->news, NULL, err));
    if (record->photometry.count > SL_MAX_HISTORY_POINTS) { /* as its row will be, once committed */
        record->fault = SL_HISTORY_TOO_LONG;
        sl_photometry_free(&record->photometry);
    }
    return STARLING_OK;
}

static sl_place place_of(const sl_alert *alert)
{
    const sl_candidate *candidate = &alert->candidate;
    if (alert->photometry.count == 0 || !sl_candidate_has(candidate, SL_CANDIDATE_ra) ||
        !sl_candidate_has(candidate, SL_CANDIDATE_dec))
        return (sl_place){0};
    return sl_place_at(alert->photometry.points[0].survey, candidate->values[SL_CANDIDATE_ra],
                       candidate->values[SL_CANDIDATE_dec]);
}

/* Leaves the alert's object in `known`, with the packet's points. */
static starling_status remember(history *self, const sl_alert *alert, starling_error *err)
{
    if (self->waiting_count == MAX_WAITING_OBJECTS || self->waiting_points > MAX_WAITING_POINTS)
        SL_TRY(commit(self, err));
    SL_TRY(recall(self, alert->object_id, &self->known, err));
    sl_history_record packet = {alert->photometry, place_of(alert)};
    bool learnt;
    SL_TRY(sl_history_extend(&self->known, &packet, &learnt, err));
    if (self->known.fault || !learnt || !self->writable)
        return STARLING_OK;

    waiting_object **slot = find_slot(self, alert->object_id);
    if (!*slot) {
        *slot = &self->waiting[self->waiting_count++];
        **slot = (waiting_object){0};
        memcpy((*slot)->object_id, alert->object_id, SL_NAME_SIZE);
    }
    packet.place = self->known.place;
    self->waiting_surveys |= 1u << packet.place.survey;
    self->waiting_points += packet.photometry.count;
    return sl_history_extend(&(*slot)->news, &packet, NULL, err);
}

/* Adds another survey's points to `known`, if it had seen the object by the alert's time. */
static starling_status join_counterpart(history *self, sl_alert *alert, starling_error *err)
{
    const sl_place *here = &self->known.place;
    if (!here->known || self->known.fault)
        return STARLING_OK;
    sl_counterpart nearest = {0};
    SL_TRY(sl_places_search(&self->store.places, here, &nearest, err));
    if (self->waiting_surveys & ~(1u << here->survey))
        for (size_t i = 0; i < self->waiting_count; i++)
            sl_counterpart_consider(&nearest, here, &self->waiting[i].news.place,
                                    self->waiting[i].object_id);
    if (!nearest.object_id[0])
        return STARLING_OK;

    SL_TRY(recall(self, nearest.object_id, &self->other, err));
    const sl_photometry *theirs = &self->other.photometry;
    if (theirs->count == 0 || theirs->points[0].jd > alert->candidate.values[SL_CANDIDATE_jd])
        return STARLING_OK;
    memcpy(alert->counterpart_id, nearest.object_id, SL_NAME_SIZE);
    return sl_history_extend(&self->known, &self->other, NULL, err);
}

static void tell_faults(history *self, const sl_alert *alert)
{
    const char *path = self->store.database.path;
    if (alert->history_fault)
        sl_tell(&self->listener, "%s: %s: %s, so candid %" PRId64 " has only its packet's", path,
                alert->object_id, alert->history_fault, alert->candid);
    if (self->store.met_damaged_page && !self->remedy_told)
        sl_tell(&self->listener, "%s is damaged: " SL_HISTORY_REMEDY, path);
    self->remedy_told = self->store.met_damaged_page;
}

static starling_status admit(void *context, sl_alert *alert, bool *skip, starling_error *err)
{
    history *self = context;
    *skip = false;
    pthread_mutex_lock(&self->lock);
    starling_status status = remember(self, alert, err);
    if (status == STARLING_OK)
        status = join_counterpart(self, alert, err);
    if (status == STARLING_OK) {
        sl_photometry known = self->known.photometry;
        self->known.photometry = alert->photometry;
        alert->photometry = known;
        alert->history_fault = self->known.fault;
        sl_alert_forget_later_points(alert);
        tell_faults(self, alert);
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
    sl_photometry_free(&self->known.photometry);
    sl_photometry_free(&self->other.photometry);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static starling_status close_history(sl_sink *sink, starling_error *err)
{
    starling_status status = commit((history *)sink, err);
    free_history((history *)sink);
    return status;
}

static starling_status open_history(const char *path, bool writable, sl_listener listener,
                                    sl_gate *gate, sl_sink **sink, starling_error *err)
{
    history *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->sink = (sl_sink){.write = write_batch, .close = close_history, .abandon = abandon};
    self->listener = listener;
    self->writable = writable;
    pthread_mutex_init(&self->lock, NULL);
    starling_status status = sl_history_store_open(&self->store, path, writable, err);
    if (status != STARLING_OK) {
        free_history(self);
        return status;
    }
    *gate = (sl_gate){admit, self};
    *sink = &self->sink;
    return STARLING_OK;
}

starling_status sl_history_open(const char *path, sl_listener listener, sl_gate *gate,
                                sl_sink **sink, starling_error *err)
{
    return open_history(path, true, listener, gate, sink, err);
}

starling_status sl_history_open_to_read(const char *path, sl_listener listener, sl_gate *gate,
                                        sl_sink **sink, starling_error *err)
{
    return open_history(path, false, listener, gate, sink, err);
}
