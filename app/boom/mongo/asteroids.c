#include "boom/mongo/asteroids.h"

#include "base/buffer.h"

/* clang-format off */
#define CANDIDATE_MEMBERS(X)                                                                       \
    X(jd) X(fid) X(ra) X(dec) X(magpsf) X(sigmapsf) X(distnr) X(classtar) X(seeratio) X(ssdistnr)  \
    X(ssmagnr) X(ssnamenr) X(ndethist) X(exptime)
/* clang-format on */
#define ENUMERATE(name) AT_##name,
#define QUOTE(name) #name,
#define PATH(name) "candidate." #name,
enum { CANDIDATE_MEMBERS(ENUMERATE) MEMBER_COUNT };

sl_asteroid_alert sl_asteroid_alert_read(const sl_member *alert)
{
    sl_member candidate = sl_member_find(alert, "candidate"), at[MEMBER_COUNT];
    sl_members_pick(&candidate, (const char *const[]){CANDIDATE_MEMBERS(QUOTE)}, MEMBER_COUNT, at);
    sl_member sso = sl_member_find(alert, "properties.sso"), seen[3];
    sl_members_pick(&sso, (const char *const[]){"helio_dist", "topo_dist", "phase_angle"}, 3, seen);
    return (sl_asteroid_alert){
        .jd = at[AT_jd].number,
        .ra = at[AT_ra].number,
        .dec = at[AT_dec].number,
        .mag = at[AT_magpsf].number,
        .mag_err = at[AT_sigmapsf].number,
        .fid = at[AT_fid].integer,
        .ssdistnr = at[AT_ssdistnr].number,
        .seeratio = at[AT_seeratio].number,
        .classtar = at[AT_classtar].number,
        .exptime = at[AT_exptime].number,
        .interloper =
            sl_is_interloper(at[AT_ssdistnr].number, at[AT_ssmagnr].number, at[AT_magpsf].number,
                             at[AT_ndethist].number, at[AT_distnr].number),
        .geometry = {isfinite(seen[0].number + seen[1].number + seen[2].number),
                     (float)seen[0].number, (float)seen[1].number, (float)seen[2].number}};
}

/* False unless the alert names an asteroid. */
static bool read_place(const sl_member *alert, sl_named_asteroid_alert *place)
{
    sl_member name = sl_member_find(alert, "candidate.ssnamenr");
    place->alert.jd = sl_member_find(alert, "candidate.jd").number;
    if (!sl_member_text(&name) || !name.bytes.size || name.bytes.size >= sizeof place->name)
        return false;
    memcpy(place->name, name.bytes.data, name.bytes.size + 1);
    return isfinite(place->alert.jd);
}

void sl_asteroids_clear(sl_asteroids *asteroids)
{
    bson_destroy(asteroids->wanted);
    asteroids->wanted = NULL;
    asteroids->count = 0;
}

void sl_asteroids_free(sl_asteroids *asteroids)
{
    sl_asteroids_clear(asteroids);
    free(asteroids->named);
    free(asteroids->alerts);
}

/* Each has a window of its own, since a backfill's alerts may be years apart. */
void sl_asteroids_want(sl_asteroids *asteroids, const sl_member *alert)
{
    sl_named_asteroid_alert own;
    if (!read_place(alert, &own))
        return;
    if (!asteroids->wanted) {
        asteroids->wanted = bson_new();
        asteroids->wanted_count = 0;
    }
    char key[16];
    snprintf(key, sizeof key, "%u", asteroids->wanted_count++);
    BCON_APPEND(asteroids->wanted, key, "{", "candidate.ssnamenr", BCON_UTF8(own.name),
                "candidate.jd", "{", "$gte", BCON_DOUBLE(own.alert.jd - SL_ACTIVITY_DAYS), "$lt",
                BCON_DOUBLE(own.alert.jd), "}", "}");
}

static bool keep(void *context, const bson_t *document)
{
    sl_asteroids *self = context;
    if (!sl_reserve((void *)&self->named, &self->named_capacity, self->count + 1,
                    sizeof *self->named))
        return false;
    sl_member alert = sl_member_of_document(document);
    sl_named_asteroid_alert *next = &self->named[self->count];
    next->alert = sl_asteroid_alert_read(&alert);
    self->count += read_place(&alert, next) && next->alert.ssdistnr >= 0 &&
                   next->alert.ssdistnr < SL_ACTIVITY_ARCSEC;
    return true;
}

static int by_name_and_time(const void *left, const void *right)
{
    const sl_named_asteroid_alert *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->alert.jd > b->alert.jd) - (a->alert.jd < b->alert.jd);
}

starling_status sl_asteroids_load(sl_asteroids *asteroids, sl_mongo *mongo, starling_error *err)
{
    static const char *const paths[] = {CANDIDATE_MEMBERS(PATH) "properties.sso"};
    if (!asteroids->wanted)
        return STARLING_OK;
    bson_t *options = bson_new(), projection;
    BSON_APPEND_DOCUMENT_BEGIN(options, "projection", &projection);
    for (size_t i = 0; i < SL_COUNT(paths); i++)
        BSON_APPEND_INT32(&projection, paths[i], 1);
    bson_append_document_end(options, &projection);
    bson_t *filter = BCON_NEW("$or", BCON_ARRAY(asteroids->wanted));
    SL_TRY(sl_mongo_find_once(
        mongo, (sl_mongo_query){sl_mongo_collection(mongo), filter, options, keep, asteroids},
        err));
    if (asteroids->count == 0)
        return STARLING_OK;
    qsort(asteroids->named, asteroids->count, sizeof *asteroids->named, by_name_and_time);
    if (!sl_reserve((void *)&asteroids->alerts, &asteroids->capacity, asteroids->count,
                    sizeof *asteroids->alerts))
        return sl_out_of_memory(err);
    for (size_t i = 0; i < asteroids->count; i++)
        asteroids->alerts[i] = asteroids->named[i].alert;
    return STARLING_OK;
}

static size_t count_before(const sl_asteroids *self, const sl_named_asteroid_alert *place)
{
    size_t before = 0;
    for (size_t end = self->count; before < end;) {
        size_t middle = (before + end) / 2;
        if (by_name_and_time(&self->named[middle], place) < 0)
            before = middle + 1;
        else
            end = middle;
    }
    return before;
}

sl_asteroid_history sl_asteroids_history(const sl_asteroids *asteroids, const sl_member *alert)
{
    sl_named_asteroid_alert own;
    if (asteroids->count == 0 || !read_place(alert, &own))
        return (sl_asteroid_history){0};
    size_t end = count_before(asteroids, &own);
    own.alert.jd -= SL_ACTIVITY_DAYS;
    size_t first = count_before(asteroids, &own);
    return (sl_asteroid_history){asteroids->alerts + first, end - first};
}
