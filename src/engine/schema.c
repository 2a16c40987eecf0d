#include "engine/schema.h"

starling_status sl_engine_schema(const sl_engine_info *engine, sl_row_kind kind, sl_schema **schema,
                                 starling_error *err)
{
    const char *extra[SL_MAX_MODELS] = {0};
    int count = 0;
    for (int model = SL_STANDARD_MODELS; model < engine->models->count; model++)
        extra[count++] = engine->models->models[model].name;
    return sl_schema_new(kind, extra, count, schema, err);
}
