/* The file only ever grows by whole rows. */
#include "results/line_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "files/whole_file.h"
#include "results/csv_reader.h"
#include "results/earlier_lines.h"
#include "results/json_reader.h"
#include "results/rows.h"

enum { PENDING_BYTES = 1 << 20 };

typedef struct {
    sl_sink sink;
    bool csv;
    bool selection; /* of other results, and so perhaps of only some columns */
    sl_schema *schema;
    const sl_field **columns; /* of a CSV file, in its order; NULL for one that this run lacks */
    int column_count;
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
        if (self->csv)
            sl_csv_cells(&self->pending, self->columns, self->column_count, &results[row]);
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
    free((void *)self->columns);
    sl_buffer_free(&self->draft);
    sl_buffer_free(&self->pending);
    sl_schema_free(self->schema);
    free(self);
    return status;
}

static starling_status open_earlier(const line_sink *self, const char *path, sl_results **earlier,
                                    starling_error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sl_file_fault(err, path);
    return (self->csv ? sl_csv_results_open : sl_json_results_open)(path, file, true, earlier, err);
}

/* Whether it holds only the start of a first line, or the zeros that a crash left in its place. */
static bool has_barely_begun(const line_sink *self, int file, off_t size)
{
    char key[32], start[64 << 10];
    snprintf(key, sizeof key, "{\"%s\":", sl_row_kinds[self->schema->kind].key);
    const char *opening = self->csv ? sl_buffer_string(&self->pending) : key;
    ssize_t got = pread(file, start, sizeof start - 1, 0);
    start[SL_MAX(got, 0)] = '\0';
    size_t length = strlen(start);
    if (strchr(start, '\n') || (length && start[length - 1] == '}') ||
        strncmp(start, opening, SL_MIN(length, strlen(opening))) != 0)
        return false;
    for (off_t at = (off_t)length; at < size; at += got)
        if ((got = pread(file, start, sizeof start, at)) <= 0 || start[0] ||
            memcmp(start, start + 1, (size_t)got - 1) != 0)
            return false;
    return true;
}

/* Learns the size of a regular file, which must be empty or hold results. */
static starling_status inspect(line_sink *self, int file, const char *name)
{
    struct stat about;
    if (fstat(file, &about) != 0)
        return sl_file_fault(&self->fault, name);
    self->size = has_barely_begun(self, file, about.st_size) ? 0 : about.st_size;
    if (self->size == 0)
        return ftruncate(file, 0) == 0 ? STARLING_OK : sl_file_fault(&self->fault, name);
    sl_results *earlier = NULL;
    bool ours = open_earlier(self, name, &earlier, NULL) == STARLING_OK &&
                (earlier->info.whole || self->selection);
    sl_results_close(earlier);
    return ours ? STARLING_OK
                : sl_fail(&self->fault, STARLING_BAD_INPUT,
                          "%s is not a starling result file, so it will not be overwritten", name);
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
static starling_status move_to_draft(line_sink *self, bool keep_rows)
{
    const char *name = sl_buffer_string(&self->draft);
    struct stat earlier;
    if (fstat(self->file, &earlier) != 0)
        return system_fault(self);
    int draft = open(name, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (draft < 0)
        return sl_fail(&self->fault, STARLING_IO_ERROR, "%s: cannot write %s: %s", self->name, name,
                       strerror(errno));
    if (inspect(self, draft, name) != STARLING_OK) {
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

/* Puts a copy with more columns in the file's place, so that a kill leaves one or the other. */
static starling_status widen(line_sink *self, const char *path, const char *header)
{
    sl_whole_file wider;
    SL_TRY(sl_whole_file_begin(&wider, path, NULL, &self->fault));
    starling_status status = sl_earlier_rows_widen(path, header, wider.stream, &self->fault);
    int file = fcntl(fileno(wider.stream), F_DUPFD_CLOEXEC, 0);
    if (status == STARLING_OK && (file < 0 || fflush(wider.stream) != 0 || ferror(wider.stream) ||
                                  fsync(file) != 0 || fcntl(file, F_SETFL, O_APPEND) != 0))
        status = system_fault(self);
    flock(file, LOCK_EX | LOCK_NB);
    self->size = ftello(wider.stream);
    status = sl_whole_file_end(&wider, status, &self->fault);
    close(self->file);
    self->file = file;
    return status;
}

/* Takes the order of the file's columns, after which come any that it lacks. */
static starling_status follow_header(line_sink *self, const char *path, const sl_results_info *file)
{
    const sl_schema *schema = self->schema;
    self->column_count = 0;
    for (int i = 0; i < file->column_count; i++)
        self->columns[self->column_count++] =
            file->columns[i] ? sl_schema_column(schema, file->columns[i]->flat) : NULL;
    sl_buffer more = {0};
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *held = sl_schema_column(file->schema, schema->columns[i]->flat);
        if (!held || held->absent) {
            self->columns[self->column_count++] = schema->columns[i];
            sl_buffer_printf(&more, ",%s", schema->columns[i]->flat);
        }
    }
    if (more.failed)
        (void)sl_out_of_memory(&self->fault);
    else if (more.size && widen(self, path, sl_buffer_string(&more)) == STARLING_OK)
        sl_tell(&self->listener, "%s gains %d columns, which are empty in its earlier rows", path,
                self->column_count - file->column_count);
    sl_buffer_free(&more);
    return self->fault.status;
}

static starling_status list_objects(sl_results *fits, sl_resumer resume, starling_error *err)
{
    sl_result row;
    for (bool found;;) {
        SL_TRY(sl_results_next(fits, &row, &found, err));
        if (!found)
            return STARLING_OK;
        if (!resume.skip(resume.context, 0, row.object_id))
            return sl_out_of_memory(err);
    }
}

/* Rows are added as starling writes them, so the file must not have been saved in another way. */
static starling_status check_addable(line_sink *self, const char *path, sl_row_kind held)
{
    const sl_row_kind_info *kind = &sl_row_kinds[self->schema->kind];
    if (held != self->schema->kind)
        return sl_fail(&self->fault, STARLING_BAD_INPUT, "%s holds %s, so %s cannot be added to it",
                       path, sl_row_kinds[held].contents, kind->contents);
    char opening[32];
    snprintf(opening, sizeof opening, self->csv ? "%s," : "{\"%s\":", kind->key);
    if (!sl_file_starts_with(path, opening))
        return sl_fail(&self->fault, STARLING_BAD_INPUT,
                       "%s has been saved again in another form, so it cannot be added to", path);
    return STARLING_OK;
}

static starling_status drop_unfinished_row(line_sink *self, const char *path, sl_resumer candids)
{
    SL_TRY(sl_earlier_rows_scan(path, self->csv, candids, &self->size, &self->fault));
    return ftruncate(self->file, self->size) == 0 ? STARLING_OK : system_fault(self);
}

static starling_status keep_earlier_rows(line_sink *self, sl_resumer resume)
{
    const char *path = self->replaced >= 0 ? sl_buffer_string(&self->draft) : self->name;
    bool alerts = self->schema->kind == SL_ROWS_ALERTS;
    sl_results *earlier = NULL;
    if (open_earlier(self, path, &earlier, &self->fault) == STARLING_OK &&
        check_addable(self, path, earlier->schema->kind) == STARLING_OK)
        drop_unfinished_row(self, path, alerts ? resume : (sl_resumer){0});
    sl_results_close(earlier);
    if (self->fault.status != STARLING_OK || self->size == 0)
        return self->fault.status;

    earlier = NULL; /* the first reader may have buffered what is now gone */
    sl_buffer_clear(&self->pending);
    if (open_earlier(self, path, &earlier, &self->fault) == STARLING_OK &&
        (alerts || !resume.skip || list_objects(earlier, resume, &self->fault) == STARLING_OK) &&
        self->csv)
        follow_header(self, path, &earlier->info);
    sl_results_close(earlier);
    return self->fault.status;
}

static starling_status meet_earlier_results(line_sink *self, const sl_output_options *options)
{
    SL_TRY(inspect(self, self->file, self->name));
    SL_TRY(name_draft(self));
    bool resumes = options->resume.skip != NULL;
    bool begun = access(sl_buffer_string(&self->draft), F_OK) == 0;
    if (!options->append && (begun || (self->size && !resumes)))
        SL_TRY(move_to_draft(self, resumes));
    return self->size ? keep_earlier_rows(self, options->resume) : STARLING_OK;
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

static starling_status open_sink(const sl_output_options *options, bool csv, sl_schema *schema,
                                 sl_sink **sink, starling_error *err)
{
    line_sink *self = malloc(sizeof *self);
    if (!self) {
        sl_schema_free(schema);
        return sl_out_of_memory(err);
    }
    *self = (line_sink){.sink = {write_rows, flush, close_sink, abandon},
                        .csv = csv,
                        .selection = !options->engine,
                        .schema = schema,
                        .name = options->path,
                        .listener = options->listener,
                        .file = -1,
                        .replaced = -1};
    self->columns =
        (const sl_field **)calloc((size_t)2 * SL_MAX_RESULT_COLUMNS, sizeof(sl_field *));
    if (!self->columns) {
        (void)sl_out_of_memory(&self->fault);
        return close_sink(&self->sink, err);
    }
    for (int i = 0; csv && i < schema->column_count; i++) {
        self->columns[self->column_count++] = schema->columns[i];
        sl_buffer_printf(&self->pending, "%s%c", schema->columns[i]->flat,
                         i + 1 < schema->column_count ? ',' : '\n');
    }
    if (open_file(self, options) != STARLING_OK || drain(self) != STARLING_OK)
        return close_sink(&self->sink, err);
    *sink = &self->sink;
    return STARLING_OK;
}

starling_status sl_csv_sink_open(const sl_output_options *options, sl_schema *schema,
                                 sl_sink **sink, starling_error *err)
{
    return open_sink(options, true, schema, sink, err);
}

starling_status sl_json_sink_open(const sl_output_options *options, sl_schema *schema,
                                  sl_sink **sink, starling_error *err)
{
    return open_sink(options, false, schema, sink, err);
}
