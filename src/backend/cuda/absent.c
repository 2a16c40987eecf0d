/* The CUDA interface in a build without CUDA. */
#include "backend/backend.h"

static starling_status absent(starling_error *err)
{
    return sl_fail(err, STARLING_UNAVAILABLE, "this starling was built without CUDA");
}

starling_status sl_cuda_open(const sl_backend_plan *plan, sl_backend **backend, starling_error *err)
{
    (void)plan;
    *backend = NULL;
    return absent(err);
}

starling_status sl_cuda_device_count(int *count, starling_error *err)
{
    *count = 0;
    return absent(err);
}

starling_status sl_cuda_describe(int device, sl_cuda_device *about, starling_error *err)
{
    (void)device;
    *about = (sl_cuda_device){0};
    return absent(err);
}

bool sl_cuda_covers(const sl_model *model, starling_error *why)
{
    (void)model;
    (void)absent(why);
    return false;
}

size_t sl_cuda_memory_needed(const sl_backend_plan *plan)
{
    (void)plan;
    return 0;
}

void *sl_cuda_pinned_alloc(int device, size_t bytes)
{
    (void)device;
    (void)bytes;
    return NULL;
}

void sl_cuda_pinned_free(int device, void *memory)
{
    (void)device;
    (void)memory;
}
