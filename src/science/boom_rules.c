#include "science/boom_rules.h"

#include <string.h>

#define NAME(name, of_lsst) #name,
#define ON(name, of_lsst) true,
#define OF_LSST(name, of_lsst) of_lsst,

const char *const sl_boom_rule_names[SL_BOOM_RULE_COUNT] = {SL_BOOM_RULES(NAME)};
const char *const sl_boom_version_names[SL_BOOM_VERSIONS] = {"auto", "2026-08", "2026-10"};
const sl_boom_rules sl_boom_lsst_rules = {.on = {SL_BOOM_RULES(OF_LSST)}};

int sl_boom_rule_named(const char *name)
{
    int rule = SL_BOOM_RULE_COUNT - 1;
    while (rule >= 0 && strcmp(name, sl_boom_rule_names[rule]) != 0)
        rule--;
    return rule;
}

const sl_boom_rules *sl_boom_rules_of(sl_boom_version version)
{
    static const sl_boom_rules versions[SL_BOOM_VERSIONS] = {
        [SL_BOOM_2026_10] = {.on = {SL_BOOM_RULES(ON)}}};
    return version == SL_BOOM_AUTO ? NULL : &versions[version];
}
