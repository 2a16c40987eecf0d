/* Which column of a table holds what. */
#pragma once

#include "base/error.h"
#include "table/table.h"

typedef enum {
    SL_ROLE_ID,
    SL_ROLE_TIME,
    SL_ROLE_BAND,
    SL_ROLE_MAG,
    SL_ROLE_MAG_ERR,
    SL_ROLE_FLUX,
    SL_ROLE_FLUX_ERR,
    SL_ROLE_ZP,
    SL_ROLE_ISDIFFPOS,
    SL_ROLE_MAGSYS,
    SL_ROLE_LIMIT,    /* the limiting magnitude */
    SL_ROLE_IS_LIMIT, /* marks the rows that are upper limits */
    SL_ROLE_RA,
    SL_ROLE_DEC,
    SL_ROLE_COUNT
} sl_role;

enum { SL_COLUMN_NAME_SIZE = 128 };

/* The user's word on some roles; all zeros leaves every one to be recognised. */
typedef struct {
    bool given[SL_ROLE_COUNT];
    char names[SL_ROLE_COUNT][SL_COLUMN_NAME_SIZE]; /* empty: no column has this role */
} sl_column_choice;

/* Adds the pairs of a text such as "time=epoch,flux=counts,zp=25". */
starling_status sl_column_choice_parse(sl_column_choice *choice, const char *text,
                                       starling_error *err);

/* A bit for each role that a column of this name could have. Columns with none are never read. */
unsigned sl_roles_of_name(const sl_column_choice *choice, const char *name);

/* Whether these roles are enough for a light curve, but perhaps for a zero point. */
bool sl_roles_suffice(unsigned roles);

typedef struct {
    const sl_column *columns[SL_ROLE_COUNT]; /* NULL if absent; a value comes with its error */
    double flux_zp, flux_err_zp; /* where there is a flux but no column of zero points */
    bool ids_by_band; /* IRSA's table, whose `oid` differs from band to band of one star */
} sl_roles;

/* STARLING_BAD_INPUT if a needed column is missing, or two could be it. */
starling_status sl_roles_assign(const sl_column_choice *choice, const sl_table *table,
                                sl_roles *roles, starling_error *err);
