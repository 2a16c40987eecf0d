#include "compare/row_store.h"

#include <stdlib.h>
#include <string.h>

#include "results/packing.h"

typedef struct {
    int64_t candid;
    char object_id[SL_NAME_SIZE]; /* empty for an alert */
    size_t offset;                /* in `packed` */
    bool taken;
} entry;

struct sl_row_store {
    sl_row_kind kind;
    sl_result blank;
    sl_buffer packed;
    entry *entries;
    size_t count, capacity;
};

sl_row_store *sl_row_store_new(const sl_schema *schema)
{
    sl_row_store *store = calloc(1, sizeof *store);
    if (store) {
        store->kind = schema->kind;
        sl_result_blank(schema, &store->blank);
    }
    return store;
}

void sl_row_store_free(sl_row_store *store)
{
    if (!store)
        return;
    sl_buffer_free(&store->packed);
    free(store->entries);
    free(store);
}

static entry key_of(const sl_row_store *store, const sl_result *result)
{
    entry key = {.candid = result->candid, .offset = store->packed.size};
    if (store->kind == SL_ROWS_FITS)
        memcpy(key.object_id, result->object_id, SL_NAME_SIZE);
    return key;
}

bool sl_row_store_add(sl_row_store *store, const sl_result *result)
{
    if (!sl_reserve((void *)&store->entries, &store->capacity, store->count + 1, sizeof(entry)))
        return false;
    store->entries[store->count++] = key_of(store, result);
    sl_result_pack(&store->packed, &store->blank, result, 0);
    return !store->packed.failed;
}

static int by_key(const void *left, const void *right)
{
    const entry *x = left, *y = right;
    if (x->candid != y->candid)
        return x->candid < y->candid ? -1 : 1;
    return strcmp(x->object_id, y->object_id);
}

size_t sl_row_store_seal(sl_row_store *store)
{
    if (store->count == 0)
        return 0;
    entry *entries = store->entries;
    qsort(entries, store->count, sizeof(entry), by_key);
    size_t kept = 1;
    for (size_t i = 1; i < store->count; i++)
        if (by_key(&entries[kept - 1], &entries[i]) != 0)
            entries[kept++] = entries[i];
        else
            entries[kept - 1].offset = SL_MIN(entries[kept - 1].offset, entries[i].offset);
    store->count = kept;
    return kept;
}

sl_row_lookup sl_row_store_take(sl_row_store *store, const sl_result *like, sl_result *result)
{
    entry key = key_of(store, like);
    entry *found =
        store->count ? bsearch(&key, store->entries, store->count, sizeof key, by_key) : NULL;
    if (!found)
        return SL_ROW_ABSENT;
    if (found->taken)
        return SL_ROW_TAKEN_BEFORE;
    found->taken = true;
    sl_result_unpack(store->packed.data + found->offset, &store->blank, result, NULL, 0);
    return SL_ROW_FOUND;
}
