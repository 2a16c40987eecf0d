/* An Avro schema (Apache Avro 1.11), compiled for reading data that was written with it. */
#pragma once

#include "base/error.h"

enum {
    SL_AVRO_MAX_SCHEMA_BYTES = 4 << 20, /* ZTF's has 25 kB */
    SL_AVRO_MAX_DEPTH = 64              /* types within types, and values within values */
};

/* The primitive kinds come first. */
typedef enum {
    SL_AVRO_NULL,
    SL_AVRO_BOOLEAN,
    SL_AVRO_INT,
    SL_AVRO_LONG,
    SL_AVRO_FLOAT,
    SL_AVRO_DOUBLE,
    SL_AVRO_BYTES,
    SL_AVRO_STRING,
    SL_AVRO_ENUM,
    SL_AVRO_FIXED,
    SL_AVRO_RECORD,
    SL_AVRO_ARRAY,
    SL_AVRO_MAP,
    SL_AVRO_UNION
} sl_avro_kind;

typedef struct sl_avro_type sl_avro_type;

/* A record's field or a union's branch. Nearly every field of an alert is a union of null and one
 * other type, which is folded into its field: `optional` is set and `type` is the other type. */
typedef struct {
    const sl_avro_type *type;
    char *name; /* NULL for a branch */
    bool optional;
    uint8_t null_byte; /* how the null branch is encoded: 0 or 2 */
} sl_avro_member;

struct sl_avro_type {
    sl_avro_kind kind;
    char *name;                /* the full name of a record, enum or fixed */
    size_t size;               /* of a fixed, in bytes */
    const sl_avro_type *items; /* of an array or map */
    sl_avro_member *members;   /* branches, an enum's symbols, or the fields that take any bytes */
    size_t count;
    bool weightless; /* its values take no bytes, so skipping any number of them is free */
};

typedef struct sl_avro_schema sl_avro_schema;

starling_status sl_avro_schema_parse(sl_bytes json, sl_avro_schema **schema, starling_error *err);
const sl_avro_type *sl_avro_schema_root(const sl_avro_schema *schema);
void sl_avro_schema_free(sl_avro_schema *schema);
