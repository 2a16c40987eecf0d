/* A folder with one SVG file for each object. */
#pragma once

#include "table/curve_set.h"

/* The file is named after the object, with %XX for each byte that is not safe in a name.
 * STARLING_BAD_ARGUMENT if a file that is not a plot of ours has that name. */
starling_status sl_plot_folder_add(const char *folder, const sl_named_curve *curve,
                                   const sl_result *result, starling_error *err);

bool sl_plot_folder_has(const char *folder, const char *object_id);
