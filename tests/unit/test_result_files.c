/* What is written to a result file is what is read back, in every format. */
#include "engine/schema.h"
#include "results/output.h"
#include "results/results.h"
#include "support/check.h"
#include "support/results.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const awkward_names[] = {"=1+1", "'=1",  "'plain",     "-2",           "@x",
                                            " +3",  "a,b",  "say \"hi\"", "two\n1,lines", "x'); --",
                                            "é星",  "cr\r", "{"};

enum { ROWS = 60 };

static const char *const file_names[] = {"r.sqlite", "r.csv", "r.jsonl"};
static char folder[] = "/tmp/starling-test-XXXXXX";
static sl_result rows[ROWS];

static void write_rows(const sl_output_options *options, const sl_result *first, size_t count)
{
    starling_error err;
    sl_sink *sink;
    CHECK_OK(sl_output_open(options, &sink, &err));
    CHECK_OK(sink->write(sink, NULL, first, count, &err));
    CHECK_OK(sink->close(sink, &err));
}

static void check_same(const sl_schema *schema, const sl_result *got, const sl_result *want)
{
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *field = schema->columns[i];
        sl_value a = sl_field_get(field, got), b = sl_field_get(field, want);
        bool same =
            a.null == b.null && (a.null || (a.integer == b.integer && a.number == b.number &&
                                            (!a.text || strcmp(a.text, b.text) == 0)));
        CHECK(same, "%s of %s differs", field->flat, want->object_id);
    }
    assert_int_equal(got->reasons.kinds, want->reasons.kinds);
}

static void check_holds_rows(const char *path, const sl_schema *schema)
{
    starling_error err;
    sl_results *results;
    CHECK_OK(sl_results_open(path, &results, &err));
    const sl_schema *read = sl_results_about(results)->schema;
    assert_int_equal(read->kind, schema->kind);
    assert_int_equal(read->column_count, schema->column_count);
    for (int row = 0; row <= ROWS; row++) {
        sl_result result;
        bool found;
        CHECK_OK(sl_results_next(results, &result, &found, &err));
        assert_int_equal(found, row < ROWS);
        if (row < ROWS)
            check_same(read, &result, &rows[row]);
    }
    sl_results_close(results);
}

static bool count_known_row(void *seen, int64_t candid, const char *object_id)
{
    for (int row = 0; row < ROWS; row++)
        *(int *)seen +=
            *object_id ? !strcmp(rows[row].object_id, object_id) : rows[row].candid == candid;
    return true;
}

static void round_trip(sl_row_kind kind)
{
    static sl_model_set models = {.count = SL_STANDARD_MODELS + 1};
    starling_error err;
    sl_schema *schema;
    CHECK_OK(sl_schema_new(SL_ROWS_ALERTS, (const char *[]){"select"}, 1, &schema, &err));
    for (int i = 0; i < models.count; i++)
        memcpy(models.models[i].name, schema->models[i], SL_NAME_SIZE);
    sl_schema_free(schema);
    sl_engine_info engine = {.models = &models};
    CHECK_OK(sl_engine_schema(&engine, kind, &schema, &err));

    sl_random random = {7};
    for (size_t row = 0; row < ROWS; row++) {
        random_result(schema, &random, (double)(row % 3) / 2, &rows[row]);
        rows[row].fit.present = row % 4 != 0;
        rows[row].properties.photstats.bands[STARLING_BAND_R].present = row % 5 != 0;
        rows[row].untrained = row % 2;
        if (row < SL_COUNT(awkward_names))
            snprintf(rows[row].object_id, SL_NAME_SIZE, "%s", awkward_names[row]);
    }
    for (size_t i = 0; i < SL_COUNT(file_names); i++) {
        sl_output_options options = {file_names[i], kind, .append = true, .fields = "all",
                                     .engine = &engine};
        write_rows(&options, rows, ROWS / 2);
        write_rows(&options, rows + ROWS / 2, ROWS / 2);
        check_holds_rows(options.path, schema);
        int seen = 0;
        options.append = false;
        options.resume = (sl_resumer){count_known_row, &seen};
        write_rows(&options, rows, 0);
        assert_int_equal(seen, ROWS);

        options.resume.skip = NULL;
        write_rows(&options, rows, ROWS);
        check_holds_rows(options.path, schema);
        assert_int_equal(unlink(options.path), 0);
    }
    sl_schema_free(schema);
}

static void test_alerts_round_trip(void **state)
{
    (void)state;
    round_trip(SL_ROWS_ALERTS);
}

static void test_fits_round_trip(void **state)
{
    (void)state;
    round_trip(SL_ROWS_FITS);
}

/* Users' queries match these. Add to them; change none. */
static void test_the_names_of_reasons_are_kept(void **state)
{
    (void)state;
    static const char *const promised[] = {
        "missing_stamp", "bad_stamp",      "blank_stamp", "missing_feature", "score_failed",
        "no_photometry", "too_few_points", "fit_failed",  "not_asked",       "bad_history"};
    assert_true(SL_COUNT(promised) <= SL_REASON_COUNT);
    for (size_t i = 0; i < SL_COUNT(promised); i++)
        assert_string_equal(sl_reason_names[i], promised[i]);
}

static void test_model_names_must_suit_a_column(void **state)
{
    (void)state;
    static const char *const refused[] = {"RA", "btsbot", "run", "9lives", "a b", "a\"", ""};
    sl_schema *schema;
    for (size_t i = 0; i < SL_COUNT(refused); i++)
        CHECK(sl_schema_new(SL_ROWS_ALERTS, &refused[i], 1, &schema, NULL) == STARLING_BAD_ARGUMENT,
              "\"%s\" was taken", refused[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_alerts_round_trip),
                                       cmocka_unit_test(test_fits_round_trip),
                                       cmocka_unit_test(test_the_names_of_reasons_are_kept),
                                       cmocka_unit_test(test_model_names_must_suit_a_column)};
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + (rmdir(folder) != 0); /* no log or draft is left behind */
}
