/* What a column's name, and the names beside it, say about its role. */
#pragma once

#include "table/photometry/choice.h"
#include "table/table.h"

typedef struct {
    const sl_column *column;
    const char *unit; /* never NULL */
    size_t position;  /* from 1 */
    char word[SL_WORD_SIZE];
} sl_heading;

typedef struct {
    sl_heading *items;
    size_t count;
} sl_headings;

/* Free `items`, which is NULL if memory runs out. */
sl_headings sl_headings_of(const sl_table *table);

/* The first heading with one of the space-separated `words`, in their order; or NULL. */
const sl_heading *sl_heading_called(sl_headings headings, const char *words);
bool sl_headings_include(sl_headings headings, const char *words); /* all of them */

const sl_layout *sl_layout_of(sl_headings headings, const sl_table_key *keys, size_t key_count);

/* How well a word suits a role: 0 is best, and SL_UNSUITED is not at all. */
enum { SL_RARER = 100, SL_BY_PARTS = 200, SL_UNSUITED = 1000 };
int sl_word_rank(sl_role role, const char *word);

/* Whether `word` is the name of `value` with "e_" before it, "_err" after it, or the like. */
bool sl_names_error_of(const char *word, const char *value);

/* For tables with columns for each band. If a name such as "e_gmag" is a band's letter with a word
 * for a role, gives the letter and that role's usual word; else 0. */
char sl_split_band(const char *name, char word[SL_WORD_SIZE]);

/* Whether a column of this name could ever be read. */
bool sl_name_may_matter(const sl_column_choice *choice, const char *name);

/* As sl_table_options.rate; `choice` is an sl_column_choice. */
int sl_rate_names(const void *choice, const char *const *names, size_t count);
