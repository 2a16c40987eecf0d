/* The files that a list of paths names, with folders opened out in the order of their names. */
#pragma once

#include "base/error.h"

/* What a file's name, or the name of an archive's member, says that it is. */
typedef enum {
    SL_NAMED_PACKET,  /* .avro, perhaps with a further extension */
    SL_NAMED_ARCHIVE, /* .tar, .tar.gz and their kin, also of kinds that starling cannot read */
    SL_NAMED_HIDDEN,  /* starts with a dot, like the "._x.avro" that macOS adds */
    SL_NAMED_OTHER    /* read only if it starts as a packet does */
} sl_named;

sl_named sl_name_kind(const char *path);
bool sl_is_url(const char *path); /* http or https */

typedef struct {
    char *path;
    int64_t size;  /* bytes; 0 for a pipe */
    sl_named kind; /* never hidden; what was named in the list itself is never "other" */
    int fault;     /* an errno if it cannot be examined */
    bool is_url;
    bool is_empty_folder; /* a folder of the list, with no file in it to try */
} sl_walk_entry;

/* An archive or a Parquet file: worth a reader of its own. */
bool sl_walk_is_bulk(const sl_walk_entry *entry);

const char *sl_walk_fault(const sl_walk_entry *entry); /* NULL, or why it cannot be read */

/* Owned; all zeros is empty. */
typedef struct {
    sl_walk_entry *entries;
    size_t count, capacity;
} sl_walk;

/* Follows links, except those that loop. "-" is standard input. Fails only if memory runs out. */
starling_status sl_walk_add(sl_walk *walk, const char *path, starling_error *err);
void sl_walk_free(sl_walk *walk);
