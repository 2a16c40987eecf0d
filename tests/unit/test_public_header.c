/* What programs built against the first release rely on. Add to this; change nothing in it. */
#include "starling.h"

#include "support/check.h"

#include <assert.h>
#include <string.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define AT(type, member, offset, member_type)                                                      \
    static_assert(offsetof(type, member) == (offset) &&                                            \
                  _Generic(((type *)0)->member, member_type: 1, default: 0), #type "." #member)
#define SIZE(type, size) static_assert(sizeof(type) == (size), #type)
#define IS(result, name, ...)                                                                      \
    static_assert(_Generic(&starling_##name, result (*)(__VA_ARGS__): 1, default: 0), #name)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef const char *text;
typedef starling_status status;
typedef starling_error *error;

SIZE(starling_error, 1024);
AT(starling_error, status, 0, status);
AT(starling_error, message, 4, char *);

AT(starling_options, size, 0, size_t);
AT(starling_options, device, 8, text);
AT(starling_options, models, 16, text);
AT(starling_options, extra_models, 24, const text *);
AT(starling_options, extra_model_count, 32, int);
AT(starling_options, btsbot, 36, starling_btsbot);
AT(starling_options, objective, 40, starling_objective);
AT(starling_options, edge_stamps, 44, starling_edge_stamps);
AT(starling_options, no_classify, 48, int);
AT(starling_options, no_fit, 52, int);
AT(starling_options, threads, 56, int);
AT(starling_options, batch_size, 60, int);
AT(starling_options, gpu_margin_mib, 64, int);
AT(starling_options, notice, 72, void (*)(void *, text));
AT(starling_options, notice_context, 80, void *);
AT(starling_options, no_forecast, 88, int);
AT(starling_options, models_on_demand, 92, int);
AT(starling_options, boom, 96, starling_boom);
static_assert(STARLING_BOOM_AUTO == 0 && STARLING_BOOM_2026_08 == 1 && STARLING_BOOM_2026_10 == 2, "");

AT(starling_column, name, 0, text);
AT(starling_column, unit, 8, text);
AT(starling_column, description, 16, text);
AT(starling_column, type, 24, starling_type);
AT(starling_column, nullable, 28, int);
AT(starling_column, nulls, 32, const uint8_t *);
AT(starling_column, integers, 40, const int64_t *);
AT(starling_column, numbers, 48, const double *);
AT(starling_column, texts, 56, const text *);

SIZE(starling_bytes, 16);
AT(starling_bytes, data, 0, const void *);
AT(starling_bytes, size, 8, size_t);

SIZE(starling_point, 32);
AT(starling_point, jd, 0, double);
AT(starling_point, flux, 8, double);
AT(starling_point, flux_err, 16, double);
AT(starling_point, band, 24, starling_band);
AT(starling_point, negative, 28, int);

SIZE(starling_table_column, 32);
AT(starling_table_column, name, 0, text);
AT(starling_table_column, numbers, 8, const double *);
AT(starling_table_column, texts, 16, const text *);
AT(starling_table_column, codes, 24, const int32_t *);

SIZE(starling_villar_model, 56);
AT(starling_villar_model, a, 0, double);
AT(starling_villar_model, beta, 8, double);
AT(starling_villar_model, gamma, 16, double);
AT(starling_villar_model, t_0, 24, double);
AT(starling_villar_model, tau_rise, 32, double);
AT(starling_villar_model, tau_fall, 40, double);
AT(starling_villar_model, reference_jd, 48, double);

static_assert(STARLING_OK == 0 && STARLING_BAD_ARGUMENT == 1 && STARLING_BAD_INPUT == 2 &&
              STARLING_IO_ERROR == 3 && STARLING_NO_MEMORY == 4 && STARLING_UNAVAILABLE == 5 &&
              STARLING_DEVICE_FAULT == 6 && STARLING_CANCELLED == 7, "statuses");
static_assert(STARLING_BAND_G == 0 && STARLING_BAND_R == 1 && STARLING_BAND_I == 2 &&
              STARLING_BAND_Z == 3 && STARLING_BAND_Y == 4 && STARLING_BAND_U == 5 &&
              STARLING_BAND_J == 6 && STARLING_BAND_H == 7 && STARLING_BAND_K == 8, "bands");
static_assert(STARLING_OBJECTIVE_LIKELIHOOD == 0 && STARLING_OBJECTIVE_BOOM == 1 &&
              STARLING_EDGE_CORNER == 0 && STARLING_EDGE_CENTRE == 1 &&
              STARLING_BTSBOT_NEWEST == 0 && STARLING_BTSBOT_V1 == 1 && STARLING_BTSBOT_V2 == 2,
              "choices");
static_assert(STARLING_TYPE_BOOL == 0 && STARLING_TYPE_INTEGER == 1 && STARLING_TYPE_NUMBER == 2 &&
              STARLING_TYPE_TEXT == 3, "types");
static_assert(STARLING_FEATURES_ACAI == 0 && STARLING_FEATURES_BTSBOT == 1 &&
              STARLING_STAMP_SIDE == 63 && STARLING_FEATURE_COUNT == 25, "model inputs");
static_assert(STARLING_NO_GPU_MARGIN == -1, "margin");

IS(text, version, void);
IS(status, engine_open, const starling_options *, starling_engine **, error);
IS(void, engine_close, starling_engine *);
IS(void, engine_cancel, starling_engine *);
IS(text, engine_device, const starling_engine *);
IS(size_t, engine_model_count, const starling_engine *);
IS(text, engine_model_name, const starling_engine *, size_t);
IS(text, engine_warning, const starling_engine *);
IS(size_t, results_rows, const starling_results *);
IS(const starling_column *, results_column, const starling_results *, size_t);
IS(const starling_column *, results_find, const starling_results *, text);
IS(size_t, results_fault_count, const starling_results *);
IS(text, results_fault, const starling_results *, size_t);
IS(void, results_free, starling_results *);
IS(status, enrich_paths, starling_engine *, const text *, size_t, starling_results **, error);
IS(status, enrich_packets, starling_engine *, const starling_bytes *, size_t, starling_results **,
   error);
IS(text, feature_name, starling_feature_set, size_t);
IS(status, score, starling_engine *, const float *, const float *, const float *, size_t, float *,
   error);
IS(status, curves_new, text, starling_curves **, error);
IS(void, curves_free, starling_curves *);
IS(status, curves_add_points, starling_curves *, text, const starling_point *, size_t, error);
IS(status, curves_add_table, starling_curves *, text, const starling_table_column *, size_t, size_t,
   error);
IS(int, curves_reads_column, const starling_curves *, text);
IS(status, curves_add_file, starling_curves *, text, text, error);
IS(status, curves_points, const starling_curves *, starling_results **, error);
IS(status, fit, starling_engine *, const starling_curves *, starling_results **, error);
IS(void, villar_curve, const starling_villar_model *, const double *, size_t, double *, double *);

AT(starling_alerts, size, 0, size_t);
AT(starling_alerts, paths, 8, const text *);
AT(starling_alerts, packets, 16, const starling_bytes *);
AT(starling_alerts, count, 24, size_t);
AT(starling_alerts, history, 32, text);
AT(starling_alerts, matches, 40, const text *);
AT(starling_alerts, match_count, 48, size_t);
AT(starling_alerts, fields, 56, text);
AT(starling_alerts, schemas, 64, text);
IS(status, enrich, starling_engine *, const starling_alerts *, starling_results **, error);
IS(status, curves_name_bands, starling_curves *, text, error);
IS(void, curves_keep_flagged, starling_curves *, int);
IS(status, curves_add_described_table, starling_curves *, text, const starling_table_column *, size_t,
   size_t, const text *, const text *, error);
IS(status, curves_account, starling_curves *, text *, text *, error);
IS(status, curves_add_alerts, starling_curves *, const starling_alerts *, error);
IS(status, curves_photometry, const starling_curves *, text, starling_results **, error);
IS(status, villar_covariance, const starling_curves *, text, double, starling_objective,
   const double *, double, double *, error);
/* clang-format on */

static void test_options_are_read_by_their_size(void **state)
{
    (void)state;
    struct {
        starling_options known;
        int64_t later;
    } options = {{.device = "cpu", .no_classify = 1}};
    starling_engine *engine = NULL;
    starling_error err;
    assert_int_equal(starling_engine_open(&options.known, &engine, NULL), STARLING_BAD_ARGUMENT);
    const size_t sizes[] = {88, sizeof options};
    for (size_t i = 0; i < SL_COUNT(sizes); i++) {
        options.known.size = sizes[i];
        CHECK_OK(starling_engine_open(&options.known, &engine, &err));
        starling_engine_close(engine);
    }
    options.later = 1;
    assert_int_equal(starling_engine_open(&options.known, &engine, &err), STARLING_BAD_ARGUMENT);
}

static void add_supernova(starling_curves *curves, const starling_villar_model *truth)
{
    starling_error err;
    for (int i = 0; i < 40; i++) {
        starling_point point = {truth->reference_jd - 20 + 2 * i, .flux_err = 4,
                                .band = i % 2 ? STARLING_BAND_G : STARLING_BAND_R};
        starling_villar_curve(truth, &point.jd, 1, &point.flux, NULL);
        CHECK_OK(starling_curves_add_points(curves, "bright", &point, 1, &err));
    }
}

static void test_points_are_fitted(void **state)
{
    (void)state;
    const starling_villar_model truth = {400, 0.008, 20, -10, 2.5, 25, 2460000.5};
    starling_options options = {sizeof options, .device = "cpu", .no_classify = 1};
    starling_engine *engine;
    starling_curves *curves;
    starling_results *fits, *points;
    starling_error err;
    CHECK_OK(starling_engine_open(&options, &engine, &err));
    CHECK_OK(starling_curves_new(NULL, &curves, &err));
    add_supernova(curves, &truth);
    CHECK_OK(starling_curves_add_points(curves, "empty", NULL, 0, &err));
    starling_engine_cancel(engine); /* no call is running, so it does nothing */
    CHECK_OK(starling_fit(engine, curves, &fits, &err));
    CHECK_OK(starling_curves_points(curves, &points, &err));
    starling_curves_free(curves);
    starling_engine_close(engine);

    assert_int_equal(starling_results_rows(points), 40);
    assert_int_equal(starling_results_rows(fits), 2);
    const starling_column *fall = starling_results_find(fits, "fit_tau_fall_r");
    CHECK(close_to(fall->numbers[0], truth.tau_fall, 0.1, 0), "tau_fall is %g", fall->numbers[0]);
    assert_true(fall->nulls[1] && isnan(fall->numbers[1]));
    const starling_column *reasons = starling_results_find(fits, "reasons");
    assert_true(!reasons->texts[0] && reasons->texts[1]);
    assert_null(starling_results_find(fits, "candid"));
    starling_results_free(points);
    starling_results_free(fits);
}

static void test_nothing_readable_is_an_error(void **state)
{
    (void)state;
    starling_options options = {sizeof options, .device = "cpu", .no_classify = 1};
    starling_engine *engine;
    starling_results *results = NULL;
    starling_error err;
    CHECK_OK(starling_engine_open(&options, &engine, &err));
    assert_int_equal(
        starling_enrich_packets(engine, &(starling_bytes){"junk", 4}, 1, &results, &err),
        STARLING_BAD_INPUT);
    assert_null(results);
    starling_engine_close(engine);
}

static void test_ids_that_could_become_one_are_refused(void **state)
{
    (void)state;
    starling_curves *curves;
    starling_error err;
    CHECK_OK(starling_curves_new(NULL, &curves, &err));
    char too_long[65] = "";
    memset(too_long, 'x', 64);
    const char *const ids[] = {too_long, "caf\xe9"};
    for (size_t i = 0; i < SL_COUNT(ids); i++) {
        assert_int_equal(starling_curves_add_points(curves, ids[i], NULL, 0, NULL),
                         STARLING_BAD_ARGUMENT);
        assert_int_equal(starling_curves_add_table(curves, ids[i], NULL, 0, 0, NULL),
                         STARLING_BAD_ARGUMENT);
    }
    starling_curves_free(curves);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_options_are_read_by_their_size),
                                       cmocka_unit_test(test_points_are_fitted),
                                       cmocka_unit_test(test_ids_that_could_become_one_are_refused),
                                       cmocka_unit_test(test_nothing_readable_is_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
