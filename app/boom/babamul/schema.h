/* Babamul's Avro schema. Its consumers rely on it, so it does not follow starling's own fields. */
#pragma once

#include "base/buffer.h"

typedef enum {
    SL_BABAMUL_FLOAT,
    SL_BABAMUL_DOUBLE,
    SL_BABAMUL_INT,
    SL_BABAMUL_LONG,
    SL_BABAMUL_STRING,
    SL_BABAMUL_BOOLEAN,
    SL_BABAMUL_BAND
} sl_babamul_type;

typedef struct {
    sl_babamul_type type;
    bool required; /* else it is a union with null */
} sl_babamul_field;

enum { SL_BABAMUL_CANDIDATE_FIELDS = 84 };

/* The record ZtfCandidate, in order. */
extern const char *const sl_babamul_candidate_names[];
extern const sl_babamul_field sl_babamul_candidate_fields[];

void sl_babamul_schema(sl_buffer *json);
