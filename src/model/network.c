#include "model/network.h"

#include "model/arena.h"

#include <stdlib.h>

float *sl_network_floats(sl_network *network, size_t count)
{
    sl_arena arena = {.blocks = network->storage, .bytes_left = SIZE_MAX};
    float *values = sl_arena_take(&arena, count, sizeof *values);
    network->storage = arena.blocks;
    return values;
}

void sl_network_free(sl_network *network)
{
    if (!network)
        return;
    sl_arena_free(&(sl_arena){.blocks = network->storage});
    free(network);
}

const char *sl_architecture_name(sl_architecture architecture)
{
    static const char *const names[] = {
        [SL_ARCHITECTURE_ACAI] = "ACAI",
        [SL_ARCHITECTURE_BTSBOT1] = "BTSbot v1",
        [SL_ARCHITECTURE_CONVNEXT] = "BTSbot v2 (ConvNeXt)",
    };
    return names[architecture];
}
