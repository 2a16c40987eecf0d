/* Where a table keeps each row's place on the sky. */
#pragma once

#include "table/table_file.h"

/* One column; or, as in journals' tables, a sign and three parts. -1 for a column that is not
 * there.
 */
typedef struct {
    int parts[3], sign;
    double degrees; /* in the unit of a plain number */
} sl_angle_columns;

typedef struct {
    sl_angle_columns ra, dec;
} sl_position_columns;

/* For sl_table_options.rate. */
int sl_rate_positions(const void *context, const char *const *names, size_t count);

starling_status sl_positions_find(const sl_table_file *file, sl_position_columns *columns,
                                  starling_error *err);

/* Of the current row, in degrees. */
starling_status sl_positions_read(const sl_table_file *file, const sl_position_columns *columns,
                                  double *ra, double *dec, starling_error *err);
