/* What a header says of the units of its columns, and so of the zero point of its fluxes. */
#pragma once

#include "table/photometry/roles.h"

/* Completes `roles`, whose columns are those of `found`. A flux with no zero point is dropped if
 * there are magnitudes. STARLING_BAD_INPUT if there are none, or a unit does not suit its role. */
starling_status sl_settle_units(const sl_column_choice *choice, const sl_table *table,
                                const sl_layout *layout, const sl_heading *const *found,
                                sl_roles *roles, starling_error *err);
