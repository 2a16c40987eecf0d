/* Writes generated networks as ONNX files. */
#pragma once

#include "model/network.h"

/* Appends a file with the inputs and output of the released network of that architecture, marked
 * untrained. False if memory runs out. */
bool sl_network_write_untrained(const sl_network *network, sl_buffer *file);
