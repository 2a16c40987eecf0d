#include "results/whole_sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"

/* Enough to go on while Parquet's writer compresses a group of rows. */
enum { QUEUED_MIB = 48, PENDING_BYTES = 1 << 20 };

typedef struct {
    sl_sink sink;
    sl_schema *schema;
    sl_whole_writer *write;
    sl_whole_file file;
    sl_row_feed *feed;
    sl_listener listener;
    bool abandoned;
} whole_sink;

starling_status sl_write_out(sl_buffer *text, FILE *file, starling_error *err)
{
    if (text->failed)
        return sl_out_of_memory(err);
    if (text->size && fwrite(text->data, text->size, 1, file) != 1)
        return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
    sl_buffer_clear(text);
    return STARLING_OK;
}

starling_status sl_write_spelt_rows(sl_buffer *text, FILE *file, const sl_schema *schema,
                                    sl_row_feed *feed, const sl_row_spelling *spelling,
                                    starling_error *err)
{
    for (sl_packed_row row; sl_row_feed_next(feed, &row) == SL_FEED_ROW;) {
        for (int i = 0; i < schema->column_count; i++) {
            const sl_field *field = schema->columns[i];
            sl_buffer_text(text, i ? spelling->between : spelling->before);
            if (row.nulls[i] && schema->column_count > 1)
                continue;
            if (row.nulls[i]) /* an empty line would be no row */
                spelling->escape(text, sl_text_bytes(""));
            else if (field->type == SL_FIELD_BOOL)
                sl_buffer_text(text, spelling->flags[row.cells[i].integer != 0]);
            else if (sl_field_is_integer(field))
                sl_buffer_integer(text, row.cells[i].integer);
            else if (sl_field_is_number(field))
                sl_buffer_number(text, row.cells[i].number);
            else
                spelling->escape(text, sl_packed_text(&row, i));
        }
        sl_buffer_text(text, spelling->after);
        if (text->size >= PENDING_BYTES)
            SL_TRY(sl_write_out(text, file, err));
    }
    return sl_write_out(text, file, err);
}

static starling_status take_rows(void *context, sl_row_feed *feed, starling_error *err)
{
    whole_sink *self = context;
    starling_status status = self->write(&self->file, self->schema, feed, err);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", self->file.path);
}

static starling_status write_rows(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                  size_t count, starling_error *err)
{
    (void)alerts;
    whole_sink *self = (whole_sink *)sink;
    starling_status status = sl_row_feed_put(self->feed, results, count, err);
    self->abandoned |= status != STARLING_OK;
    return status;
}

static void abandon(sl_sink *sink) { ((whole_sink *)sink)->abandoned = true; }

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    whole_sink *self = (whole_sink *)sink;
    FILE *stream = self->file.stream;
    starling_status status = sl_row_feed_end(self->feed, err);
    if (self->abandoned) {
        sl_whole_file_end(&self->file, STARLING_CANCELLED, NULL);
        sl_tell(&self->listener, "%s is %s: a file of its format appears only when it is complete",
                self->file.path, access(self->file.path, F_OK) == 0 ? "as it was" : "not written");
    } else {
        if (status == STARLING_OK && (fflush(stream) != 0 || fsync(fileno(stream)) != 0))
            status = sl_file_fault(err, self->file.path);
        status = sl_whole_file_end(&self->file, status, err);
    }
    sl_schema_free(self->schema);
    free(self);
    return status;
}

static starling_status start(whole_sink *self, const char *path, starling_error *err)
{
    SL_TRY(sl_whole_file_begin(&self->file, path, NULL, err));
    starling_status status =
        sl_row_feed_start(self->schema, QUEUED_MIB, take_rows, self, &self->feed, err);
    return status == STARLING_OK ? status : sl_whole_file_end(&self->file, status, err);
}

starling_status sl_whole_sink_open(sl_whole_writer *write, const sl_output_options *options,
                                   sl_schema *schema, sl_sink **sink, starling_error *err)
{
    whole_sink *self = malloc(sizeof *self);
    if (self)
        *self = (whole_sink){
            {write_rows, NULL, close_sink, abandon}, schema, write, .listener = options->listener};
    starling_status status = self ? start(self, options->path, err) : sl_out_of_memory(err);
    if (status == STARLING_OK) {
        *sink = &self->sink;
    } else {
        sl_schema_free(schema);
        free(self);
    }
    return status;
}
