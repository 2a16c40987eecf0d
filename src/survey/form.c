#include "survey/form.h"

#include <string.h>

const char *const sl_cutout_fields[SL_STAMP_COUNT] = {"cutoutScience", "cutoutTemplate",
                                                      "cutoutDifference"};

bool sl_value_band(const sl_avro_value *value, const char *bands, starling_band *band)
{
    if (value->text.size != 1)
        return false;
    char letter = (char)value->text.data[0];
    while (*bands && *bands != letter)
        bands++;
    for (int i = 0; *bands && i < SL_BAND_COUNT; i++)
        if (sl_band_names[i][0] == letter) {
            *band = (starling_band)i;
            return true;
        }
    return false;
}

starling_status sl_copy_name(const char *field, sl_bytes text, char name[SL_NAME_SIZE],
                             starling_error *err)
{
    if (text.size >= SL_NAME_SIZE)
        return sl_fail(err, STARLING_BAD_INPUT, "%s is longer than the limit of %d bytes", field,
                       SL_NAME_SIZE - 1);
    if (text.size && memchr(text.data, 0, text.size))
        return sl_fail(err, STARLING_BAD_INPUT, "%s holds a NUL byte", field);
    if (text.size)
        memcpy(name, text.data, text.size);
    name[text.size] = '\0';
    return STARLING_OK;
}

/* What follows `outer` in `path`, without the dot; NULL unless `path` is `outer` or lies in it. */
static const char *within(const char *path, const char *outer)
{
    size_t length = strlen(outer);
    if (length == 0 || strcmp(path, outer) == 0)
        return path + length;
    return strncmp(path, outer, length) == 0 && path[length] == '.' ? path + length + 1 : NULL;
}

bool sl_form_wants(const sl_form *form, const char *path, bool stamps)
{
    for (int i = 0; i < SL_FORM_NEEDS && form->needs[i]; i++)
        if (within(form->needs[i], path))
            return true;
    for (const sl_form_part *part = form->parts; part->path; part++) {
        if (part->first_slot >= SL_FORM_STAMP_SLOT && !stamps)
            continue;
        if (within(part->path, path))
            return true;
        const char *name = within(path, part->path);
        for (int i = 0; name && i < part->count; i++)
            if (strcmp(name, part->names[i]) == 0)
                return true;
    }
    return false;
}
