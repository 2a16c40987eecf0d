/* A text file of results, row by row. */
#pragma once

#include <stdio.h>

#include "codec/csv.h"

typedef struct {
    FILE *file;
    sl_buffer converted; /* what `file` reads, if the file itself is not UTF-8 */
    bool csv;            /* a quoted cell may span lines */
    size_t line;
    char row[SL_MAX_ROW_BYTES]; /* empty at the end of the file */
} sl_lines;

/* Takes over `file`. Close it also after a failure. */
starling_status sl_lines_open(sl_lines *self, const char *path, FILE *file, bool csv,
                              starling_error *err);
void sl_lines_close(sl_lines *self);

/* The next row that has a value, without its line ending. */
starling_status sl_lines_next(sl_lines *self, starling_error *err);

/* Starts again. False for a pipe. */
bool sl_lines_rewind(sl_lines *self);
static inline bool sl_lines_can_rewind(sl_lines *self) { return ftello(self->file) >= 0; }
