/* The ConvNeXt kernels on shapes and weights that the released file might turn out to have. */
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/classifier.cuh"

extern "C" {
#include "support/check.h"
#include "support/generated_models.h"
#include "support/scoring.h"
}

static const double LOGIT_LIMIT = 0.03;

struct fixture {
    sl_model_set set;
    sl_batch batch;
    sl_network *network;
    sl_convnext_stage *stages;
};

/* More alerts than the GPU has multiprocessors, so that a block of threads takes several. */
enum { ALERTS = 300 };
static const int CHECKED_SLOTS[] = {0, 8, 141, ALERTS - 1};

static int set_up(void **state)
{
    fixture *f = (fixture *)calloc(1, sizeof *f);
    CHECK(f, "out of memory");
    add_generated(&f->set, SL_ARCHITECTURE_CONVNEXT, 1);
    f->batch = random_inputs(ALERTS, 1);
    f->network = f->set.models[0].network;
    f->stages = f->network->convnext.stages;
    *state = f;
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = (fixture *)*state;
    free_inputs(&f->batch);
    sl_models_free(&f->set);
    free(f);
    return 0;
}

static void score_or_skip(fixture *f)
{
    starling_error err;
    CHECK(sl_cuda_backend.covers(&f->set.models[0], &err), "%s", err.message);
    sl_device device;
    if (sl_cuda_backend.describe(0, &device, &err) != STARLING_OK) {
        print_message("needs a GPU (%s)\n", err.message);
        skip();
    }
    sl_backend_plan plan = {&f->set};
    plan.tasks = 1;
    plan.batch_size = ALERTS;
    plan.workers = 1;
    sl_backend *backend;
    CHECK_OK(sl_cuda_backend.open(&plan, &backend, &err));
    CHECK_OK(backend->submit(backend, 0, &f->batch, &err));
    CHECK_OK(backend->wait(backend, 0, &f->batch, &err));
    backend->close(backend);
}

static double logit(double score) { return log(score / (1 - score)); }

static void check_logits(fixture *f)
{
    score_or_skip(f);
    double largest = 0;
    for (int slot : CHECKED_SLOTS) {
        double got = logit(f->batch.scores[slot * SL_MAX_MODELS]);
        double want = logit(reference_score(&f->set.models[0], &f->batch, slot));
        CHECK(close_to(got, want, 0, LOGIT_LIMIT), "alert %d: %.5f, but the reference gives %.5f",
              slot, got, want);
        largest = fmax(largest, fabs(got - want));
    }
    print_message("largest error in logit: %.1e\n", largest);
}

/* Generated weights belong to the test's own network. */
static void scale(const float *values, int count, float factor)
{
    for (int i = 0; i < count; i++)
        const_cast<float *>(values)[i] *= factor;
}

static void test_other_depths(void **state)
{
    fixture *f = (fixture *)*state;
    static const int depths[] = {3, 1, SL_MAX_STAGE_BLOCKS, 3};
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        sl_convnext_stage *stage = &f->stages[s];
        for (int b = stage->block_count; b < depths[s]; b++)
            stage->blocks[b] = stage->blocks[b - stage->block_count];
        stage->block_count = depths[s];
    }
    check_logits(f);
}

static void test_stages_without_blocks(void **state)
{
    fixture *f = (fixture *)*state;
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++)
        f->stages[s].block_count = 0;
    check_logits(f);
}

/* ConvNeXt-atto's widths. Each layer reads the start of the wider one's weights. */
static void test_narrower_layers(void **state)
{
    fixture *f = (fixture *)*state;
    static const int widths[] = {SL_STAMP_COUNT, 40, 80, 160, 320};
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        int width = widths[s + 1];
        f->stages[s].entry.inputs = widths[s];
        f->stages[s].entry.outputs = width;
        for (sl_convnext_block &block : f->stages[s].blocks) {
            block.depthwise.inputs = block.depthwise.outputs = width;
            block.expand.inputs = block.project.outputs = width;
            block.expand.outputs = block.project.inputs = 3 * width + 1;
        }
    }
    sl_dense *joint = f->network->head.joint.layers;
    joint[0].inputs -= f->network->embedding_size - widths[SL_CONVNEXT_STAGES];
    joint[0].outputs = joint[1].inputs = 77;
    f->network->embedding_size = widths[SL_CONVNEXT_STAGES];
    check_logits(f);
}

static void test_each_norm_has_its_own_epsilon(void **state)
{
    fixture *f = (fixture *)*state;
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        f->stages[s].norm.epsilon = 0.5f * (float)(s + 1);
        f->stages[s].blocks[1].norm.epsilon = 3;
    }
    f->network->convnext.final_norm.epsilon = 5;
    check_logits(f);
}

/* Training leaves a few channels far larger than the rest, and some gammas near their start. */
static void test_outlying_channels_and_tiny_gammas(void **state)
{
    fixture *f = (fixture *)*state;
    for (int s = 0; s < SL_CONVNEXT_STAGES; s++) {
        scale(f->stages[s].blocks[0].gamma, 2, 1000);
        scale(f->stages[s].blocks[1].gamma, f->stages[s].entry.outputs / 2, 1e-6f);
    }
    check_logits(f);
}

/* A stem that ignores the level of the sky sees only what plain float16 pixels would round off. */
static void test_faint_structure_on_a_bright_sky(void **state)
{
    fixture *f = (fixture *)*state;
    const sl_conv *stem = &f->stages[0].entry;
    float *weight = const_cast<float *>(stem->weight);
    for (int i = 0; i < stem->outputs * SL_STAMP_COUNT * 16; i += 2)
        weight[i + 1] = -weight[i];
    scale(stem->bias, stem->outputs, 0);
    for (size_t i = 0; i < (size_t)ALERTS * SL_IMAGE_FLOATS; i++)
        f->batch.images[i] = 1.0f / SL_STAMP_SIDE + 0.002f * f->batch.images[i];
    check_logits(f);
}

static void test_a_bad_image_spoils_only_its_own_score(void **state)
{
    fixture *f = (fixture *)*state;
    static const int spoilt[] = {7, 9, 140};
    static const float pixels[] = {NAN, INFINITY, 1e9f};
    for (size_t i = 0; i < SL_COUNT(spoilt); i++)
        f->batch.images[(size_t)spoilt[i] * SL_IMAGE_FLOATS + 30 * SL_STAMP_STRIDE] = pixels[i];
    check_logits(f);
    int missing = 0;
    for (int slot = 0; slot < ALERTS; slot++)
        missing += isnan(f->batch.scores[slot * SL_MAX_MODELS]);
    assert_int_equal(missing, SL_COUNT(spoilt));
    for (int slot : spoilt)
        assert_true(isnan(f->batch.scores[slot * SL_MAX_MODELS]));
}

static void test_a_residual_beyond_float16_gives_no_score(void **state)
{
    fixture *f = (fixture *)*state;
    scale(f->stages[2].blocks[0].gamma, 8, 1e6f);
    score_or_skip(f);
    for (int slot = 0; slot < ALERTS; slot++)
        assert_true(isnan(f->batch.scores[slot * SL_MAX_MODELS]));
}

static void test_larger_layers_are_refused_with_the_cause(void **state)
{
    fixture *f = (fixture *)*state;
    const struct {
        int *size, value;
        const char *cause;
    } cases[] = {
        {&f->stages[0].entry.outputs, 80, "stage 1 has 80 channels"},
        {&f->stages[2].blocks[5].expand.outputs, 1025, "stage 3 expands to 1025 channels"},
        {&f->stages[1].blocks[0].depthwise.kernel, 5, "depthwise kernel of side 5"},
        {&f->network->head.joint.layers[0].outputs, 513, "joint layer has 513 outputs"},
    };
    for (const auto &change : cases) {
        int before = *change.size;
        *change.size = change.value;
        starling_error why;
        assert_false(sl_cuda_backend.covers(&f->set.models[0], &why));
        CHECK(strstr(why.message, change.cause), "%s", why.message);
        *change.size = before;
    }
    assert_true(sl_cuda_backend.covers(&f->set.models[0], NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_other_depths, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_stages_without_blocks, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_narrower_layers, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_each_norm_has_its_own_epsilon, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_outlying_channels_and_tiny_gammas, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_faint_structure_on_a_bright_sky, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_bad_image_spoils_only_its_own_score, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_residual_beyond_float16_gives_no_score, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_larger_layers_are_refused_with_the_cause, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
