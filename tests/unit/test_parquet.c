/* Parquet files, written and read back. */
#include "base/text.h"
#include "codec/duckdb.h"
#include "codec/parquet.h"
#include "support/check.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 70000 }; /* several row groups */

static const char *const texts[] = {"", "short", "longer than twelve bytes, and it's quoted"};

typedef struct {
    int64_t next, fail_at;
} counter;

static starling_status count_up(void *context, sl_parquet_cell *cells, bool *ended,
                                starling_error *err)
{
    counter *self = context;
    int64_t row = self->next++;
    if (row == self->fail_at)
        return sl_fail(err, STARLING_CANCELLED, "stopped");
    *ended = row == ROWS;
    cells[0] = (sl_parquet_cell){.integer = INT64_MAX - row};
    cells[1] = (sl_parquet_cell){.null = row % 7 == 0, .number = (double)row / 3};
    cells[2] = (sl_parquet_cell){.text = sl_text_bytes(texts[row % 3])};
    cells[3] = (sl_parquet_cell){.integer = row % 2};
    return STARLING_OK;
}

static starling_status write_rows(FILE *out, int64_t fail_at, starling_error *err)
{
    sl_parquet_rows rows = {.names = (const char *[]){"id", "x\"; --", "text", "odd"},
                            .kinds = (sl_parquet_kind[]){SL_PARQUET_INTEGER, SL_PARQUET_DOUBLE,
                                                         SL_PARQUET_TEXT, SL_PARQUET_BOOLEAN},
                            .column_count = 4,
                            .metadata = (const char *[]){"a", "b", "it's", "\\x41'\u00e9", NULL},
                            .next_row = count_up,
                            .context = &(counter){0, fail_at}};
    return sl_parquet_write(fileno(out), &rows, err);
}

static void test_rows_come_back(void **state)
{
    (void)state;
    FILE *out = tmpfile();
    starling_error err = {0};
    sl_parquet *file;
    assert_int_equal(write_rows(out, -1, &err), STARLING_OK);
    assert_int_equal(sl_parquet_open(fileno(out), &file, &err), STARLING_OK);
    fclose(out);
    sl_buffer note = {0};
    assert_int_equal(sl_parquet_metadata(file, "absent", &note, &err), STARLING_OK);
    assert_int_equal(sl_parquet_metadata(file, "it's", &note, &err), STARLING_OK);
    assert_string_equal(sl_buffer_string(&note), "\\x41'\u00e9");
    sl_buffer_free(&note);

    sl_parquet_column *columns = sl_parquet_root(file)->children;
    assert_string_equal(columns[1].name, "x\"; --");
    int64_t row = 0;
    for (size_t count; sl_parquet_next(file, &count, &err) == STARLING_OK && count;) {
        for (size_t i = 0; i < count; i++, row++) {
            assert_true(sl_parquet_integer(&columns[0], i) == INT64_MAX - row);
            assert_true(sl_parquet_is_null(&columns[1], i) == (row % 7 == 0));
            assert_true(row % 7 == 0 || sl_parquet_number(&columns[1], i) == (double)row / 3);
            assert_true(sl_bytes_equal(sl_parquet_bytes(&columns[2], i), texts[row % 3]));
            assert_true(sl_parquet_integer(&columns[3], i) == row % 2);
        }
    }
    assert_int_equal(row, ROWS);
    sl_parquet_close(file);
}

static void test_nested_columns(void **state)
{
    (void)state;
    FILE *out = tmpfile();
    sl_duckdb duck;
    sl_buffer sql = {0};
    sl_duck_result result;
    assert_int_equal(sl_duckdb_open(&duck, NULL), STARLING_OK);
    sl_buffer_text(&sql, "COPY (SELECT 1 AS unread, 2.5::DECIMAL(4, 1) AS money, [{fid: 2::SMALLINT"
                         ", mag: NULL}, {fid: 3::SMALLINT, mag: 18.5::FLOAT}] AS points) TO ");
    sl_duckdb_name_file(&sql, fileno(out));
    sl_buffer_text(&sql, " (FORMAT parquet, USE_TMP_FILE false)");
    assert_int_equal(sl_duckdb_query(&duck, &sql, &result, NULL), STARLING_OK);
    duck.destroy_result(&result);
    sl_duckdb_close(&duck);
    sl_buffer_free(&sql);

    sl_parquet *file;
    size_t count;
    assert_int_equal(sl_parquet_open(fileno(out), &file, NULL), STARLING_OK);
    sl_parquet_column *root = sl_parquet_root(file);
    root->children[0].skipped = true;
    assert_int_equal(sl_parquet_next(file, &count, NULL), STARLING_OK);
    assert_true(sl_parquet_is_null(&root->children[0], 0));
    assert_true(sl_parquet_number(sl_parquet_child(root, "money"), 0) == 2.5);
    const sl_parquet_column *points = sl_parquet_child(root, "points");
    const sl_parquet_column *mag = sl_parquet_child(points->children, "mag");
    sl_parquet_span items = sl_parquet_items(points, 0);
    assert_int_equal(items.count, 2);
    assert_true(sl_parquet_is_null(mag, items.first));
    assert_true(sl_parquet_number(mag, items.first + 1) == 18.5);
    assert_int_equal(sl_parquet_integer(points->children->children, items.first + 1), 3);
    sl_parquet_close(file);
    fclose(out);
}

static void test_faults_are_named(void **state)
{
    (void)state;
    FILE *out = tmpfile();
    starling_error err = {0};
    sl_parquet *file;
    assert_int_equal(write_rows(out, ROWS - 5, &err), STARLING_CANCELLED);
    assert_string_equal(err.message, "stopped");
    assert_int_equal(ftruncate(fileno(out), 1000), 0);
    assert_int_equal(sl_parquet_open(fileno(out), &file, &err), STARLING_BAD_INPUT);
    assert_string_equal(err.message, "Parquet: No magic bytes found at end of file");
    fclose(out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_rows_come_back),
                                       cmocka_unit_test(test_nested_columns),
                                       cmocka_unit_test(test_faults_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
