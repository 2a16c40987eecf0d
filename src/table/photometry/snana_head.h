/* SNANA's FITS tables come in pairs: NAME_PHOT.FITS has the rows, and NAME_HEAD.FITS the objects.
 */
#pragma once

#include "base/error.h"
#include "record/alert.h"

typedef struct {
    size_t first_row; /* from 0 */
    char id[SL_NAME_SIZE];
} sl_object_start;

/* Owned; all zeros is empty. */
typedef struct {
    sl_object_start *objects; /* in the order of their rows */
    size_t count, capacity;
    char zero_point[32]; /* its ZP_FLUXCAL, or "" */
} sl_snana_head;

/* If the file's name holds `own` and the one with `other` in its place exists, gives that path,
 * which the caller frees; else NULL. Both are "_HEAD." or "_PHOT.". */
char *sl_snana_partner(const char *path, const char *own, const char *other);

/* Leaves `head` empty if the file has no such partner. Free `objects` also on failure. */
starling_status sl_snana_head_read(const char *phot_path, sl_snana_head *head, starling_error *err);
