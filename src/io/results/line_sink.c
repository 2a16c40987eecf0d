/* Results as CSV or JSON Lines. The file only ever grows by whole rows. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "io/results/formats.h"
#include "io/rows.h"

enum { PENDING_BYTES = 1 << 20, START_BYTES = 64 << 10 };

typedef struct {
    sl_sink sink;
    sl_format format;
    sl_schema *schema;
    const char *name; /* for messages */
    int file;         /* where rows go */
    bool regular;     /* it can be synchronised and cut back */
    off_t size;       /* of its whole rows */
    int replaced;     /* the earlier results, held for their lock; or -1 */
    char *target;     /* their real path */
    sl_buffer draft;  /* the path of `file`, until it replaces them */
    sl_buffer pending;
    starling_error fault; /* once set, nothing more is written */
} line_sink;

static starling_status system_fault(line_sink *self)
{
    return sl_file_fault(&self->fault, self->name);
}

static starling_status drain(line_sink *self)
{
    if (self->pending.failed)
        return sl_out_of_memory(&self->fault);
    for (size_t done = 0; done < self->pending.size;) {
        ssize_t written = write(self->file, self->pending.data + done, self->pending.size - done);
        if (written < 0 && errno != EINTR) {
            starling_status status = system_fault(self);
            if (self->regular && ftruncate(self->file, self->size) != 0)
                return sl_wrap(&self->fault, status, "the last row is cut short");
            return status;
        }
        done += (size_t)SL_MAX(written, 0);
    }
    self->size += (off_t)self->pending.size;
    sl_buffer_clear(&self->pending);
    return STARLING_OK;
}

static starling_status write_rows(sl_sink *sink, const sl_alert *alerts, const sl_result *results,
                                  size_t count, starling_error *err)
{
    line_sink *self = (line_sink *)sink;
    (void)alerts;
    for (size_t row = 0; row < count && self->fault.status == STARLING_OK; row++) {
        if (self->format == SL_FORMAT_CSV)
            sl_csv_row(&self->pending, self->schema, &results[row]);
        else
            sl_json_row(&self->pending, self->schema, &results[row]);
        sl_buffer_text(&self->pending, "\n");
        if (self->pending.size >= PENDING_BYTES)
            drain(self);
    }
    return sl_pass_on(err, &self->fault);
}

static starling_status flush(sl_sink *sink, starling_error *err)
{
    line_sink *self = (line_sink *)sink;
    if (self->fault.status == STARLING_OK && drain(self) == STARLING_OK && self->regular &&
        fdatasync(self->file) != 0)
        system_fault(self);
    return sl_pass_on(err, &self->fault);
}

static void abandon(sl_sink *sink)
{
    line_sink *self = (line_sink *)sink;
    if (self->replaced >= 0 && self->fault.status == STARLING_OK)
        sl_error_set(&self->fault, STARLING_CANCELLED, "%s was not replaced", self->name);
}

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    line_sink *self = (line_sink *)sink;
    flush(sink, NULL);
    if (self->replaced >= 0) {
        const char *draft = sl_buffer_string(&self->draft);
        if (self->fault.status == STARLING_OK && rename(draft, self->target) != 0)
            system_fault(self);
        if (self->fault.status != STARLING_OK)
            unlink(draft);
        close(self->replaced);
    }
    if (self->file >= 0)
        close(self->file);
    starling_status status = sl_pass_on(err, &self->fault);
    free(self->target);
    sl_buffer_free(&self->draft);
    sl_buffer_free(&self->pending);
    sl_schema_free(self->schema);
    free(self);
    return status;
}

/* Moves the writing to a new file beside the earlier results. */
static starling_status start_draft(line_sink *self, mode_t mode)
{
    self->target = realpath(self->name, NULL);
    if (!self->target)
        return system_fault(self);
    sl_buffer_printf(&self->draft, "%s.partial-XXXXXX", self->target);
    if (self->draft.failed)
        return sl_out_of_memory(&self->fault);
    int draft = mkostemp((char *)self->draft.data, O_CLOEXEC);
    if (draft < 0)
        return system_fault(self);
    self->replaced = self->file;
    self->file = draft;
    self->size = 0;
    return fchmod(draft, mode & 0777) == 0 ? STARLING_OK : system_fault(self);
}

/* A run that was killed may have left part of a row. */
static starling_status drop_unfinished_row(line_sink *self, char tail[START_BYTES])
{
    off_t from = SL_MAX(self->size - START_BYTES, 0);
    ssize_t got = pread(self->file, tail, START_BYTES, from);
    if (got < 0)
        return system_fault(self);
    const char *newline = memrchr(tail, '\n', (size_t)got);
    if (!newline && from > 0)
        return sl_fail(&self->fault, STARLING_BAD_INPUT, "%s does not end with a row of results",
                       self->name);
    self->size = newline ? from + (newline - tail) + 1 : 0;
    return ftruncate(self->file, self->size) == 0 ? STARLING_OK : system_fault(self);
}

/* `pending` holds the header, if the format has one. */
static starling_status meet_earlier_results(line_sink *self, bool append, mode_t mode)
{
    char start[START_BYTES];
    ssize_t got = pread(self->file, start, sizeof start - 1, 0);
    if (got < 0)
        return system_fault(self);
    start[got] = '\0';
    if (!sl_starts_results(self->format, start))
        return sl_fail(&self->fault, STARLING_BAD_INPUT,
                       "%s is not a starling result file, so it will not be overwritten",
                       self->name);
    if (!append)
        return start_draft(self, mode);
    if (strncmp(start, sl_buffer_string(&self->pending), self->pending.size) != 0)
        return sl_fail(&self->fault, STARLING_BAD_INPUT,
                       "%s has other columns than this run, so it cannot be added to", self->name);
    sl_buffer_clear(&self->pending);
    return drop_unfinished_row(self, start);
}

static starling_status open_file(line_sink *self, const sl_output_options *options)
{
    struct stat about;
    if (strcmp(options->path, "-") == 0) {
        self->name = "standard output";
        self->file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return self->file < 0 ? system_fault(self) : STARLING_OK;
    }
    /* Were a pipe opened for reading too, its reader's end would go unnoticed. */
    self->regular = stat(options->path, &about) != 0 || S_ISREG(about.st_mode);
    int access = self->regular ? O_RDWR | O_CREAT | O_APPEND : O_WRONLY;
    self->file = open(options->path, access | O_CLOEXEC, 0666);
    if (self->file < 0)
        return system_fault(self);
    if (!self->regular)
        return STARLING_OK;
    if (flock(self->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return sl_fail(&self->fault, STARLING_IO_ERROR, "%s is locked by another program",
                       self->name);
    if (fstat(self->file, &about) != 0)
        return system_fault(self);
    self->size = about.st_size;
    return self->size ? meet_earlier_results(self, options->append, about.st_mode) : STARLING_OK;
}

starling_status sl_line_sink_open(const sl_output_options *options, sl_format format,
                                  sl_schema *schema, sl_sink **sink, starling_error *err)
{
    line_sink *self = malloc(sizeof *self);
    if (!self) {
        sl_schema_free(schema);
        return sl_out_of_memory(err);
    }
    *self = (line_sink){.sink = {write_rows, flush, close_sink, abandon},
                        .format = format,
                        .schema = schema,
                        .name = options->path,
                        .file = -1,
                        .replaced = -1};
    if (format == SL_FORMAT_CSV) {
        sl_csv_header(&self->pending, schema);
        sl_buffer_text(&self->pending, "\n");
    }
    if (open_file(self, options) != STARLING_OK || drain(self) != STARLING_OK)
        return close_sink(&self->sink, err);
    *sink = &self->sink;
    return STARLING_OK;
}
