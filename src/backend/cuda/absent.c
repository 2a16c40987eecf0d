/* The CUDA backend in a build without CUDA: it has no devices. */
#include "backend/backend.h"

static starling_status count_devices(int *count, starling_error *err)
{
    *count = 0;
    return sl_fail(err, STARLING_UNAVAILABLE, "this starling was built without CUDA");
}

static bool covers(const sl_model *model, starling_error *why)
{
    (void)model;
    return count_devices(&(int){0}, why) == STARLING_OK;
}

const sl_backend_kind sl_cuda_backend = {"cuda", .covers = covers, .count_devices = count_devices};
