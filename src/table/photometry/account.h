/* How tables were understood, and what was left out of them. Tables that were read in the same way
 * share one entry, so that a thousand files take a few lines. */
#pragma once

#include "base/buffer.h"

typedef enum {
    SL_TALLY_USED, /* "g" in "used: 16 g, 16 r" */
    SL_TALLY_NOTE, /* this and the next follow "3 rows " */
    SL_TALLY_WARNING
} sl_tally_kind;

typedef struct sl_account_entry sl_account_entry;

/* Owned; all zeros is empty. */
typedef struct {
    sl_account_entry *entries;
    size_t count, capacity, current;
    bool failed; /* memory ran out */
} sl_account;

/* Starts a table. `kind` is such as "FITS, SNANA", and `columns` says how they are read. `name` may
 * be NULL. */
void sl_account_start(sl_account *account, const char *name, const char *kind, const char *columns);

/* Adds to the current table's count for this text. */
void sl_account_add(sl_account *account, sl_tally_kind kind, size_t count, const char *format, ...)
    SL_PRINTF(4, 5);

/* Tells each line. A warning is a whole sentence that starts with its table's name. */
void sl_account_tell(const sl_account *account, const sl_listener *lines,
                     const sl_listener *warnings);
void sl_account_free(sl_account *account);
