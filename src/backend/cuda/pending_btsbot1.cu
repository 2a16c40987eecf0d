/* This architecture has no kernels yet, so it runs on ONNX Runtime. */
#include "backend/cuda/classifier.cuh"

static bool covers(const sl_network *, starling_error *why)
{
    sl_error_set(why, STARLING_UNAVAILABLE, "its architecture has no kernels yet");
    return false;
}

const sl_classifier_kernels sl_btsbot1_kernels = {covers, NULL, NULL, NULL, NULL, NULL};
