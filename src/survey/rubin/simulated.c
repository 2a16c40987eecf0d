#include "survey/rubin/simulated.h"

const sl_sim_member sl_sim_members[SL_SIM_SOURCE_MEMBERS] = {
    {"diaSourceId", SL_SIM_LONG},      {"visit", SL_SIM_LONG},      {"detector", SL_SIM_INT},
    {"midpointMjdTai", SL_SIM_DOUBLE}, {"ra", SL_SIM_DOUBLE},       {"dec", SL_SIM_DOUBLE},
    {"diaObjectId", SL_SIM_LONG},      {"psfFlux", SL_SIM_FLOAT},   {"psfFluxErr", SL_SIM_FLOAT},
    {"band", SL_SIM_STRING},           {"ssObjectId", SL_SIM_LONG}, {"apFlux", SL_SIM_FLOAT},
    {"reliability", SL_SIM_FLOAT},     {NULL, SL_SIM_FLOAT, 38},    {NULL, SL_SIM_BOOLEAN, 38},
    {NULL, SL_SIM_DOUBLE, 4},          {NULL, SL_SIM_INT, 5}};

static void describe(sl_buffer *json, const char *record, int members)
{
    static const char *const types[] = {"boolean", "int", "long", "float", "double", "string"};
    sl_buffer_printf(json, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":[", record);
    for (int i = 0; i < members; i++) {
        const sl_sim_member *member = &sl_sim_members[i];
        const char *type = types[member->type];
        for (int copy = 0; copy < SL_MAX(member->spares, 1); copy++) {
            sl_buffer_text(json, i ? ",{\"name\":\"" : "{\"name\":\"");
            if (member->name)
                sl_buffer_text(json, member->name);
            else
                sl_buffer_printf(json, "spare_%s_%d", type, copy);
            sl_buffer_printf(json,
                             i < SL_SIM_REQUIRED_MEMBERS ? "\",\"type\":\"%s\"}"
                                                         : "\",\"type\":[\"null\",\"%s\"]}",
                             type);
        }
    }
    sl_buffer_text(json, "]}");
}

void sl_simulated_schema_write(sl_buffer *json)
{
    sl_buffer_text(json,
                   "{\"type\":\"record\",\"name\":\"alert\",\"namespace\":\"starling.simulated\","
                   "\"fields\":[{\"name\":\"diaSourceId\",\"type\":\"long\"},"
                   "{\"name\":\"diaSource\",\"type\":");
    describe(json, "diaSource", SL_SIM_SOURCE_MEMBERS);
    sl_buffer_text(
        json,
        "},{\"name\":\"prvDiaSources\",\"type\":[\"null\",{\"type\":\"array\",\"items\":"
        "\"diaSource\"}]},"
        "{\"name\":\"prvDiaForcedSources\",\"type\":[\"null\",{\"type\":\"array\",\"items\":");
    describe(json, "diaForcedSource", SL_SIM_FORCED_MEMBERS);
    sl_buffer_text(json, "}]},{\"name\":\"cutoutScience\",\"type\":[\"null\",\"bytes\"]},"
                         "{\"name\":\"cutoutTemplate\",\"type\":[\"null\",\"bytes\"]},"
                         "{\"name\":\"cutoutDifference\",\"type\":[\"null\",\"bytes\"]}]}");
}
