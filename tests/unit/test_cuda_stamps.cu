/* The stamps' kernel against the host's decoder, on thousands of sound and damaged stamps. */
#include "backend/cuda/stamps/stamps.cuh"

extern "C" {
#include "codec/packed_stamp.h"
#include "support/check.h"
#include "support/gzip_samples.h"
}

#include <stdlib.h>

enum { ALERTS = 2000, STAMPS = ALERTS * SL_STAMP_COUNT };

static void test_the_kernel_accepts_what_its_host_build_does_and_gives_the_hosts_pixels(void **)
{
    sl_device device;
    starling_error err;
    if (sl_cuda_describe(0, &device, &err) != STARLING_OK) {
        print_message("needs a GPU\n");
        skip();
    }
    static sl_buffer gzipped[STAMPS];
    static sl_packed_image packed[ALERTS];
    static uint8_t usable[ALERTS];
    size_t image_bytes = (size_t)ALERTS * SL_IMAGE_FLOATS * sizeof(float);
    float *planes = (float *)calloc(1, image_bytes), *on_device, expected[SL_STAMP_FLOATS];
    for (int i = 0; i < STAMPS; i++) {
        sl_random random = {(uint64_t)i};
        make_random_stamp(&random, (stamp_form)SL_MIN(i % 4, STAMP_DAMAGED), &gzipped[i]);
        packed[i / SL_STAMP_COUNT].bytes[i % SL_STAMP_COUNT] =
            sl_stamp_pack(sl_buffer_bytes(&gzipped[i]), planes + (size_t)i * SL_STAMP_FLOATS);
    }
    sl_batch batch = {ALERTS, ALERTS};
    batch.packed = packed;
    batch.usable = usable;
    sl_backend_plan plan = {};
    plan.batch_size = ALERTS;
    plan.edge_stamps = STARLING_EDGE_CENTRE;

    void *memory;
    sl_cuda_stamps stamps = {};
    assert_int_equal(cudaMalloc(&memory, sl_cuda_stamps_device_bytes(ALERTS)), cudaSuccess);
    assert_int_equal(cudaMalloc(&on_device, image_bytes), cudaSuccess);
    CHECK_OK(sl_cuda_stamps_open(&stamps, &plan, memory, NULL, &err));
    assert_int_equal(cudaMemcpy(on_device, planes, image_bytes, cudaMemcpyDefault), cudaSuccess);
    assert_int_equal(sl_cuda_stamps_submit(&stamps, &batch, on_device), cudaSuccess);
    assert_int_equal(cudaMemcpy(planes, on_device, image_bytes, cudaMemcpyDefault), cudaSuccess);
    sl_cuda_stamps_collect(&stamps, &batch);

    int accepted = 0;
    for (int alert = 0; alert < ALERTS; alert++) {
        bool refused = false;
        for (int i = alert * SL_STAMP_COUNT; i < (alert + 1) * SL_STAMP_COUNT; i++) {
            const float *plane = planes + (size_t)i * SL_STAMP_FLOATS;
            sl_bytes stamp = sl_buffer_bytes(&gzipped[i]);
            bool decoded = decode_as_gpu(stamp, plan.edge_stamps, expected);
            for (int pixel = 0; pixel < SL_STAMP_FLOATS; pixel++)
                CHECK(plane[pixel] == expected[pixel], "stamp %d, pixel %d", i, pixel);
            CHECK(!decoded || host_gives_plane(stamp, plan.edge_stamps, plane), "stamp %d", i);
            refused |= !decoded && packed[alert].bytes[i % SL_STAMP_COUNT];
            accepted += decoded;
            sl_buffer_free(&gzipped[i]);
        }
        CHECK(packed[alert].refused == refused, "alert %d", alert);
    }
    assert_int_in_range(accepted, STAMPS / 4, STAMPS / 2);
    sl_cuda_stamps_close(&stamps);
    cudaFree(memory);
    cudaFree(on_device);
    free(planes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            test_the_kernel_accepts_what_its_host_build_does_and_gives_the_hosts_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
