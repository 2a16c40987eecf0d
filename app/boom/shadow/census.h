/* The newest enriched alerts in a database, and which fields they hold. */
#pragma once

#include "boom/mongo/client.h"
#include "record/fields.h"

enum { SL_MAX_FOREIGN_FIELDS = 512 };

typedef struct {
    char path[2 * SL_FIELD_NAME_SIZE];
    size_t alerts;
} sl_foreign_field;

typedef struct {
    const sl_schema *schema; /* borrowed */
    int64_t *candids;        /* ascending */
    size_t count, capacity;
    size_t by_starling;
    uint8_t *seen; /* for each of the schema's fields */
    sl_foreign_field *foreign;
    size_t foreign_count;
    bool more_foreign; /* than could be listed */
} sl_census;

/* Free the census after a failure too. */
starling_status sl_census_take(sl_census *census, const sl_schema *schema, sl_mongo *database,
                               int limit, starling_error *err);
void sl_census_free(sl_census *census);

/* Copies the key and the values that the stored alerts have a place for into `fields`, which has
 * room for the whole schema, and returns their number. Appends the paths of the others to `absent`.
 */
int sl_census_stored_fields(const sl_census *census, sl_field *fields, sl_buffer *absent);
