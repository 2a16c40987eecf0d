#include "model/network.h"

#include <stdlib.h>

typedef struct weight_block {
    struct weight_block *next;
    _Alignas(max_align_t) float values[];
} weight_block;

float *sl_network_floats(sl_network *network, size_t count)
{
    weight_block *block = calloc(1, sizeof *block + count * sizeof(float));
    if (!block)
        return NULL;
    block->next = network->storage;
    network->storage = block;
    return block->values;
}

void sl_network_free(sl_network *network)
{
    if (!network)
        return;
    for (weight_block *block = network->storage, *next; block; block = next) {
        next = block->next;
        free(block);
    }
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
