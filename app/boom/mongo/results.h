/* Results in an alert's document, under BOOM's names and BSON types. */
#pragma once

#include "base/buffer.h"
#include "boom/mongo/members.h"
#include "engine/schema.h"
#include "record/fields.h"

/* The keys of an alert that BOOM may have written into too. */
#define SL_SHARED_RESULT_KEYS "classifications properties villar_fit"

/* Appends them as a BSON document, unless the alert has none. False if memory runs out. */
bool sl_earlier_results_copy(const sl_member *alert, sl_buffer *earlier);

/* For one thread at a time. Its schema is borrowed. */
typedef struct {
    const sl_schema *schema;
    const sl_field *shared[3], *own[2]; /* groups; NULL for one that the schema lacks */
    sl_boom_version boom;
    int64_t enrichment_set; /* 0: any that an alert has is taken away, as it would be stale */
    bson_t *values;
    sl_buffer text;
} sl_result_writer;

sl_result_writer sl_result_writer_new(const sl_schema *schema, sl_boom_version boom,
                                      int64_t enrichment_set);
void sl_result_writer_free(sl_result_writer *writer);

/* The standard ones. BOOM's filters cannot decode `classifications` with only some. */
bool sl_result_has_all_scores(const sl_result *result);

/* Appends an update's operators. They set `classifications` if it has all scores, `properties`,
 * `villar_fit`, `starling` and `updated_at`, and keep whatever else the `earlier` results hold.
 * False if memory runs out. */
bool sl_result_write(sl_result_writer *writer, const sl_alert *alert, const sl_result *result,
                     sl_bytes earlier, double updated_jd, bson_t *update);

/* What a stored alert holds. */
typedef struct {
    /* A member that the schema has; `is_document` if it is a group that is not null. */
    void (*known)(void *context, const sl_field *field, bool is_document);
    /* The dotted path of a member that neither starling nor BOOM's ingest writes. */
    void (*unknown)(void *context, const char *path);
    void *context;
} sl_stored_observer;

/* Replaces `result` with the scores, properties and fit of a stored alert. `observer` may be NULL.
 */
void sl_result_read(const sl_schema *schema, const sl_member *alert, sl_result *result,
                    const sl_stored_observer *observer);

/* The fields as a survey's documents have them under the engine's rules. `with_own` adds those
 * that go under the key `starling`. */
starling_status sl_stored_schema(const sl_engine_info *engine, sl_survey_id survey, bool with_own,
                                 sl_schema **schema, starling_error *err);
