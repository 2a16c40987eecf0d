/* Recognises our architectures in an ONNX graph. */
#pragma once

#include "model/onnx_file.h"

/* Gives a network only if it computes the graph's score for one alert. Otherwise `why` names the
 * first thing that does not fit. */
starling_status sl_network_match(sl_onnx_file *file, sl_network **network, starling_error *why);
