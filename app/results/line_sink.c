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
#include "results/formats.h"
#include "results/rows.h"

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
    bool has_rows, abandoned;
    sl_listener listener;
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
    self->has_rows |= count > 0;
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

static void abandon(sl_sink *sink) { ((line_sink *)sink)->abandoned = true; }

static void end_draft(line_sink *self)
{
    const char *draft = sl_buffer_string(&self->draft);
    if (!self->abandoned && self->fault.status == STARLING_OK) {
        if (rename(draft, self->target) == 0)
            return;
        system_fault(self);
    }
    /* Even an empty draft tells a resumed run that it is to replace the file, not add to it. */
    if (self->has_rows || self->fault.status != STARLING_OK) {
        sl_tell(&self->listener,
                "%s is as it was, and the new rows are in %s. With --resume they are completed and "
                "replace it; delete them to keep it",
                self->name, draft);
    } else {
        unlink(draft);
        sl_tell(&self->listener, "%s is as it was", self->name);
    }
}

static starling_status close_sink(sl_sink *sink, starling_error *err)
{
    line_sink *self = (line_sink *)sink;
    flush(sink, NULL);
    if (self->replaced >= 0) {
        end_draft(self);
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

/* Learns the size of a regular file, and how it starts. It must be empty or hold results. */
static starling_status inspect(line_sink *self, int file, const char *name, char start[START_BYTES])
{
    struct stat about;
    ssize_t got = fstat(file, &about) == 0 ? pread(file, start, START_BYTES - 1, 0) : -1;
    if (got < 0)
        return sl_file_fault(&self->fault, name);
    start[got] = '\0';
    self->size = about.st_size;
    if (got > 0 && !sl_starts_results(self->format, false, start) &&
        !sl_starts_results(self->format, true, start))
        return sl_fail(&self->fault, STARLING_BAD_INPUT,
                       "%s is not a starling result file, so it will not be overwritten", name);
    return STARLING_OK;
}

static starling_status name_draft(line_sink *self)
{
    self->target = realpath(self->name, NULL);
    if (!self->target)
        return system_fault(self);
    sl_buffer_printf(&self->draft, "%s.partial", self->target);
    return self->draft.failed ? sl_out_of_memory(&self->fault) : STARLING_OK;
}

/* Moves the writing to the file beside the earlier results, whose lock covers both. */
static starling_status move_to_draft(line_sink *self, bool keep_rows, char start[START_BYTES])
{
    const char *name = sl_buffer_string(&self->draft);
    struct stat earlier;
    if (fstat(self->file, &earlier) != 0)
        return system_fault(self);
    int draft = open(name, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (draft < 0)
        return sl_fail(&self->fault, STARLING_IO_ERROR, "%s: cannot write %s: %s", self->name, name,
                       strerror(errno));
    if (inspect(self, draft, name, start) != STARLING_OK) {
        close(draft);
        return self->fault.status;
    }
    fchmod(draft, earlier.st_mode & 0777); /* not every file system has modes */
    self->replaced = self->file;
    self->file = draft;
    self->has_rows = keep_rows;
    self->size = keep_rows ? self->size : 0;
    return ftruncate(draft, self->size) == 0 ? STARLING_OK : system_fault(self);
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
static starling_status keep_earlier_rows(line_sink *self, sl_resumer resume,
                                         char start[START_BYTES])
{
    const char *path = self->replaced >= 0 ? sl_buffer_string(&self->draft) : self->name;
    bool fits_only = self->schema->fits_only;
    if (!sl_starts_results(self->format, fits_only, start) ||
        strncmp(start, sl_buffer_string(&self->pending), self->pending.size) != 0)
        return sl_fail(&self->fault, STARLING_BAD_INPUT,
                       "%s has other columns than this run, so it cannot be added to", path);
    sl_buffer_clear(&self->pending);
    SL_TRY(drop_unfinished_row(self, start));
    return resume.skip ? sl_line_keys(path, self->format, fits_only, resume, &self->fault)
                       : STARLING_OK;
}

static starling_status meet_earlier_results(line_sink *self, const sl_output_options *options)
{
    char start[START_BYTES];
    SL_TRY(inspect(self, self->file, self->name, start));
    SL_TRY(name_draft(self));
    bool resumes = options->resume.skip != NULL;
    bool begun = access(sl_buffer_string(&self->draft), F_OK) == 0;
    if (!options->append && (begun || (self->size && !resumes)))
        SL_TRY(move_to_draft(self, resumes, start));
    return self->size ? keep_earlier_rows(self, options->resume, start) : STARLING_OK;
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
    int mode = self->regular ? O_RDWR | O_CREAT | O_APPEND : O_WRONLY;
    self->file = open(options->path, mode | O_CLOEXEC, 0666);
    if (self->file < 0)
        return system_fault(self);
    if (!self->regular)
        return STARLING_OK;
    if (flock(self->file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return sl_fail(&self->fault, STARLING_IO_ERROR, "%s is locked by another program",
                       self->name);
    return meet_earlier_results(self, options);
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
                        .listener = options->listener,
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
