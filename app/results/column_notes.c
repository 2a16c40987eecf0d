#include "results/column_notes.h"

#include <string.h>

#include "base/text.h"

static const char *look_up(const char *const pairs[][2], const char *key, const char *otherwise)
{
    for (; pairs[0][0]; pairs++)
        if (strcmp(pairs[0][0], key) == 0)
            return pairs[0][1];
    return otherwise;
}

const char *sl_standard_unit(const sl_field *field)
{
    static const char *const units[][2] = {
        {"JD", "d"},        {"day", "d"},         {"AB mag", "mag"}, {"mag/day", "mag/d"},
        {"1/day", "d**-1"}, {"deg/day", "deg/d"}, {"au", "AU"},      {0}};
    bool has_one = sl_field_is_number(field) || sl_field_is_integer(field);
    return has_one ? look_up(units, field->unit, field->unit) : "";
}

const char *sl_content_descriptor(const sl_field *field)
{
    static const char *const descriptors[][2] = {{"object_id", "meta.id;meta.main"},
                                                 {"ra", "pos.eq.ra;meta.main"},
                                                 {"dec", "pos.eq.dec;meta.main"},
                                                 {"jd", "time.epoch"},
                                                 {"mag", "phot.mag"},
                                                 {"mag_err", "stat.error;phot.mag"},
                                                 {"band", "instr.bandpass"},
                                                 {"gal_lat", "pos.galactic.lat"},
                                                 {0}};
    return look_up(descriptors, field->flat, "");
}

/* A JSON string is YAML too, unless it has control characters. */
static void add_pair(sl_buffer *text, const char *key, const char *value)
{
    if (!*value)
        return;
    sl_buffer plain = {0};
    sl_buffer_terminal_text(&plain, value);
    sl_buffer_printf(text, ", %s: ", key);
    sl_buffer_json_string(text, sl_buffer_string(&plain), plain.size);
    text->failed |= plain.failed;
    sl_buffer_free(&plain);
}

void sl_astropy_yaml(sl_buffer *text, const sl_schema *schema, const char *prefix)
{
    static const char *const types[] = {"bool", "int32", "int64", "float32", "float64", "string"};
    sl_buffer_printf(text, "%sdatatype:\n", prefix);
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *field = schema->columns[i];
        sl_buffer_printf(text, "%s- {name: \"%s\", datatype: %s", prefix, field->flat,
                         types[SL_MIN(field->type, SL_FIELD_TEXT)]);
        add_pair(text, "unit", sl_standard_unit(field));
        add_pair(text, "description", field->description);
        sl_buffer_text(text, "}\n");
    }
    sl_buffer_printf(text, "%smeta: {creator: " SL_CREATOR "}\n", prefix);
}
