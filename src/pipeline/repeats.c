#include "pipeline/repeats.h"

#include "base/random.h"

#include <pthread.h>
#include <stdlib.h>

/* Open addressing, at most half full. A free cell holds 0, so candid 0 has its own flag. */
typedef struct {
    int64_t *cells;
    size_t cell_count, count; /* cell_count is 0 or a power of two */
    bool has_zero;
} candid_set;

struct sl_repeats {
    pthread_mutex_t lock;
    candid_set excluded, older, newer;
};

static int64_t *cell_for(const candid_set *set, int64_t candid)
{
    size_t mask = set->cell_count - 1, at = sl_mix64((uint64_t)candid) & mask;
    while (set->cells[at] && set->cells[at] != candid)
        at = (at + 1) & mask;
    return &set->cells[at];
}

static bool contains(const candid_set *set, int64_t candid)
{
    return candid ? set->count && *cell_for(set, candid) : set->has_zero;
}

static bool insert(candid_set *set, int64_t candid)
{
    if (!candid)
        return set->has_zero = true;
    if (2 * set->count >= set->cell_count) {
        candid_set grown = *set;
        grown.cell_count = SL_MAX(1024, 2 * set->cell_count);
        if (!(grown.cells = calloc(grown.cell_count, sizeof *grown.cells)))
            return false;
        for (size_t i = 0; i < set->cell_count; i++)
            if (set->cells[i])
                *cell_for(&grown, set->cells[i]) = set->cells[i];
        free(set->cells);
        *set = grown;
    }
    int64_t *cell = cell_for(set, candid);
    set->count += !*cell;
    *cell = candid;
    return true;
}

static starling_status admit(void *context, sl_alert *alert, bool *skip, starling_error *err)
{
    sl_repeats *repeats = context;
    int64_t candid = alert->candid;
    pthread_mutex_lock(&repeats->lock);
    if (repeats->newer.count == SL_REPEAT_WINDOW) {
        free(repeats->older.cells);
        repeats->older = repeats->newer;
        repeats->newer = (candid_set){0};
    }
    *skip = contains(&repeats->newer, candid) || contains(&repeats->older, candid) ||
            contains(&repeats->excluded, candid);
    bool remembered = *skip || insert(&repeats->newer, candid);
    pthread_mutex_unlock(&repeats->lock);
    return remembered ? STARLING_OK : sl_out_of_memory(err);
}

sl_repeats *sl_repeats_new(void)
{
    sl_repeats *repeats = calloc(1, sizeof *repeats);
    if (repeats)
        pthread_mutex_init(&repeats->lock, NULL);
    return repeats;
}

void sl_repeats_free(sl_repeats *repeats)
{
    if (!repeats)
        return;
    pthread_mutex_destroy(&repeats->lock);
    free(repeats->excluded.cells);
    free(repeats->older.cells);
    free(repeats->newer.cells);
    free(repeats);
}

sl_gate sl_repeats_gate(sl_repeats *repeats) { return (sl_gate){admit, repeats}; }

bool sl_repeats_exclude(sl_repeats *repeats, int64_t candid)
{
    return insert(&repeats->excluded, candid);
}
