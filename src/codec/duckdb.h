/* DuckDB, which reads Parquet for us. It is loaded only when such a file is named, and
 * the part of its stable C interface that we call is declared here, so a build needs none of it. */
#pragma once

#include "base/buffer.h"

/* Its numbers for types. */
enum {
    SL_DUCK_BOOLEAN = 1,
    SL_DUCK_INT8,
    SL_DUCK_INT16,
    SL_DUCK_INT32,
    SL_DUCK_INT64,
    SL_DUCK_UINT8,
    SL_DUCK_UINT16,
    SL_DUCK_UINT32,
    SL_DUCK_UINT64,
    SL_DUCK_FLOAT,
    SL_DUCK_DOUBLE,
    SL_DUCK_VARCHAR = 17,
    SL_DUCK_BLOB,
    SL_DUCK_DECIMAL,
    SL_DUCK_LIST = 24,
    SL_DUCK_STRUCT,
    SL_DUCK_MAP
};

typedef struct {
    uint64_t opaque[6];
} sl_duck_result;

/* Each is duckdb_NAME. Handles are untyped pointers, and an int result of 0 is success. */
#define SL_DUCKDB_FUNCTIONS(X)                                                                     \
    X(int, create_config, (void **config))                                                         \
    X(int, set_config, (void *config, const char *name, const char *value))                        \
    X(void, destroy_config, (void **config))                                                       \
    X(int, open_ext, (const char *path, void **database, void *config, char **fault))              \
    X(void, close, (void **database))                                                              \
    X(int, connect, (void *database, void **connection))                                           \
    X(void, disconnect, (void **connection))                                                       \
    X(void, free, (void *memory))                                                                  \
    X(int, prepare, (void *connection, const char *sql, void **statement))                         \
    X(const char *, prepare_error, (void *statement))                                              \
    X(void, destroy_prepare, (void **statement))                                                   \
    X(int, execute_prepared_streaming, (void *statement, sl_duck_result *result))                  \
    X(const char *, result_error, (sl_duck_result * result))                                       \
    X(void, destroy_result, (sl_duck_result * result))                                             \
    X(uint64_t, column_count, (sl_duck_result * result))                                           \
    X(const char *, column_name, (sl_duck_result * result, uint64_t column))                       \
    X(void *, column_logical_type, (sl_duck_result * result, uint64_t column))                     \
    X(void, destroy_logical_type, (void **type))                                                   \
    X(int, get_type_id, (void *type))                                                              \
    X(void *, list_type_child_type, (void *type))                                                  \
    X(uint64_t, struct_type_child_count, (void *type))                                             \
    X(char *, struct_type_child_name, (void *type, uint64_t child))                                \
    X(void *, struct_type_child_type, (void *type, uint64_t child))                                \
    X(void *, fetch_chunk, (sl_duck_result result))                                                \
    X(void, destroy_data_chunk, (void **chunk))                                                    \
    X(uint64_t, data_chunk_get_size, (void *chunk))                                                \
    X(void *, data_chunk_get_vector, (void *chunk, uint64_t column))                               \
    X(void *, vector_get_data, (void *vector))                                                     \
    X(uint64_t *, vector_get_validity, (void *vector))                                             \
    X(void *, list_vector_get_child, (void *vector))                                               \
    X(void *, struct_vector_get_child, (void *vector, uint64_t child))

/* A database in memory, which starts no thread, loads no extension and makes no file of its own.
 * All zeros is a closed one. */
typedef struct {
#define SL_DUCKDB_MEMBER(type, name, arguments) type(*name) arguments; /* NOLINT: a declarator */
    SL_DUCKDB_FUNCTIONS(SL_DUCKDB_MEMBER)
#undef SL_DUCKDB_MEMBER
    void *database, *connection;
} sl_duckdb;

/* STARLING_UNAVAILABLE if the library is not installed. Close it also on failure. */
starling_status sl_duckdb_open(sl_duckdb *duck, starling_error *err);
void sl_duckdb_close(sl_duckdb *duck);

/* Runs one statement. Rows come from `fetch_chunk`; destroy `result` also on failure. */
starling_status sl_duckdb_query(const sl_duckdb *duck, const sl_buffer *sql, sl_duck_result *result,
                                starling_error *err);

/* STARLING_BAD_INPUT, with the first line of one of DuckDB's messages. */
starling_status sl_duckdb_fault(const char *message, starling_error *err);

/* Appends an SQL string that names an open file. DuckDB would take a user's own path as a pattern
 * or an address, so it never sees one. */
void sl_duckdb_name_file(sl_buffer *sql, int descriptor);
void sl_duckdb_quote(sl_buffer *sql, const char *text);
