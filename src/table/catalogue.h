/* Catalogues in memory, and the row of each that is nearest to a result. */
#pragma once

#include "record/fields.h"

#define SL_DEFAULT_MATCH_ARCSEC 2.0

enum { SL_MAX_CATALOGUES = 16, SL_MAX_CATALOGUE_ROWS = 200000000, SL_MAX_CATALOGUE_GIB = 16 };

typedef struct sl_catalogue sl_catalogue;

/* All zeros is none. Read-only once filled, so threads may share it. */
typedef struct {
    sl_catalogue *catalogues[SL_MAX_CATALOGUES];
    int count;
} sl_matches;

/* Reads the table that NAME=FILE[:ARCSEC] names, and adds NAME_sep and a NAME_ column for each of
 * its own to `schema`. They replace those of an earlier match of that name. The
 * listener hears how the table was understood. Free the schema first: it borrows the units. */
starling_status sl_matches_add(sl_matches *matches, const char *request, sl_schema *schema,
                               sl_listener listener, starling_error *err);
void sl_matches_free(sl_matches *matches);

/* The file of a request, in `path`. */
starling_status sl_match_file(const char *request, sl_buffer *path, starling_error *err);

/* Rows that were left out, as they have no position that can be read. */
size_t sl_matches_bad_rows(const sl_matches *matches);

/* Fills the matches' places in `added`, which has the schema's `added_count` values. Texts are
 * borrowed from the catalogues. */
void sl_matches_find(const sl_matches *matches, const sl_result *result, sl_value *added);
