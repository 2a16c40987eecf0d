/* Times the stamps' kernel on a batch made of the given alerts, with its data on the device. */
#include "backend/cuda/stamps/stamps.cuh"

extern "C" {
#include "archive/files.h"
#include "base/order.h"
#include "codec/packed_stamp.h"
}

#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>

enum { ALERTS = 750, RUNS = 21 };

static const size_t IMAGE_BYTES = (size_t)ALERTS * SL_IMAGE_FLOATS * sizeof(float);

/* Goes through the input again until the batch is full. */
static starling_status fill(const char *path, sl_batch *batch, starling_error *err)
{
    sl_source *source;
    sl_files_options options = {};
    SL_TRY(sl_files_open(&path, 1, &options, &source, err));
    sl_alert alert = {};
    for (bool rewound = false; batch->count < ALERTS; sl_alert_clear(&alert)) {
        sl_read outcome = source->read(source, 0, &alert, err);
        if (outcome == SL_READ_END && rewound && batch->count == 0)
            return sl_fail(err, STARLING_BAD_INPUT, "no alert has stamps of the usual form");
        if ((rewound = outcome == SL_READ_END))
            sl_files_rewind(source);
        int packed = 0;
        for (int i = 0; outcome == SL_READ_ALERT && i < SL_STAMP_COUNT; i++) {
            float *plane =
                batch->images + (size_t)(batch->count * SL_STAMP_COUNT + i) * SL_STAMP_FLOATS;
            uint16_t bytes = sl_stamp_pack(sl_buffer_bytes(&alert.stamps[i]), plane);
            packed += (batch->packed[batch->count].bytes[i] = bytes) > 0;
        }
        batch->count += packed == SL_STAMP_COUNT;
    }
    sl_alert_free(&alert);
    source->close(source);
    return STARLING_OK;
}

static starling_status run(const char *path, starling_error *err)
{
    static sl_packed_image packed[ALERTS];
    sl_batch batch = {};
    batch.packed = packed;
    sl_device device;
    SL_TRY(sl_cuda_describe(0, &device, err));
    SL_CUDA_TRY(cudaMallocHost(&batch.images, IMAGE_BYTES));
    SL_TRY(fill(path, &batch, err));

    sl_backend_plan plan = {};
    plan.batch_size = ALERTS;
    sl_cuda_stamps stamps = {};
    void *memory;
    float *images;
    cudaEvent_t start, end;
    SL_CUDA_TRY(cudaMalloc(&memory, sl_cuda_stamps_device_bytes(ALERTS)));
    SL_CUDA_TRY(cudaMalloc(&images, IMAGE_BYTES));
    SL_CUDA_TRY(cudaEventCreate(&start));
    SL_CUDA_TRY(cudaEventCreate(&end));
    SL_TRY(sl_cuda_stamps_open(&stamps, &plan, memory, NULL, err));
    for (int count : {(int)ALERTS, 1}) {
        float times[RUNS];
        batch.count = count;
        for (float &time : times) {
            SL_CUDA_TRY(cudaMemcpyAsync(images, batch.images, IMAGE_BYTES, cudaMemcpyDefault));
            SL_CUDA_TRY(cudaEventRecord(start));
            SL_CUDA_TRY(sl_cuda_stamps_submit(&stamps, &batch, images));
            SL_CUDA_TRY(cudaEventRecord(end));
            SL_CUDA_TRY(cudaEventSynchronize(end));
            SL_CUDA_TRY(cudaEventElapsedTime(&time, start, end));
        }
        qsort(times, RUNS, sizeof *times, sl_order_floats);
        sl_cuda_stamps_collect(&stamps, &batch);
        int refused = 0;
        for (int slot = 0; slot < count; slot++)
            refused += packed[slot].refused;
        printf("{\"stamps\":%d,\"ms\":%.3f,\"alerts_refused\":%d,\"device\":\"%s\"}\n",
               count * SL_STAMP_COUNT, times[RUNS / 2], refused, device.name);
    }
    return STARLING_OK;
}

int main(int argc, char **argv)
{
    starling_error err = {STARLING_BAD_ARGUMENT, "usage: stamps ALERTS"};
    if (argc == 2 && run(argv[1], &err) == STARLING_OK)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return 1;
}
