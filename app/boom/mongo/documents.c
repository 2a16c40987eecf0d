#include "boom/mongo/documents.h"

#include "boom/mongo/asteroids.h"
#include "boom/mongo/results.h"
#include "science/orbit.h"

/* Of one collection's documents. Less than one reply of the server's, so that no more is sent. */
enum { MOST_SHELF_BYTES = 12 << 20 };

typedef struct {
    int64_t number;          /* an _id is a number or text */
    char text[SL_NAME_SIZE]; /* empty for a number */
    size_t offset, size;     /* of the document in `bytes`; the size is 0 until it arrives */
} entry;

enum { ALERTS, OBJECTS, MATCHES, DECAM_MATCHES, ORBITS, BASELINES, SHELVES };

/* The wanted documents of one collection: those that another shelf's documents name at `path`. */
typedef struct {
    const char *collection; /* NULL if none is needed */
    int source;
    const char *path;
    bson_t *projection;
    entry *entries; /* sorted and unique once loaded */
    size_t count, capacity;
    sl_buffer bytes;
    sl_mongo_budget budget;
} shelf;

struct sl_documents {
    sl_mongo *mongo;
    shelf shelves[SHELVES];
    bool needs_asteroids;
    sl_asteroids asteroids;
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

static entry *find_entry(const shelf *from, const entry *key)
{
    return from->count ? bsearch(key, from->entries, from->count, sizeof *key, by_id) : NULL;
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
    entry key;
    entry *found = read_id(sl_member_find(&whole, "_id"), &key) ? find_entry(into, &key) : NULL;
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

/* Which document of shelf `number` the source's document names. */
static bool read_link(const sl_documents *self, int number, const sl_member *source, entry *key)
{
    if (!read_id(sl_member_find(source, self->shelves[number].path), key))
        return false;
    if (number == ORBITS) {
        entry named = *key;
        sl_orbit_key(named.text, key->text);
    }
    return true;
}

static starling_status follow(sl_documents *self, int number, starling_error *err)
{
    shelf *to = &self->shelves[number];
    const shelf *from = &self->shelves[to->source];
    if (!empty_shelf(to, from->count))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < from->count; i++) {
        sl_member document = document_of(from, &from->entries[i]);
        to->count += read_link(self, number, &document, &to->entries[to->count]);
    }
    return fill_shelf(self->mongo, to, err);
}

static starling_status load_asteroids(sl_documents *self, starling_error *err)
{
    const shelf *alerts = &self->shelves[ALERTS];
    sl_asteroids_clear(&self->asteroids);
    for (size_t i = 0; i < alerts->count; i++) {
        sl_member alert = document_of(alerts, &alerts->entries[i]);
        sl_asteroids_want(&self->asteroids, &alert);
    }
    return sl_asteroids_load(&self->asteroids, self->mongo, err);
}

starling_status sl_documents_load(sl_documents *documents, const int64_t *candids, size_t count,
                                  starling_error *err)
{
    shelf *alerts = &documents->shelves[ALERTS];
    if (!empty_shelf(alerts, count))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        alerts->entries[alerts->count++] = (entry){.number = candids[i]};
    SL_TRY(fill_shelf(documents->mongo, alerts, err));
    for (int number = OBJECTS; number < SHELVES; number++)
        if (documents->shelves[number].collection)
            SL_TRY(follow(documents, number, err));
    return documents->needs_asteroids ? load_asteroids(documents, err) : STARLING_OK;
}

sl_alert_documents sl_documents_get(const sl_documents *documents, int64_t candid)
{
    sl_member each[SHELVES] = {0};
    bool left_out = false;
    for (int number = 0; number < SHELVES; number++) {
        const shelf *from = &documents->shelves[number];
        entry key = {.number = candid};
        if (!from->collection ||
            (number != ALERTS && !read_link(documents, number, &each[from->source], &key)))
            continue;
        const entry *found = find_entry(from, &key);
        left_out |= found && found->size == 0 && from->budget.spent;
        each[number] = document_of(from, found);
    }
    return (sl_alert_documents){each[ALERTS],
                                each[OBJECTS],
                                each[MATCHES],
                                each[DECAM_MATCHES],
                                each[ORBITS],
                                each[BASELINES],
                                sl_asteroids_history(&documents->asteroids, &each[ALERTS]),
                                left_out};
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

static void project_photometry(shelf *which, sl_survey_id survey, sl_load_purpose purpose)
{
    project(which, "prv_candidates.", "jd band programid magpsf sigmapsf snr_psf snr psfFlux");
    project(which, "fp_hists.", "jd band programid magpsf sigmapsf snr_psf snr diffmaglim");
    if (purpose == SL_LOAD_TO_PUBLISH)
        project(which, "prv_candidates.", "psfFluxErr ra dec");
    if (survey != SL_SURVEY_ZTF) {
        project(which, "fp_hists.", "psfFlux psfFluxErr");
        return;
    }
    project(which, "fp_hists.", "procstatus magzpsci forcediffimflux forcediffimfluxunc");
    project(which, "prv_nondetections.", "jd band programid diffmaglim");
    if (purpose == SL_LOAD_TO_PUBLISH)
        project(which, "prv_nondetections.", "psfFluxErr");
}

/* An empty projection keeps everything. */
static void project_all(shelf *shelves, sl_survey_id survey, sl_load_purpose purpose)
{
    if (purpose != SL_LOAD_TO_COMPARE)
        project(&shelves[ALERTS], "",
                "objectId ssObjectId ss_source candidate " SL_SHARED_RESULT_KEYS);
    project(&shelves[OBJECTS], "", "aliases host_galaxy.best_host");
    project(&shelves[OBJECTS], "cross_matches.LSPSC.", "distance_arcsec score mag_white");
    project_photometry(&shelves[OBJECTS], survey, purpose);
    project(&shelves[MATCHES], "", "coordinates.radec_geojson");
    project_photometry(&shelves[MATCHES], sl_other_survey(survey), purpose);
    project(&shelves[DECAM_MATCHES], "prv_candidates.",
            "jd band magap sigmagap magpsf sigmapsf snr");
    project(&shelves[DECAM_MATCHES], "fp_hists.",
            "jd band magap sigmagap magpsf sigmapsf snr diffmaglim");
}

sl_documents *sl_documents_new(sl_mongo *mongo, sl_survey_id survey, const sl_boom_rules *rules,
                               sl_load_purpose purpose)
{
    sl_documents *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    bool needs_orbits = rules->geometry || rules->outbursts || rules->interlopers;
    *self = (sl_documents){
        mongo,
        {[ALERTS] = {sl_surveys[survey]->boom.alerts},
         [OBJECTS] = {sl_surveys[survey]->boom.objects, ALERTS, "objectId"},
         [MATCHES] = {sl_surveys[sl_other_survey(survey)]->boom.objects, OBJECTS,
                      survey == SL_SURVEY_ZTF ? "aliases.LSST.0" : "aliases.ZTF.0"},
         [DECAM_MATCHES] = {rules->decam ? "DECAM_alerts_aux" : NULL, OBJECTS, "aliases.DECAM.0"},
         [ORBITS] = {needs_orbits ? "MPC_orbits" : NULL, ALERTS, "candidate.ssnamenr"},
         [BASELINES] = {rules->outbursts ? "ZTF_sso_baselines" : NULL, ALERTS,
                        "candidate.ssnamenr"}},
        rules->outbursts || rules->morphology};
    for (shelf *each = self->shelves; each < self->shelves + SHELVES; each++) {
        each->projection = bson_new();
        each->budget.most_bytes = purpose == SL_LOAD_TO_COMPARE ? SIZE_MAX : MOST_SHELF_BYTES;
    }
    project_all(self->shelves, survey, purpose);
    return self;
}

void sl_documents_free(sl_documents *documents)
{
    if (!documents)
        return;
    for (shelf *each = documents->shelves; each < documents->shelves + SHELVES; each++) {
        bson_destroy(each->projection);
        free(each->entries);
        sl_buffer_free(&each->bytes);
    }
    sl_asteroids_free(&documents->asteroids);
    free(documents);
}
