/* The sink of every format that cannot be appended to. Its file appears only once it is complete.
 */
#pragma once

#include "files/whole_file.h"
#include "results/output_options.h"
#include "results/row_feed.h"

/* Writes all the feed's rows, which come with no pause. Messages do not name the file. */
typedef starling_status sl_whole_writer(const sl_whole_file *file, const sl_schema *schema,
                                        sl_row_feed *feed, starling_error *err);

/* An sl_sink_opener. */
starling_status sl_whole_sink_open(sl_whole_writer *write, const sl_output_options *options,
                                   sl_schema *schema, sl_sink **sink, starling_error *err);

/* For writers: moves the text to the file. */
starling_status sl_write_out(sl_buffer *text, FILE *file, starling_error *err);

/* How a format of text spells a row. A null is an empty cell. */
typedef struct {
    const char *before, *between, *after;
    const char *flags[2];
    void (*escape)(sl_buffer *text, sl_bytes cell);
} sl_row_spelling;

/* Writes `text`, which it goes on using, and then the feed's rows. */
starling_status sl_write_spelt_rows(sl_buffer *text, FILE *file, const sl_schema *schema,
                                    sl_row_feed *feed, const sl_row_spelling *spelling,
                                    starling_error *err);
