/* Reading Parquet files that DuckDB has written. */
#include "base/text.h"
#include "codec/duckdb.h"
#include "codec/parquet.h"
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 70000 }; /* several row groups */

static const char *const texts[] = {"", "short", "longer than twelve bytes, and it's quoted"};

static FILE *written(const char *query, const char *options)
{
    FILE *out = tmpfile();
    if (!out)
        abort();
    sl_duckdb duck;
    sl_buffer sql = {0};
    sl_duck_result result;
    assert_int_equal(sl_duckdb_open(&duck, NULL), STARLING_OK);
    sl_buffer_printf(&sql, "COPY (%s) TO ", query);
    sl_duckdb_name_file(&sql, fileno(out));
    sl_buffer_printf(&sql, " (FORMAT parquet, USE_TMP_FILE false%s)", options);
    assert_int_equal(sl_duckdb_query(&duck, &sql, &result, NULL), STARLING_OK);
    duck.destroy_result(&result);
    sl_duckdb_close(&duck);
    sl_buffer_free(&sql);
    return out;
}

static FILE *many_rows(void)
{
    return written(
        "SELECT 9223372036854775807 - i AS id, if(i % 7 = 0, NULL, i / 3) AS \"x\"\"; --\","
        " ['', 'short', 'longer than twelve bytes, and it''s quoted'][i % 3 + 1] AS text,"
        " i % 2 = 1 AS odd FROM range(70000) AS rows(i)",
        ", ROW_GROUP_SIZE 20000, KV_METADATA {'it''s': '\\x41''\u00e9'}");
}

static void test_rows_come_back(void **state)
{
    (void)state;
    FILE *out = many_rows();
    starling_error err = {0};
    sl_parquet *file;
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
    FILE *out = written("SELECT 1 AS unread, 2.5::DECIMAL(4, 1) AS money, [{fid: 2::SMALLINT"
                        ", mag: NULL}, {fid: 3::SMALLINT, mag: 18.5::FLOAT}] AS points",
                        "");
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
    FILE *out = many_rows();
    starling_error err = {0};
    sl_parquet *file;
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
