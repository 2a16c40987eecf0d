/* Untrained networks, for demos and tests. */
#pragma once

#include "model/network.h"

/* A network of the released shape with seeded random weights, scaled so that real stamps and raw
 * features both move the score and do not saturate it. NULL if memory runs out. */
sl_network *sl_network_generate(sl_architecture architecture, uint64_t seed);
