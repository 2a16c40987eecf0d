#include "boom/shadow/census.h"

#include "boom/mongo/results.h"

enum { SEEN_KEY = 1, SEEN_DOCUMENT = 2 };

static void note_known(void *context, const sl_field *field, bool is_document)
{
    sl_census *census = context;
    census->seen[field - census->schema->fields] |= SEEN_KEY | (is_document ? SEEN_DOCUMENT : 0);
}

static void note_unknown(void *context, const char *path)
{
    sl_census *census = context;
    sl_foreign_field fresh = {.alerts = 1};
    snprintf(fresh.path, sizeof fresh.path, "%s", path);
    for (size_t i = 0; i < census->foreign_count; i++) {
        if (strcmp(census->foreign[i].path, fresh.path) == 0) {
            census->foreign[i].alerts++;
            return;
        }
    }
    if (census->foreign_count < SL_MAX_FOREIGN_FIELDS)
        census->foreign[census->foreign_count++] = fresh;
    else
        census->more_foreign = true;
}

static bool count_alert(void *context, const bson_t *document)
{
    sl_census *census = context;
    if (!sl_reserve((void *)&census->candids, &census->capacity, census->count + 1,
                    sizeof *census->candids))
        return false;
    sl_member alert = sl_member_of_document(document);
    census->candids[census->count++] = sl_member_find(&alert, "_id").integer;
    census->by_starling += bson_has_field(document, "starling");
    sl_result unused;
    sl_result_read(census->schema, &alert, &unused,
                   &(sl_stored_observer){note_known, note_unknown, census});
    return true;
}

starling_status sl_census_take(sl_census *census, const sl_schema *schema, sl_mongo *database,
                               int limit, starling_error *err)
{
    *census = (sl_census){
        .schema = schema,
        .seen = calloc((size_t)schema->count, 1),
        .foreign = calloc(SL_MAX_FOREIGN_FIELDS, sizeof *census->foreign),
    };
    if (!census->seen || !census->foreign)
        return sl_out_of_memory(err);
    bson_t *filter = BCON_NEW("_id", "{", "$type", "number", "}", "properties", "{", "$exists",
                              BCON_BOOL(true), "}");
    bson_t *options = BCON_NEW("sort", "{", "_id", BCON_INT32(-1), "}", "limit", BCON_INT64(limit),
                               "projection", "{", "candidate", BCON_INT32(0), "}");
    starling_status status = sl_mongo_find_once(
        database,
        (sl_mongo_query){sl_mongo_collection(database), filter, options, count_alert, census}, err);
    for (size_t i = 0; i < census->count / 2; i++) {
        int64_t newer = census->candids[i];
        census->candids[i] = census->candids[census->count - 1 - i];
        census->candids[census->count - 1 - i] = newer;
    }
    return status;
}

void sl_census_free(sl_census *census)
{
    free(census->candids);
    free(census->seen);
    free(census->foreign);
}

/* The innermost group that holds a field; -1 at the top. */
static int parent_of(const sl_schema *schema, int field)
{
    int parent = field - 1;
    while (parent >= 0 && parent + schema->fields[parent].members < field)
        parent--;
    return parent;
}

/* A group that was only ever null says nothing about its members, so they count as stored. */
int sl_census_stored_fields(const sl_census *census, sl_field *fields, sl_buffer *absent)
{
    const sl_schema *schema = census->schema;
    int count = 0;
    fields[count++] = schema->fields[0];
    for (int i = 1; i < schema->count; i++) {
        const sl_field *field = &schema->fields[i];
        int parent = parent_of(schema, i);
        if (parent < 0 && field->type != SL_FIELD_GROUP)
            continue; /* the alert's own time, position and so on */
        if (!census->seen[i] && (parent < 0 || census->seen[parent] & SEEN_DOCUMENT)) {
            sl_buffer_printf(absent, "  %s\n", field->path);
            i += field->members;
        } else if (field->type != SL_FIELD_GROUP) {
            fields[count++] = *field;
        }
    }
    return count;
}
