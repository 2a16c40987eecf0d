/* The rows are a table function that DuckDB copies to the file, so none is kept once written. */
#include "codec/duckdb.h"
#include "codec/parquet.h"

#include <stdlib.h>

/* Small dictionaries: most columns are measurements, and trying a large one on them is slow. */
#define TUNING "ROW_GROUP_SIZE 32768, DICTIONARY_SIZE_LIMIT 256"

typedef struct {
    void *vector, *values;
    uint64_t *valid;
} column_out;

typedef struct {
    sl_duckdb duck;
    const sl_parquet_rows *rows;
    sl_parquet_cell *cells;
    column_out *columns;
    bool ended;
    starling_error fault; /* of `next_row` */
} parquet_writer;

/* DuckDB's callbacks reach their context only through one of its functions. It has no thread of its
 * own here, so they run on the thread that writes. */
static _Thread_local parquet_writer *current;

static void declare_columns(void *info)
{
    static const int types[] = {[SL_PARQUET_BOOLEAN] = SL_DUCK_BOOLEAN,
                                [SL_PARQUET_INTEGER] = SL_DUCK_INT64,
                                [SL_PARQUET_FLOAT] = SL_DUCK_FLOAT,
                                [SL_PARQUET_DOUBLE] = SL_DUCK_DOUBLE,
                                [SL_PARQUET_TEXT] = SL_DUCK_VARCHAR};
    const sl_duckdb *duck = &current->duck;
    for (size_t i = 0; i < current->rows->column_count; i++) {
        void *type = duck->create_logical_type(types[current->rows->kinds[i]]);
        duck->bind_add_result_column(info, current->rows->names[i], type);
        duck->destroy_logical_type(&type);
    }
}

static void start_nothing(void *info) { (void)info; }

static void store(const sl_duckdb *duck, const column_out *out, sl_parquet_kind kind, size_t row,
                  const sl_parquet_cell *cell)
{
    if (cell->null)
        out->valid[row / 64] &= ~((uint64_t)1 << row % 64);
    else if (kind == SL_PARQUET_DOUBLE)
        ((double *)out->values)[row] = cell->number;
    else if (kind == SL_PARQUET_FLOAT)
        ((float *)out->values)[row] = (float)cell->number;
    else if (kind == SL_PARQUET_INTEGER)
        ((int64_t *)out->values)[row] = cell->integer;
    else if (kind == SL_PARQUET_BOOLEAN)
        ((bool *)out->values)[row] = cell->integer != 0;
    else
        duck->vector_assign_string_element_len(out->vector, row,
                                               cell->text.size ? (const char *)cell->text.data : "",
                                               cell->text.size);
}

static void fill_chunk(void *info, void *chunk)
{
    parquet_writer *self = current;
    const sl_duckdb *duck = &self->duck;
    const sl_parquet_rows *rows = self->rows;
    for (size_t i = 0; i < rows->column_count; i++) {
        void *vector = duck->data_chunk_get_vector(chunk, i);
        duck->vector_ensure_validity_writable(vector);
        self->columns[i] =
            (column_out){vector, duck->vector_get_data(vector), duck->vector_get_validity(vector)};
    }
    size_t count = 0;
    for (size_t room = duck->vector_size(); count < room && !self->ended; count += !self->ended) {
        starling_status status =
            rows->next_row(rows->context, self->cells, &self->ended, &self->fault);
        if (status != STARLING_OK) {
            self->fault.status = status;
            duck->function_set_error(info, "no rows");
            return;
        }
        for (size_t i = 0; i < rows->column_count && !self->ended; i++)
            store(duck, &self->columns[i], rows->kinds[i], count, &self->cells[i]);
    }
    duck->data_chunk_set_size(chunk, count);
}

static starling_status copy_rows(parquet_writer *self, int descriptor, starling_error *err)
{
    const sl_duckdb *duck = &self->duck;
    void *function = duck->create_table_function();
    duck->table_function_set_name(function, "starling_rows");
    duck->table_function_set_bind(function, declare_columns);
    duck->table_function_set_init(function, start_nothing);
    duck->table_function_set_function(function, fill_chunk);
    int refused = duck->register_table_function(duck->connection, function);
    duck->destroy_table_function(&function);
    if (refused)
        return sl_fail(err, STARLING_UNAVAILABLE, "DuckDB does not take a table function");

    sl_buffer sql = {0};
    sl_buffer_text(&sql, "COPY (FROM starling_rows()) TO ");
    sl_duckdb_name_file(&sql, descriptor);
    sl_buffer_text(&sql, " (FORMAT parquet, USE_TMP_FILE false, " TUNING);
    for (const char *const *pair = self->rows->metadata; pair && pair[0]; pair += 2) {
        sl_buffer_text(&sql, pair == self->rows->metadata ? ", KV_METADATA {" : "");
        sl_duckdb_quote(&sql, pair[0]);
        sl_buffer_text(&sql, ": ");
        sl_duckdb_quote(&sql, pair[1]);
        sl_buffer_text(&sql, pair[2] ? ", " : "}");
    }
    sl_buffer_text(&sql, ")");
    sl_duck_result result;
    current = self;
    starling_status status = sl_duckdb_query(duck, &sql, &result, err);
    current = NULL;
    duck->destroy_result(&result);
    sl_buffer_free(&sql);
    if (self->fault.status != STARLING_OK)
        return sl_pass_on(err, &self->fault);
    if (status != STARLING_BAD_INPUT)
        return status;
    if (err)
        err->status = STARLING_IO_ERROR;
    return STARLING_IO_ERROR;
}

starling_status sl_parquet_write(int descriptor, const sl_parquet_rows *rows, starling_error *err)
{
    parquet_writer self = {.rows = rows,
                           .cells = calloc(rows->column_count, sizeof *self.cells),
                           .columns = calloc(rows->column_count, sizeof *self.columns)};
    starling_status status =
        self.cells && self.columns ? sl_duckdb_open(&self.duck, err) : sl_out_of_memory(err);
    if (status == STARLING_OK)
        status = copy_rows(&self, descriptor, err);
    sl_duckdb_close(&self.duck);
    free(self.columns);
    free(self.cells);
    return status;
}

starling_status sl_parquet_check_library(starling_error *err)
{
    sl_duckdb duck;
    starling_status status = sl_duckdb_open(&duck, err);
    sl_duckdb_close(&duck);
    return status;
}
