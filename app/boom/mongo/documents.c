#include "boom/mongo/documents.h"

#include "record/alert.h"

/* Of one collection's documents. Less than one reply of the server's, so that no more is sent. */
enum { MOST_SHELF_BYTES = 12 << 20 };

typedef struct {
    int64_t number;          /* an _id is a number or text */
    char text[SL_NAME_SIZE]; /* empty for a number */
    size_t offset, size;     /* of the document in `bytes`; the size is 0 until it arrives */
} entry;

/* The wanted documents of one collection. */
typedef struct {
    const char *collection;
    bson_t *projection;
    entry *entries; /* sorted and unique once loaded */
    size_t count, capacity;
    sl_buffer bytes;
    sl_mongo_budget budget;
} shelf;

struct sl_documents {
    sl_mongo *mongo;
    shelf alerts, objects, lsst_objects;
};

static int by_id(const void *a, const void *b)
{
    const entry *first = a;
    const entry *second = b;
    if (first->number != second->number)
        return first->number < second->number ? -1 : 1;
    return strcmp(first->text, second->text);
}

static bool read_id(sl_member id, entry *key)
{
    const char *text = sl_member_text(&id);
    *key = (entry){.number = id.integer};
    if (text && id.bytes.size > 0 && id.bytes.size < sizeof key->text) {
        memcpy(key->text, text, id.bytes.size);
        return true;
    }
    return id.kind == SL_MEMBER_NUMBER;
}

static entry *find_entry(const shelf *from, sl_member id)
{
    entry key;
    if (from->count == 0 || !read_id(id, &key))
        return NULL;
    return bsearch(&key, from->entries, from->count, sizeof key, by_id);
}

static sl_member document_of(const shelf *from, const entry *found)
{
    if (!found || found->size == 0)
        return (sl_member){.kind = SL_MEMBER_ABSENT};
    return (sl_member){.kind = SL_MEMBER_DOCUMENT,
                       .bytes = {from->bytes.data + found->offset, found->size}};
}

static bool keep(void *context, const bson_t *document)
{
    shelf *into = context;
    sl_member whole = sl_member_of_document(document);
    entry *found = find_entry(into, sl_member_find(&whole, "_id"));
    if (found) {
        found->offset = into->bytes.size;
        found->size = whole.bytes.size;
        sl_buffer_append(&into->bytes, whole.bytes.data, whole.bytes.size);
    }
    return !into->bytes.failed;
}

static bool empty_shelf(shelf *which, size_t room)
{
    which->count = 0;
    sl_buffer_clear(&which->bytes);
    return sl_reserve((void *)&which->entries, &which->capacity, room + 1, sizeof(entry));
}

static starling_status fill_shelf(sl_mongo *mongo, shelf *which, starling_error *err)
{
    qsort(which->entries, which->count, sizeof(entry), by_id);
    sl_id_filter ids;
    sl_id_filter_begin(&ids);
    size_t unique = 0;
    for (size_t i = 0; i < which->count; i++) {
        const entry *wanted = &which->entries[i];
        if (unique > 0 && by_id(wanted, &which->entries[unique - 1]) == 0)
            continue;
        if (wanted->text[0])
            sl_id_filter_text(&ids, wanted->text);
        else
            sl_id_filter_number(&ids, wanted->number);
        which->entries[unique++] = *wanted;
    }
    which->count = unique;
    sl_mongo_query query = {
        .collection = which->collection, .each = keep, .context = which, .budget = &which->budget};
    return sl_mongo_find_ids(mongo, &ids, which->projection, query, err);
}

#define OBJECT_ID "objectId"
#define LSST_ID "aliases.LSST.0"

/* Loads the documents that those of `from` name at `path`. */
static starling_status follow(sl_mongo *mongo, const shelf *from, const char *path, shelf *to,
                              starling_error *err)
{
    if (!empty_shelf(to, from->count))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < from->count; i++) {
        sl_member document = document_of(from, &from->entries[i]);
        to->count += read_id(sl_member_find(&document, path), &to->entries[to->count]);
    }
    return fill_shelf(mongo, to, err);
}

starling_status sl_documents_load(sl_documents *documents, const int64_t *candids, size_t count,
                                  starling_error *err)
{
    shelf *alerts = &documents->alerts;
    if (!empty_shelf(alerts, count))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        alerts->entries[alerts->count++] = (entry){.number = candids[i]};
    SL_TRY(fill_shelf(documents->mongo, alerts, err));
    SL_TRY(follow(documents->mongo, alerts, OBJECT_ID, &documents->objects, err));
    return follow(documents->mongo, &documents->objects, LSST_ID, &documents->lsst_objects, err);
}

static sl_member look_up(const shelf *from, sl_member id, bool *left_out)
{
    const entry *found = find_entry(from, id);
    *left_out |= found && found->size == 0 && from->budget.spent;
    return document_of(from, found);
}

sl_alert_documents sl_documents_get(const sl_documents *documents, int64_t candid)
{
    sl_alert_documents found = {0};
    found.alert =
        look_up(&documents->alerts, (sl_member){.kind = SL_MEMBER_NUMBER, .integer = candid},
                &found.left_out);
    found.object =
        look_up(&documents->objects, sl_member_find(&found.alert, OBJECT_ID), &found.left_out);
    found.lsst_object =
        look_up(&documents->lsst_objects, sl_member_find(&found.object, LSST_ID), &found.left_out);
    return found;
}

/* Adds `prefix` and each of the space-separated `names`. */
static void project(shelf *which, const char *prefix, const char *names)
{
    while (*names) {
        int length = (int)strcspn(names, " ");
        char path[64];
        snprintf(path, sizeof path, "%s%.*s", prefix, length, names);
        BSON_APPEND_INT32(which->projection, path, 1);
        names += length + (names[length] == ' ');
    }
}

static void project_photometry(shelf *which, sl_load_purpose purpose)
{
    project(which, "prv_candidates.", "jd band programid magpsf sigmapsf snr_psf snr psfFlux");
    project(which, "fp_hists.", "jd band programid magpsf sigmapsf snr_psf snr");
    if (purpose == SL_LOAD_TO_PUBLISH)
        project(which, "prv_candidates.", "psfFluxErr ra dec");
}

sl_documents *sl_documents_new(sl_mongo *mongo, sl_load_purpose purpose)
{
    sl_documents *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->mongo = mongo;
    self->alerts = (shelf){SL_ALERTS_COLLECTION, bson_new()};
    self->objects = (shelf){SL_OBJECTS_COLLECTION, bson_new()};
    self->lsst_objects = (shelf){SL_LSST_COLLECTION, bson_new()};

    size_t most_bytes = purpose == SL_LOAD_TO_COMPARE ? SIZE_MAX : MOST_SHELF_BYTES;
    self->alerts.budget = self->objects.budget = self->lsst_objects.budget =
        (sl_mongo_budget){most_bytes};
    if (purpose != SL_LOAD_TO_COMPARE) /* an empty projection keeps everything */
        project(&self->alerts, "", OBJECT_ID " candidate");
    project(&self->objects, "", "aliases.LSST");
    project_photometry(&self->objects, purpose);
    project(&self->objects, "fp_hists.", "procstatus magzpsci forcediffimflux forcediffimfluxunc");
    project(&self->objects, "prv_nondetections.", "jd band programid diffmaglim");
    if (purpose == SL_LOAD_TO_PUBLISH)
        project(&self->objects, "prv_nondetections.", "psfFluxErr");
    project(&self->lsst_objects, "", "coordinates.radec_geojson");
    project_photometry(&self->lsst_objects, purpose);
    project(&self->lsst_objects, "fp_hists.", "psfFlux psfFluxErr");
    return self;
}

void sl_documents_free(sl_documents *documents)
{
    if (!documents)
        return;
    shelf *shelves[] = {&documents->alerts, &documents->objects, &documents->lsst_objects};
    for (size_t i = 0; i < SL_COUNT(shelves); i++) {
        bson_destroy(shelves[i]->projection);
        free(shelves[i]->entries);
        sl_buffer_free(&shelves[i]->bytes);
    }
    free(documents);
}
