/* Columns' units and meanings, as astronomers' programs look for them. */
#pragma once

#include "record/fields.h"

#define SL_CREATOR "starling " STARLING_VERSION

/* In the spelling that FITS, the Virtual Observatory and astropy share; "" if it has none. */
const char *sl_standard_unit(const sl_field *field);

/* Its Unified Content Descriptor, by which TOPCAT finds positions; "" for most. */
const char *sl_content_descriptor(const sl_field *field);

/* Appends astropy's YAML description of the table, with `prefix` before each line. */
void sl_astropy_yaml(sl_buffer *text, const sl_schema *schema, const char *prefix);
