/* One pass over a table's rows, which pass.c makes and summary.c reports. */
#pragma once

#include "table/curves.h"
#include "table/photometry/bands.h"
#include "table/photometry/repeats.h"
#include "table/photometry/rows.h"
#include "table/photometry/snana_head.h"

/* Where a table comes from. */
typedef struct {
    const char *name;          /* starts each message, and may be NULL */
    const char *default_id;    /* for rows, unless the table has a column of ids */
    const sl_snana_head *head; /* may be NULL */
    bool follows_sibling;      /* an earlier table of the same file has been added */
    bool has_siblings;
    size_t bad_rows; /* of its file, so far */
} sl_table_origin;

typedef struct {
    sl_table_reader *reader;
    const sl_table *table;
    sl_table_origin *origin;
    sl_plan *plan;
    sl_row row;
    sl_band_aliases layout_bands;
    sl_band_map bands;

    sl_named_curve *curve; /* of the row before */
    size_t objects, only_id_row;
    struct touched_curve *touched;
    size_t touched_count, touched_capacity;

    size_t measured, limits, no_brightness, no_error, no_band, no_id, odd_fluxes;
    size_t flagged[SL_MAX_QUALITY_CHECKS];
    struct {
        size_t rows;
        char name[SL_CELL_SCRATCH]; /* of the first */
    } other_system;
    struct {
        size_t rows;
        double mags; /* by which the fluxes are fainter than the magnitudes */
        const sl_column *flux, *mag;
    } disagreement;
    sl_repeats repeats;
} sl_table_pass;

/* `plan` is that of `table`, and may be changed. STARLING_BAD_INPUT, with nothing added, if the
 * rows show that the plan is wrong. */
starling_status sl_table_reader_add_planned(sl_table_reader *reader, const sl_table *table,
                                            sl_plan *plan, sl_table_origin *origin,
                                            starling_error *err);

/* Checks a table's magnitudes, and its fluxes against them; it drops fluxes that disagree. */
starling_status sl_cross_check(sl_table_pass *pass, sl_roles *roles, starling_error *err);

/* Enters the finished pass in the reader's account. */
void sl_summarise_pass(const sl_table_pass *pass);
