/* Signed, path-style GETs of cutout objects, many at a time. */
#pragma once

#include "boom/config/config.h"

enum { SL_MAX_S3_OBJECT_BYTES = 16 << 20, SL_S3_CAUSE_SIZE = 128 };

typedef enum {
    SL_S3_FOUND,
    SL_S3_NO_SUCH_KEY,
    SL_S3_TOO_LARGE,
    SL_S3_REFUSED,    /* an error that may concern this object alone, such as 403 or 500 */
    SL_S3_BUSY,       /* the same, but one that should pass, such as 503 */
    SL_S3_UNAVAILABLE /* no answer, or no such bucket */
} sl_s3_outcome;

typedef struct {
    size_t index; /* among the candids asked for */
    sl_s3_outcome outcome;
    sl_bytes body;     /* if found; borrowed */
    const char *cause; /* otherwise; borrowed */
} sl_s3_answer;

/* For one thread at a time. */
typedef struct sl_s3 sl_s3;

sl_s3 *sl_s3_new(const sl_s3_config *config); /* borrows it; NULL if memory runs out */
void sl_s3_free(sl_s3 *s3);

/* Calls `answered` for each candid, in any order. The first SL_S3_UNAVAILABLE abandons the rest,
 * and is returned as STARLING_IO_ERROR. */
starling_status sl_s3_get(sl_s3 *s3, const int64_t *candids, size_t count,
                          void (*answered)(void *context, const sl_s3_answer *answer),
                          void *context, starling_error *err);

/* Succeeds if the bucket gives this object, or says that it does not exist. */
starling_status sl_s3_probe(sl_s3 *s3, int64_t candid, starling_error *err);
