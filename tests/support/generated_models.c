#include "support/generated_models.h"

#include "simulate/network.h"
#include "support/check.h"

#include <stdio.h>

uint32_t add_generated(sl_model_set *set, sl_architecture architecture, int count)
{
    uint32_t mask = 0;
    for (int i = 0; i < count; i++) {
        mask |= 1u << set->count;
        sl_model *model = &set->models[set->count++];
        snprintf(model->name, sizeof model->name, "generated_%d", set->count);
        model->network = sl_network_generate(architecture, (uint64_t)set->count);
        model->feature_set =
            architecture == SL_ARCHITECTURE_ACAI ? SL_FEATURES_ACAI : SL_FEATURES_BTSBOT;
        CHECK(model->network, "out of memory");
    }
    return mask;
}
