#include "table/formats/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAVE_AS_CSV "save the table as CSV"
#define UNPACK "unpack it first"

/* Files that are taken for tables, and are not read. */
static const struct {
    size_t offset;
    const char *signature, *what, *advice;
} strangers[] = {
    {0, "Obj\x01", "an Avro file", "for alert packets, use `starling enrich`"},
    {0, "PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or " SAVE_AS_CSV},
    {0, "\xd0\xcf\x11\xe0", "an Excel workbook", SAVE_AS_CSV},
    {0, "\x89HDF", "an HDF5 file", SAVE_AS_CSV},
    {0, "\x93NUMPY", "a NumPy array", SAVE_AS_CSV},
    {0, "\x80\x04\x95", "a Python pickle", SAVE_AS_CSV},
    {0, "\x80\x05\x95", "a Python pickle", SAVE_AS_CSV},
    {0, "ARROW1", "an Arrow file", "save the table as Parquet"},
    {0, "SQLite format 3", "an SQLite database", SAVE_AS_CSV},
    {0, "<!DOCTYPE html", "a web page", "download the table itself"},
    {0, "<!DOCTYPE HTML", "a web page", "download the table itself"},
    {0, "<!doctype", "a web page", "download the table itself"},
    {0, "<html", "a web page", "download the table itself"},
    {0, "version https://git-lfs", "a pointer of Git LFS", "fetch the file with `git lfs pull`"},
    {0, "%PDF", "a PDF document", SAVE_AS_CSV},
    {0, "\x89PNG", "a picture", "name the table that it was drawn from"},
    {4, "1AY&SY", "compressed with bzip2", UNPACK},
    {0, "\3757zXZ", "compressed with xz", UNPACK},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK},
    {0, "\x1f\x8b", "gzipped twice", UNPACK},
    {257, "ustar", "a tar archive", UNPACK},
};

static starling_status refuse_stranger(sl_bytes start, starling_error *err)
{
    if (start.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "is empty");
    for (size_t i = 0; i < SL_COUNT(strangers); i++) {
        size_t size = strlen(strangers[i].signature), at = strangers[i].offset;
        if (start.size >= at + size && memcmp(start.data + at, strangers[i].signature, size) == 0 &&
            (at < 257 || memchr(start.data, 0, at))) /* text may say "ustar" anywhere */
            return sl_fail(err, STARLING_BAD_INPUT, "is %s: %s", strangers[i].what,
                           strangers[i].advice);
    }
    return STARLING_OK;
}

static starling_status choose_format(sl_open_table *self, starling_error *err)
{
    static const sl_table_format *const binary[] = {&sl_fits_format, &sl_parquet_format, NULL};
    static const sl_table_format *const text[] = {&sl_votable_format, &sl_json_format,
                                                  &sl_ecsv_format,    &sl_aas_format,
                                                  &sl_snana_format,   NULL};
    sl_source *source = &self->source;
    for (const sl_table_format *const *format = binary; *format; format++)
        if ((*format)->recognises(&source->cursor)) {
            self->format = *format;
            return sl_source_make_seekable(source, err);
        }
    SL_TRY(refuse_stranger(sl_buffer_bytes(&source->window), err));
    SL_TRY(sl_source_start_text(source, self->options->encoding, err));
    const sl_table_format *const *format = text;
    while (*format && !(*format)->recognises(&source->cursor))
        format++;
    self->format = *format ? *format : &sl_text_format;
    if (!*format && strncmp(source->cursor.at, "<?xml", 5) == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "is XML, but no VOTable: " SAVE_AS_CSV);
    return STARLING_OK;
}

static starling_status check_header(const sl_open_table *self, starling_error *err)
{
    if (self->file.column_count > SL_MAX_COLUMNS)
        return sl_fail(err, STARLING_BAD_INPUT, "has more than the limit of %d columns",
                       SL_MAX_COLUMNS);
    return self->failed ? sl_out_of_memory(err) : STARLING_OK;
}

static starling_status describe(sl_open_table *self, size_t table, int *rating, starling_error *err)
{
    sl_table_forget_header(self);
    self->table = table;
    self->file.row_number = 0;
    SL_TRY(self->format->describe(self, table, err));
    SL_TRY(check_header(self, err));
    size_t count = self->file.column_count;
    const char **names = (const char **)calloc(count + 1, sizeof *names);
    if (!names)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        names[i] = self->file.columns[i].name;
    const sl_table_options *options = self->options;
    *rating = options->rate ? options->rate(options->context, names, count)
                            : SL_TABLE_SUFFICES * (count > 0);
    free((void *)names);
    return STARLING_OK;
}

static starling_status choose_first_table(sl_open_table *self, starling_error *err)
{
    if (self->count == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "is %s, but holds no table", self->format->name);
    size_t best = 0;
    int best_rating = -1, rating;
    for (size_t table = 0; table < self->count && !self->file.several; table++) {
        SL_TRY(describe(self, table, &rating, err));
        if (best_rating >= SL_TABLE_SUFFICES) {
            self->file.several = rating >= SL_TABLE_SUFFICES;
        } else if (rating > best_rating) {
            best = table;
            best_rating = rating;
        }
    }
    return best == self->table ? STARLING_OK : describe(self, best, &rating, err);
}

static starling_status open_table(sl_open_table *self, const char *path, starling_error *err)
{
    SL_TRY(sl_source_open(&self->source, path, err));
    SL_TRY(choose_format(self, err));
    self->file.format = self->format->name;
    self->file.row_word = self->format->row_word;
    self->state = calloc(1, self->format->state_size);
    if (!self->state)
        return sl_out_of_memory(err);
    SL_TRY(self->format->open(self, err));
    return self->format->describe ? choose_first_table(self, err) : check_header(self, err);
}

starling_status sl_table_file_open(const char *path, const sl_table_options *options,
                                   sl_table_file **file, starling_error *err)
{
    sl_open_table *self = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    self->options = options;
    starling_status status = open_table(self, path, err);
    if (status == STARLING_OK)
        *file = &self->file;
    else
        sl_table_file_close(&self->file);
    return status;
}

void sl_table_file_close(sl_table_file *file)
{
    sl_open_table *self = (sl_open_table *)file;
    if (!self)
        return;
    if (self->state)
        self->format->close(self);
    sl_table_forget_header(self);
    sl_source_close(&self->source);
    free(file->columns);
    free(file->keys);
    free(self->state);
    free(self);
}

starling_status sl_table_file_next_row(sl_table_file *file, sl_row_outcome *outcome,
                                       starling_error *err)
{
    sl_open_table *self = (sl_open_table *)file;
    *outcome = SL_ROW_READ;
    return self->format->next_row(self, outcome, err);
}

starling_status sl_table_file_next_table(sl_table_file *file, bool *found, starling_error *err)
{
    sl_open_table *self = (sl_open_table *)file;
    *found = false;
    if (self->format->read_on) {
        SL_TRY(self->format->read_on(self, found, err));
        return check_header(self, err);
    }
    while (file->several && !*found && self->table + 1 < self->count) {
        int rating;
        SL_TRY(describe(self, self->table + 1, &rating, err));
        *found = rating >= SL_TABLE_SUFFICES;
    }
    return STARLING_OK;
}

const char *sl_table_file_key(const sl_table_file *file, const char *name)
{
    return sl_key_value(file->keys, file->key_count, name);
}

sl_cell_kind sl_file_cell_number(const sl_file_cell *cell, unsigned marks, double *number)
{
    if (cell->kind == SL_HOLDS_NULL)
        return SL_CELL_EMPTY;
    if (cell->kind == SL_HOLDS_TEXT)
        return sl_text_number(cell->text, marks, number);
    *number = cell->kind == SL_HOLDS_INTEGER ? (double)cell->integer : cell->number;
    return isfinite(*number) ? SL_CELL_NUMBER : SL_CELL_OTHER;
}

const char *sl_file_cell_text(const sl_file_cell *cell, char scratch[SL_CELL_SCRATCH])
{
    if (cell->kind == SL_HOLDS_NULL)
        return "";
    if (cell->kind == SL_HOLDS_TEXT)
        return cell->text;
    if (cell->kind == SL_HOLDS_NUMBER)
        return sl_number_text(cell->number, scratch);
    snprintf(scratch, SL_CELL_SCRATCH, "%" PRId64, cell->integer);
    return scratch;
}
