#include "support/results.h"

#include <stdio.h>

void random_result(const sl_schema *schema, sl_random *random, double null_share, sl_result *result)
{
    sl_result_blank(schema, result);
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *field = schema->columns[i];
        uint64_t bits = sl_random_bits(random);
        char name[16];
        snprintf(name, sizeof name, "Z%06x", (unsigned)(bits >> 40));
        sl_value value = {.integer = (int64_t)(bits >> 2), .text = name};
        if (field->type == SL_FIELD_BOOL || field->type == SL_FIELD_INT32)
            value.integer %= field->type == SL_FIELD_BOOL ? 2 : 300;
        else if (field->type == SL_FIELD_BAND)
            value.text = sl_band_names[bits % 3];
        else if (field->type == SL_FIELD_REASONS)
            value.text = bits % 2 ? "" : "bad_stamp: one; two\ntoo_few_points: 2 in g, 1 in r";
        else if (field->type == SL_FIELD_WARNING)
            value.text = "";
        value.number = sl_random_uniform(random, field->is_score ? 0 : -1, 1) *
                       (field->is_score ? 1 : pow(10, (double)(bits % 8) - 3));
        value.null = sl_field_is_number(field) && sl_random_uniform(random, 0, 1) < null_share;
        sl_field_set(field, result, value);
    }
}

const sl_engine_info *engine_without_models(void)
{
    static const sl_model_set none;
    static const sl_engine_info engine = {.device = "cpu (1 thread)", .models = &none};
    return &engine;
}
