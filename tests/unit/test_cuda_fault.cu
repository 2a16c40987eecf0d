/* A real fault on the GPU, in the middle of a run. It spoils the CUDA context for the rest of the
 * process, so this test has a program of its own. */
#include <string.h>

#include "backend/cuda/cuda_support.cuh"

extern "C" {
#include "record/photometry.h"
#include "support/check.h"
#include "support/scripted_run.h"
}

enum { FAULT_AT = 1000, POINTS = 20 };

static __global__ void fault() { __trap(); }

static void add_supernova_then_fault(sl_alert *alert)
{
    for (int i = 0; i < POINTS; i++) {
        sl_point point = sl_point_new(alert->candidate.values[SL_CANDIDATE_jd] - 2 * i,
                                      i % 2 ? STARLING_BAND_G : STARLING_BAND_R, SL_PUBLIC_PROGRAM,
                                      SL_SURVEY_ZTF, SL_KIND_DETECTION);
        sl_point_set_mag(&point, 18 + 0.01 * (i - 12) * (i - 12), 0.05, false);
        CHECK(sl_photometry_add(&alert->photometry, point), "out of memory");
    }
    if (alert->candid == FAULT_AT) {
        fault<<<1, 1>>>();
        cudaStreamSynchronize(0);
    }
}

static void a_fault_ends_the_run_and_acknowledges_nothing_unfinished(void **state)
{
    (void)state;
    starling_error err;
    sl_device device;
    if (sl_cuda_backend.describe(0, &device, &err) != STARLING_OK) {
        print_message("needs a GPU (%s)\n", err.message);
        skip();
    }
    begin_script(1, MOST_ALERTS);
    play.device = "cuda";
    play.amend = add_supernova_then_fault;
    sl_pipeline_stats stats;
    assert_int_equal(run_script(0, &stats, &err), STARLING_DEVICE_FAULT);
    CHECK(strstr(err.message, "CUDA: "), "%s", err.message);
    print_message("%s; %d acknowledged\n", err.message, play.acknowledged);
    assert_in_range(play.acknowledged, 1, FAULT_AT - 1);
    assert_int_equal(play.acknowledged, play.flushed);
    assert_int_equal(stats.fitted, play.flushed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_ends_the_run_and_acknowledges_nothing_unfinished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
