/* One row of a table as a point. */
#pragma once

#include "record/point.h"
#include "table/photometry/roles.h"

typedef struct {
    const sl_plan *plan;
    const sl_roles *roles;
    unsigned marks; /* decimal */
    size_t row;
} sl_row;

typedef enum {
    SL_GIVES_POINT, /* a measurement or a limit */
    SL_GIVES_NOTHING,
    SL_GIVES_NO_ERROR, /* a magnitude without one, where that is no fault */
    SL_GIVES_FAULT
} sl_row_yield;

typedef struct {
    sl_row_yield yield;
    sl_point point;
    bool odd_flux; /* the magnitude was taken, as the flux contradicts it */
    sl_role role;  /* of the cell that is at fault */
    const char *fault;
} sl_row_reading;

sl_row_reading sl_row_read(const sl_row *row, starling_band band);

/* Empty if no column has the role. */
const char *sl_row_text(const sl_row *row, sl_role role, char scratch[SL_CELL_SCRATCH]);
sl_cell_kind sl_row_number(const sl_row *row, sl_role role, double *number);

/* The first of the plan's checks that the row fails, or their count. */
size_t sl_row_failed_check(const sl_row *row);

/* The name of the row's magnitude system if that is not AB, else NULL. */
const char *sl_row_other_system(const sl_row *row, char scratch[SL_CELL_SCRATCH]);

/* If the row has a sound magnitude and a flux, by how many magnitudes the flux is the fainter. */
bool sl_row_flux_offset(const sl_row *row, double *offset);

/* If the row has a magnitude, whether it is one that no transient has. */
bool sl_row_mag_is_absurd(const sl_row *row, bool *absurd);
