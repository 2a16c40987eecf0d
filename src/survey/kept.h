/* Fields of a packet's candidate that are passed through to its result. */
#pragma once

#include "codec/avro_value.h"
#include "record/alert.h"
#include "record/fields.h"

enum { SL_MAX_KEPT = 127 };

/* All zeros is none. Read-only once filled, so threads may share it. */
typedef struct {
    char names[SL_MAX_KEPT][SL_NAME_SIZE];
    sl_field_type types[SL_MAX_KEPT];
    int slots[SL_MAX_KEPT]; /* among a result's `added` */
    int count;
} sl_kept;

/* Adds the fields of a list such as "rb,magnr,my_own:text" to `kept` and to `schema`. One that is a
 * column already is only taken out of its group, so that it is written. */
starling_status sl_kept_add(sl_kept *kept, const char *list, sl_schema *schema,
                            starling_error *err);

/* Whether some survey's candidate has such a field. */
bool sl_can_keep(const char *name);

/* Whether the record at `path` is an alert's own source, in any survey's form. */
bool sl_is_candidate_path(const char *path);

/* Which of them the field `name` is; or -1. `kept` may be NULL. */
int sl_kept_index(const sl_kept *kept, const char *name);

/* Reads them from the candidate at `cursor`, whose field i is kept one `slots[i]`. */
void sl_kept_read(const sl_kept *kept, sl_avro_cursor cursor, const sl_avro_type *candidate,
                  const int8_t *slots, sl_alert *alert);

/* Fills their places in `added`. Texts are borrowed from the alert. */
void sl_kept_values(const sl_kept *kept, const sl_alert *alert, sl_value *added);
