/* A history file's objects as light curves to fit. */
#pragma once

#include "table/curves.h"

/* Adds every object, with the points that an alert after its last one would be fitted to. One
 * whose points are unusable is a bad row. */
starling_status sl_history_add_curves(sl_table_reader *reader, const char *path,
                                      starling_error *err);
