/* The user's word on how tables are to be read. */
#pragma once

#include "base/error.h"
#include "table/names.h"
#include "table/photometry/layouts.h"

enum { SL_COLUMN_NAME_SIZE = 128, SL_MAX_BAND_ALIASES = 64, SL_NO_BAND = -1 };

typedef struct {
    struct {
        char name[SL_WORD_SIZE];
        int band; /* a starling_band, or SL_NO_BAND to leave its rows out */
    } items[SL_MAX_BAND_ALIASES];
    size_t count;
} sl_band_aliases;

/* All zeros leaves everything to be recognised. */
typedef struct {
    bool given[SL_ROLE_COUNT];
    char names[SL_ROLE_COUNT][SL_COLUMN_NAME_SIZE]; /* empty: no column has this role */
    sl_band_aliases bands;
    bool keep_flagged; /* rows that a survey's quality rule would leave out */
} sl_column_choice;

/* Adds the pairs of a text such as "time=epoch,flux=counts,zp=25". */
starling_status sl_column_choice_parse(sl_column_choice *choice, const char *text,
                                       starling_error *err);

/* Adds the pairs of a text such as "X=g,Y=r,w=". */
starling_status sl_band_aliases_parse(sl_band_aliases *aliases, const char *text,
                                      starling_error *err);

/* The column, from 1, that a role is given by number; else 0. Users count from 1, unless one of
 * their numbers is 0. */
size_t sl_chosen_position(const sl_column_choice *choice, sl_role role);

/* If numbers alone give all that a light curve needs, the highest; else 0. */
size_t sl_choice_needs_no_header(const sl_column_choice *choice);
