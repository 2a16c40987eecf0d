/* The released networks give the scores that their authors published for 39 alerts. */
#include "support/check.h"
#include "support/scoring.h"

#include <stdlib.h>
#include <string.h>

enum { ALERTS = 39, NPY_HEADER_BYTES = 128, FILE_LIMIT = 4 << 20 };

static const char *const feature_columns[SL_FEATURE_SETS] = {
    "drb diffmaglim ra dec magpsf sigmapsf chipsf fwhm sky chinr sharpnr sgscore1 distpsnr1 "
    "sgscore2 distpsnr2 sgscore3 distpsnr3 ndethist ncovhist scorr nmtchps clrcoeff clrcounc "
    "neargaia neargaiabright",
    "sgscore1 distpsnr1 sgscore2 distpsnr2 fwhm magpsf sigmapsf chipsf ra dec diffmaglim ndethist "
    "nmtchps age days_since_peak days_to_peak peakmag_so_far new_drb ncovhist nnotdet chinr "
    "sharpnr scorr sky maxmag_so_far"};
static const char score_columns[] = "acai_h acai_n acai_v acai_o acai_b expected_scores";

/* Reads the columns that `names` lists from one row. */
static void read_row(const char *table, int row, const char *names, float *values)
{
    const char *line = table;
    for (int i = 0; i <= row; i++)
        line += strcspn(line, "\n") + 1;
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        const char *heading = table, *cell = line;
        while (strcspn(heading, ",\r\n") != length || strncmp(heading, names, length) != 0) {
            heading += strcspn(heading, ",\n") + 1;
            cell += strcspn(cell, ",\n") + 1;
            CHECK(heading[-1] == ',', "no column %.*s", (int)length, names);
        }
        *values++ = strtof(cell, NULL);
    }
}

static sl_batch read_alerts(float published[ALERTS][SL_STANDARD_MODELS])
{
    sl_buffer table = {0}, pixels = {0};
    starling_error err;
    CHECK_OK(sl_buffer_read_file(&table, shared_or_skip("model-checks/published.csv"), FILE_LIMIT,
                                 &err));
    CHECK_OK(sl_buffer_read_file(&pixels, shared_or_skip("model-checks/triplets.npy"), FILE_LIMIT,
                                 &err));
    sl_batch batch = random_inputs(ALERTS, 0);
    const float *next = (const float *)(pixels.data + NPY_HEADER_BYTES);
    for (int slot = 0; slot < ALERTS; slot++) {
        read_row(sl_buffer_string(&table), slot, score_columns, published[slot]);
        for (int set = 0; set < SL_FEATURE_SETS; set++)
            read_row(sl_buffer_string(&table), slot, feature_columns[set],
                     batch.features + (size_t)(slot * SL_FEATURE_SETS + set) * SL_FEATURE_COUNT);
        for (int row = 0; row < SL_STAMP_SIDE; row++)
            for (int column = 0; column < SL_STAMP_SIDE; column++)
                for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
                    batch.images[slot * SL_IMAGE_FLOATS + stamp * SL_STAMP_FLOATS +
                                 row * SL_STAMP_STRIDE + column] = *next++;
    }
    assert_ptr_equal(next, pixels.data + pixels.size);
    sl_buffer_free(&table);
    sl_buffer_free(&pixels);
    return batch;
}

static void test_onnx_runtime(void **state)
{
    (void)state;
    float published[ALERTS][SL_STANDARD_MODELS];
    sl_batch batch = read_alerts(published);
    sl_model_set set;
    starling_error err;
    CHECK_OK(sl_models_load(&(sl_model_choice){.folder = shared_or_skip("models")}, &set, &err));
    score_on_ort(&set, ~0u, &batch);
    for (int slot = 0; slot < ALERTS; slot++)
        for (int i = 0; i < SL_STANDARD_MODELS; i++) {
            float got = batch.scores[slot * SL_MAX_MODELS + i];
            CHECK(close_to(got, published[slot][i], 0, 2e-6), "alert %d, %s: %.8f, published %.8f",
                  slot, set.models[i].name, got, published[slot][i]);
        }
    sl_models_free(&set);
    free_inputs(&batch);
}

/* The matcher and the plain reference give them too. */
static void test_matched_networks(void **state)
{
    (void)state;
    float published[ALERTS][SL_STANDARD_MODELS];
    sl_batch batch = read_alerts(published);
    sl_model_set set;
    starling_error err;
    CHECK_OK(sl_models_load(&(sl_model_choice){.folder = shared_or_skip("models")}, &set, &err));
    for (int i = 0; i < SL_STANDARD_MODELS; i++)
        for (int slot = 0; slot < ALERTS; slot += i == SL_MODEL_BTSBOT ? 19 : 4) {
            double got = reference_score(&set.models[i], &batch, slot);
            CHECK(close_to(got, published[slot][i], 0, 2e-6), "alert %d, %s: %.8f, published %.8f",
                  slot, set.models[i].name, got, published[slot][i]);
        }
    sl_models_free(&set);
    free_inputs(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_onnx_runtime),
                                       cmocka_unit_test(test_matched_networks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
