/* All that is known of the ways in which people and services lay out photometry, as tables of data.
 * Columns are given by their simplified names (see sl_name_simplify), with blanks between. */
#pragma once

#include "base/base.h"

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
    SL_ROLE_STATUS,   /* a word for the magnitude's kind, such as "limit" or "negative" */
    SL_ROLE_DETECTED, /* false where nothing was seen, though a flux may have been measured */
    SL_ROLE_RA,
    SL_ROLE_DEC,
    SL_ROLE_COUNT
} sl_role;

/* Where `ranked`, a table may well have several of the names, which agree, and the first listed is
 * used. Elsewhere a second one is a question for the user. */
typedef struct {
    const char *key, *names;
    bool ranked;
    const char *rarer_names; /* only if none of `names` is there */
    /* Failing those, a name that holds one of `parts` and none of `not_parts`. A magnitude or a
     * flux that is found so needs an error that is named after it. */
    const char *parts, *not_parts;
} sl_role_names;

extern const sl_role_names sl_role_table[SL_ROLE_COUNT];

/* What stands before or after a value's name in that of its error, and errors that name none. */
extern const char sl_error_prefixes[], sl_error_suffixes[], sl_bare_errors[];

/* Keys of a header that state the zero point. */
extern const char sl_zero_point_keys[];

typedef enum { SL_NO_ERROR_IS_FAULT, SL_NO_ERROR_IS_LIMIT, SL_NO_ERROR_IS_USUAL } sl_no_error;

/* The first layout whose `signature` a table has all of applies. */
typedef struct {
    const char *name, *signature;
    const char *key, *key_holds; /* also needed, if given: a key of the header, with this in it */
    const char *columns[SL_ROLE_COUNT]; /* the first that is there takes the role; "" is none */
    double zp;                          /* of fluxes that state no unit; 0 if there is no custom */
    const char *zp_key;                 /* of the header, which overrules `zp` */
    const char *bands;                  /* as for --bands */
    bool forced; /* every row is a measurement, so a magnitude stands for a flux with a sign */
    sl_no_error no_error; /* what a magnitude without an error means */
    double separator;     /* a time that marks the end of an object; 0 if there is none */
} sl_layout;

extern const sl_layout sl_layouts[]; /* the last has no signature and no name */

typedef enum {
    SL_BAD_OUTSIDE, /* `low` to `high`. 0 and -999 stand for unknown, and pass */
    SL_BAD_BITS,    /* any of `low` */
    SL_BAD_WORDS,   /* one of `words` */
    SL_BAD_IF_SET   /* anything but false, 0 or nothing */
} sl_quality_test;

/* A survey's own rule for rows that should not be used. */
typedef struct {
    const char *column, *beside; /* it applies only if the columns `beside` are there too */
    const char *fault;
    sl_quality_test test;
    double low, high;
    const char *words;
} sl_quality_rule;

extern const sl_quality_rule sl_quality_rules[]; /* the last has no column */
