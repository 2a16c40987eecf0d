/* The rows that a CSV or JSON Lines file has from an earlier run. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "results/output_options.h"

/* Finds where the whole rows end, since a kill or a crash may have left part of a row, or zeros.
 * Tells `candids`, if it can hear, of each. */
starling_status sl_earlier_rows_scan(const char *path, bool csv, sl_resumer candids, off_t *size,
                                     starling_error *err);

/* Copies a CSV file of whole rows to `to`, with `header` after its own and as many empty cells
 * after each row. */
starling_status sl_earlier_rows_widen(const char *path, const char *header, FILE *to,
                                      starling_error *err);
