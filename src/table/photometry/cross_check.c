#include "table/photometry/pass.h"

#include "science/median.h"

#include <stdlib.h>

/* Fluxes disagree with magnitudes if the median offset passes the first of these by three times
 * the scatter, or passes the second. Forced fluxes and alerts' magnitudes differ by less. */
#define LEAST_OFFSET_MAG 0.1
#define MOST_OFFSET_MAG 0.3

enum { LEAST_ROWS = 3 };

static starling_status check_mags(sl_table_pass *pass, const sl_roles *roles, starling_error *err)
{
    size_t mags = 0, absurd = 0;
    bool is_absurd;
    for (pass->row.row = 0; pass->row.row < pass->table->row_count; pass->row.row++)
        if (sl_row_mag_is_absurd(&pass->row, &is_absurd)) {
            mags++;
            absurd += is_absurd;
        }
    if (absurd < LEAST_ROWS || 4 * absurd < mags)
        return STARLING_OK;
    return sl_fail(err, STARLING_BAD_INPUT,
                   "'%s' does not hold apparent magnitudes, as %zu of its %zu values lie outside 0 "
                   "to 35: if they are fluxes, name them with --columns flux=NAME,flux_err=NAME",
                   roles->columns[SL_ROLE_MAG]->name, absurd, mags);
}

starling_status sl_cross_check(sl_table_pass *pass, sl_roles *roles, starling_error *err)
{
    const sl_column **columns = roles->columns;
    if (!columns[SL_ROLE_MAG])
        return STARLING_OK;
    starling_status status = check_mags(pass, roles, err);
    if (!columns[SL_ROLE_FLUX])
        return status;
    if (status != STARLING_OK) { /* absolute or instrumental magnitudes beside good fluxes */
        columns[SL_ROLE_MAG] = columns[SL_ROLE_MAG_ERR] = NULL;
        return STARLING_OK;
    }
    double *offsets = calloc(pass->table->row_count + 1, sizeof *offsets);
    if (!offsets)
        return sl_out_of_memory(err);
    size_t count = 0;
    for (pass->row.row = 0; pass->row.row < pass->table->row_count; pass->row.row++)
        count += sl_row_flux_offset(&pass->row, &offsets[count]);
    double offset = count >= LEAST_ROWS ? sl_value_of_rank(offsets, count, count / 2) : 0;
    for (size_t i = 0; i < count; i++)
        offsets[i] = fabs(offsets[i] - offset);
    double scatter = 1.48 * sl_value_of_rank(offsets, count, count / 2);
    free(offsets);
    if (fabs(offset) <= fmin(LEAST_OFFSET_MAG + 3 * scatter, MOST_OFFSET_MAG))
        return STARLING_OK;

    pass->disagreement.rows += count;
    pass->disagreement.mags = offset;
    pass->disagreement.flux = columns[SL_ROLE_FLUX];
    pass->disagreement.mag = columns[SL_ROLE_MAG];
    /* Magnitudes need no zero point, so they are believed, unless the user gave one. */
    if (pass->reader->choice.given[SL_ROLE_ZP])
        columns[SL_ROLE_MAG] = columns[SL_ROLE_MAG_ERR] = NULL;
    else
        columns[SL_ROLE_FLUX] = columns[SL_ROLE_FLUX_ERR] = columns[SL_ROLE_ZP] = NULL;
    return STARLING_OK;
}
