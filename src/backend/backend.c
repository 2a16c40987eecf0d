#include "backend/backend.h"

const sl_backend_kind *const sl_backend_kinds[SL_BACKEND_KINDS] = {
    &sl_cuda_backend, &sl_ort_backend, &sl_cpu_backend};
