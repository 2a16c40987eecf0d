/* Babamul's Avro schema. Its consumers rely on it, so it does not follow starling's own fields. */
#pragma once

#include "survey/survey.h"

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

enum { SL_BABAMUL_MOST_FIELDS = 96 };

/* A survey's candidate record, in order. */
typedef struct {
    const char *const *names;
    const sl_babamul_field *fields;
    size_t count;
} sl_babamul_candidate;

extern const sl_babamul_candidate sl_babamul_candidates[SL_SURVEY_COUNT];

void sl_babamul_schema(sl_survey_id survey, sl_buffer *json);
