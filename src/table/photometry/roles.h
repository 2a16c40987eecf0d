/* How a table is to be read: which column holds what. It follows from the header alone. */
#pragma once

#include "table/photometry/headings.h"

enum { SL_MAX_BAND_COLUMNS = 20, SL_MAX_QUALITY_CHECKS = 32 };

typedef struct {
    const sl_column *columns[SL_ROLE_COUNT]; /* NULL if absent; a value comes with its error */
    char band[SL_WORD_SIZE];                 /* of every row, if no column holds it */
    double flux_zp, flux_err_zp;  /* where there is a flux but no column of zero points */
    const char *zp_source;        /* for the account, such as "from the unit" */
    const sl_column *unused_flux; /* for want of a zero point */
    double mag_err_scale;
    bool vega; /* the header says that the magnitudes are */
} sl_roles;

typedef struct {
    const sl_layout *layout;
    sl_roles views[SL_MAX_BAND_COLUMNS]; /* one, or one for each band that has its own columns */
    size_t view_count;
    bool wide;
    struct {
        const sl_quality_rule *rule;
        const sl_column *column;
    } checks[SL_MAX_QUALITY_CHECKS];
    size_t check_count;
} sl_plan;

/* Needs no rows, and points into `table->columns`. STARLING_BAD_INPUT if a needed column is
 * missing, or two could be it. */
starling_status sl_plan_table(const sl_column_choice *choice, const sl_table *table, sl_plan *plan,
                              starling_error *err);

bool sl_plan_reads(const sl_plan *plan, const sl_column *column);
