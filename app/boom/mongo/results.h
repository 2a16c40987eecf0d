/* Results in an alert's document, under BOOM's names and BSON types. */
#pragma once

#include "base/buffer.h"
#include "boom/mongo/members.h"
#include "engine/schema.h"
#include "record/fields.h"

/* For one thread at a time. Its schema is borrowed. */
typedef struct {
    const sl_schema *schema;
    const sl_field *classifications, *properties, *villar_fit; /* villar_fit: NULL if not fitting */
    sl_buffer text;
} sl_result_writer;

sl_result_writer sl_result_writer_new(const sl_schema *schema, bool fits);
void sl_result_writer_free(sl_result_writer *writer);

/* The standard ones. BOOM's filters cannot decode `classifications` with only some. */
bool sl_result_has_all_scores(const sl_result *result);

/* Appends `classifications` if it has all scores, `properties`, `villar_fit`,
 * `starling` and `updated_at`. False if memory runs out. */
bool sl_result_write(sl_result_writer *writer, const sl_result *result, double updated_jd,
                     bson_t *set);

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

/* The fields as BOOM's documents have them. */
starling_status sl_stored_schema(const sl_engine_info *engine, sl_schema **schema,
                                 starling_error *err);
