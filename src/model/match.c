#include "model/match.h"

starling_status sl_network_match(sl_onnx_file *file, sl_network **network, starling_error *why)
{
    (void)file;
    *network = NULL;
    return sl_fail(why, STARLING_UNAVAILABLE, "no architecture is recognised yet");
}
