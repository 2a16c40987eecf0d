/* Reads Parquet files, flat or nested. STARLING_UNAVAILABLE if DuckDB's library is not installed.
 */
#pragma once

#include "base/buffer.h"

#define SL_PARQUET_MAGIC "PAR1"

typedef enum {
    SL_PARQUET_BOOLEAN,
    SL_PARQUET_INTEGER,
    SL_PARQUET_FLOAT,
    SL_PARQUET_DOUBLE,
    SL_PARQUET_TEXT,
    SL_PARQUET_BYTES,
    SL_PARQUET_LIST,   /* its one child holds the items; a map is a list of keys with values */
    SL_PARQUET_STRUCT, /* its children are read at the same index */
    SL_PARQUET_OTHER   /* always null. At the top, decimals are doubles, and dates are text */
} sl_parquet_kind;

/* A column or a part of one, with its values in the current chunk of rows. */
typedef struct sl_parquet_column {
    char *name;
    sl_parquet_kind kind;
    struct sl_parquet_column *children;
    size_t child_count;
    bool skipped; /* set it on a top column before the first chunk, and that is never read */

    int stored_as;
    const void *values;
    const uint64_t *valid;
} sl_parquet_column;

typedef struct sl_parquet sl_parquet;

/* Reads the open, seekable file `descriptor`, which stays the caller's and may be closed at once.
 * Messages do not name the file. Use a reader from one thread at a time. */
starling_status sl_parquet_open(int descriptor, sl_parquet **file, starling_error *err);
void sl_parquet_close(sl_parquet *file);

/* A struct, whose children are the file's columns. */
sl_parquet_column *sl_parquet_root(sl_parquet *file);

/* Appends the value of a key in the file's footer, if it has that. Before the first chunk only. */
starling_status sl_parquet_metadata(sl_parquet *file, const char *key, sl_buffer *value,
                                    starling_error *err);

/* Moves to the next chunk, of some thousands of rows; 0 rows at the end of the file. */
starling_status sl_parquet_next(sl_parquet *file, size_t *rows, starling_error *err);

/* NULL if there is none of exactly that name. */
const sl_parquet_column *sl_parquet_child(const sl_parquet_column *parent, const char *name);

static inline bool sl_parquet_is_null(const sl_parquet_column *column, size_t at)
{
    return column->skipped || column->kind == SL_PARQUET_OTHER ||
           (column->valid && !(column->valid[at / 64] >> at % 64 & 1));
}

/* Values that are not null. Bytes are borrowed until the next chunk, and have no NUL after them. */
int64_t sl_parquet_integer(const sl_parquet_column *column, size_t at); /* or a boolean */
double sl_parquet_number(const sl_parquet_column *column, size_t at);   /* of any numeric kind */
sl_bytes sl_parquet_bytes(const sl_parquet_column *column, size_t at);  /* or text */

/* Where a list's items lie in its child. */
typedef struct {
    uint64_t first, count;
} sl_parquet_span;
sl_parquet_span sl_parquet_items(const sl_parquet_column *column, size_t at);
