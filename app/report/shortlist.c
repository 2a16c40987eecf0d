#include "report/shortlist.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_RESERVE = 250,
    /* The table of objects is at most half full. At its largest it forgets the unlisted ones. */
    FIRST_SLOTS = 1 << 12,
    MOST_SLOTS = 1 << 21
};

/* What is remembered of any object, so that an old alert cannot stand in for a newer one. */
typedef struct {
    uint64_t object; /* 0 in an empty slot */
    double newest_jd;
    sl_listed *listed; /* or NULL */
} sighting;

struct sl_shortlist {
    const sl_schema *schema;
    size_t top, count, capacity;
    sl_listed **heap; /* the worst is first */
    sl_listed **ranked;
    sighting *slots;
    size_t slot_count, object_count;
};

sl_shortlist *sl_shortlist_new(const sl_schema *schema, size_t top)
{
    sl_shortlist *list = calloc(1, sizeof *list);
    if (!list)
        return NULL;
    list->schema = schema;
    list->top = top;
    list->capacity = top + SL_MAX(top / 2, LEAST_RESERVE);
    list->heap = (sl_listed **)calloc(2 * list->capacity, sizeof *list->heap);
    list->slots = calloc(list->slot_count = FIRST_SLOTS, sizeof *list->slots);
    if (!list->heap || !list->slots) {
        sl_shortlist_free(list);
        return NULL;
    }
    list->ranked = list->heap + list->capacity;
    return list;
}

static void free_listed(sl_listed *listed)
{
    sl_alert_free(&listed->alert);
    sl_buffer_free(&listed->pictures);
    sl_buffer_free(&listed->values);
    free(listed->added);
    free(listed);
}

void sl_shortlist_free(sl_shortlist *list)
{
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++)
        free_listed(list->heap[i]);
    free((void *)list->heap);
    free(list->slots);
    free(list);
}

/* An alert with no object is one of its own. */
static uint64_t object_of(const sl_result *result)
{
    size_t length = strlen(result->object_id);
    uint64_t hash = length ? length : sl_mix64((uint64_t)result->candid);
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, result->object_id + at, SL_MIN(sizeof word, length - at));
        hash = sl_mix64(hash + word);
    }
    return hash ? hash : 1;
}

/* The object's slot, or the empty one where it belongs. */
static sighting *find(const sl_shortlist *list, uint64_t object)
{
    size_t last = list->slot_count - 1, at = object & last;
    while (list->slots[at].object && list->slots[at].object != object)
        at = (at + 1) & last;
    return &list->slots[at];
}

static bool make_room(sl_shortlist *list)
{
    size_t old_count = list->slot_count, count = SL_MIN(2 * old_count, MOST_SLOTS);
    sighting *old = list->slots, *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    list->slots = slots;
    list->slot_count = count;
    list->object_count = 0;
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].object && (old[i].listed || count > old_count)) {
            *find(list, old[i].object) = old[i];
            list->object_count++;
        }
    }
    free(old);
    return true;
}

static void put(sl_shortlist *list, sl_listed *listed, size_t place)
{
    list->heap[place] = listed;
    listed->place = place;
}

/* Moves an object whose rank has changed to its place. */
static void settle(sl_shortlist *list, sl_listed *listed)
{
    sl_listed **heap = list->heap;
    size_t at = listed->place;
    for (; at > 0 && sl_rank_precedes(&heap[(at - 1) / 2]->rank, &listed->rank); at = (at - 1) / 2)
        put(list, heap[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < list->count; at = child) {
        if (child + 1 < list->count && sl_rank_precedes(&heap[child]->rank, &heap[child + 1]->rank))
            child++;
        if (!sl_rank_precedes(&listed->rank, &heap[child]->rank))
            break;
        put(list, heap[child], at);
    }
    put(list, listed, at);
}

bool sl_listed_take_alert(sl_listed *listed, const sl_alert *alert)
{
    sl_photometry *points = &listed->alert.photometry;
    if (!sl_reserve((void *)&points->points, &points->capacity, alert->photometry.count + 1,
                    sizeof *points->points))
        return false;
    if ((points->count = alert->photometry.count))
        memcpy(points->points, alert->photometry.points, points->count * sizeof *points->points);
    listed->alert.survey = alert->survey;
    listed->alert.candidate = alert->candidate;
    for (int i = 0; i < SL_STAMP_COUNT; i++) {
        sl_buffer *stamp = &listed->alert.stamps[i];
        sl_buffer_clear(stamp);
        sl_buffer_append(stamp, alert->stamps[i].data, alert->stamps[i].size);
        if (stamp->failed)
            return false;
    }
    return listed->undrawn = true;
}

/* A new entry, or else the worst one. NULL if memory runs out. */
static sl_listed *vacancy(sl_shortlist *list)
{
    if (list->count == list->capacity) {
        find(list, list->heap[0]->object)->listed = NULL;
        return list->heap[0];
    }
    sl_listed *listed = calloc(1, sizeof *listed);
    if (listed)
        put(list, listed, list->count++);
    return listed;
}

bool sl_shortlist_offer(sl_shortlist *list, const sl_rank *rank, const sl_result *result,
                        const sl_alert *alert)
{
    if (2 * list->object_count >= list->slot_count && !make_room(list))
        return false;
    uint64_t object = object_of(result);
    sighting *seen = find(list, object);
    if (!seen->object) {
        *seen = (sighting){object, -INFINITY};
        list->object_count++;
    }
    double jd = isfinite(result->jd) ? result->jd : -INFINITY;
    sl_listed *listed = seen->listed;
    if (jd < seen->newest_jd ||
        (listed && jd == seen->newest_jd && !sl_rank_precedes(rank, &listed->rank)))
        return true;
    seen->newest_jd = jd;
    if (!listed && list->count == list->capacity && !sl_rank_precedes(rank, &list->heap[0]->rank))
        return true;
    if (!listed && !(listed = seen->listed = vacancy(list)))
        return false;
    listed->rank = *rank;
    listed->object = object;
    listed->result = *result;
    free(listed->added);
    listed->result.added = listed->added = sl_added_copy(list->schema, result);
    listed->undrawn = false;
    sl_buffer_clear(&listed->pictures);
    sl_buffer_clear(&listed->values);
    settle(list, listed);
    if (result->added && list->schema->added_count && !listed->added)
        return false;
    return !alert || sl_listed_take_alert(listed, alert);
}

void sl_shortlist_drop_before(sl_shortlist *list, double jd)
{
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        sl_listed *listed = list->heap[i];
        if (listed->result.jd < jd) {
            find(list, listed->object)->listed = NULL;
            free_listed(listed);
        } else {
            put(list, listed, list->count++);
            settle(list, listed);
        }
    }
}

static int best_first(const void *left, const void *right)
{
    const sl_rank *a = &(*(sl_listed *const *)left)->rank, *b = &(*(sl_listed *const *)right)->rank;
    return sl_rank_precedes(b, a) - sl_rank_precedes(a, b);
}

sl_ranking sl_shortlist_ranking(sl_shortlist *list)
{
    memcpy((void *)list->ranked, (const void *)list->heap, list->count * sizeof *list->heap);
    qsort((void *)list->ranked, list->count, sizeof *list->ranked, best_first);
    return (sl_ranking){list->ranked, SL_MIN(list->count, list->top)};
}
