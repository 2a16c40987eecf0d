#include "science/boom_rules.h"

#include <stddef.h>

const sl_boom_rules *sl_boom_rules_of(sl_boom_version version)
{
    static const sl_boom_rules versions[] = {
        [SL_BOOM_2026_08] = {0},
        [SL_BOOM_2026_10] = {.positive_photstats = true},
    };
    return version == SL_BOOM_AUTO ? NULL : &versions[version];
}
