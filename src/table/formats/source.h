/* The bytes of a table's file, inflated if need be, through a window that moves along them. */
#pragma once

#include "archive/byte_stream.h"
#include "codec/csv.h"

/* The window on text holds this much at first, and always a whole row that is within the limit. */
enum { SL_TEXT_WINDOW = 8 * SL_MAX_ROW_BYTES };

typedef struct {
    int descriptor;
    sl_byte_stream *stream;
    sl_buffer window;
    sl_csv_cursor cursor; /* in the window */
    bool ended;           /* the window reaches the end of the file */
    bool is_text;         /* so a NUL byte is a fault */
} sl_source;

/* Reads enough to tell the format. Close it also on failure. */
starling_status sl_source_open(sl_source *source, const char *path, starling_error *err);
void sl_source_close(sl_source *source);

/* Takes the file as text, and makes it UTF-8. */
starling_status sl_source_start_text(sl_source *source, const char *encoding, starling_error *err);

/* Call it before each row of text. It may move the window, and with that void other cursors. */
starling_status sl_source_look_ahead(sl_source *source, starling_error *err);

/* Call it after a row that may have been over the limit, to pass what is left of its line. */
starling_status sl_source_finish_line(sl_source *source, starling_error *err);

/* Brings all that is left into the window. More than `limit` bytes is a fault. */
starling_status sl_source_read_all(sl_source *source, size_t limit, starling_error *err);

/* Leaves `descriptor` seekable and not compressed, by a copy in memory if it is not so. */
starling_status sl_source_make_seekable(sl_source *source, starling_error *err);
