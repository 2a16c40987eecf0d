/* Gathers the columns that matter from each table of a file, and adds their rows to the curves. */
#include "base/text.h"
#include "table/photometry/objects.h"
#include "table/photometry/pass.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KEPT_BYTES ((size_t)4 << 30)

enum { MAX_KNOWN_COLUMNS = 64 };

/* A cell is an offset into the text while that grows, and a pointer afterwards. */
typedef union {
    size_t offset;
    const char *text;
} kept_cell;

typedef struct {
    size_t position;
    kept_cell *cells;
    size_t capacity;
} kept_column;

typedef struct {
    sl_table table;
    sl_plan plan;
    sl_column *columns;
    const char **units;
    sl_table_key *keys;
    kept_column *kept;
    size_t kept_count;
    sl_buffer text;
    size_t *lines, line_capacity;
} gathered_table;

static starling_status check_names(const sl_table_file *file, starling_error *err)
{
    size_t known = 0;
    for (size_t i = 0; i < file->column_count; i++) {
        char word[SL_WORD_SIZE];
        sl_name_simplify(file->columns[i].name, word);
        sl_role role = 0;
        while (role < SL_ROLE_COUNT && sl_word_rank(role, word) >= SL_RARER)
            role++;
        known += role < SL_ROLE_COUNT;
    }
    if (known > MAX_KNOWN_COLUMNS)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "over the limit of %d columns with names that starling knows",
                       MAX_KNOWN_COLUMNS);
    return STARLING_OK;
}

static starling_status plan_table(gathered_table *self, const sl_column_choice *choice,
                                  sl_table_file *file, sl_snana_head *head, starling_error *err)
{
    size_t count = file->column_count, key_count = 0;
    self->columns = calloc(count + 1, sizeof *self->columns);
    self->units = (const char **)calloc(count + 1, sizeof *self->units);
    self->kept = calloc(count + 1, sizeof *self->kept);
    self->keys = calloc(file->key_count + 1, sizeof *self->keys);
    if (!self->columns || !self->units || !self->kept || !self->keys)
        return sl_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        self->columns[i].name = file->columns[i].name;
        self->units[i] = file->columns[i].unit;
    }
    for (; key_count < file->key_count; key_count++)
        self->keys[key_count] = file->keys[key_count];
    if (*head->zero_point)
        self->keys[key_count++] = (sl_table_key){"ZP_FLUXCAL", head->zero_point};
    self->table = (sl_table){self->columns, count,         0, self->units, self->keys, key_count,
                             file->format,  file->row_word};
    SL_TRY(check_names(file, err));
    SL_TRY(sl_plan_table(choice, &self->table, &self->plan, err));
    for (size_t i = 0; i < count; i++) {
        file->columns[i].skipped = !sl_plan_reads(&self->plan, &self->columns[i]);
        if (!file->columns[i].skipped)
            self->kept[self->kept_count++].position = i;
    }
    return STARLING_OK;
}

static void keep_text(sl_buffer *text, const sl_file_cell *cell)
{
    char scratch[SL_CELL_SCRATCH];
    if (cell->kind == SL_HOLDS_NUMBER && isfinite(cell->number) &&
        cell->number != trunc(cell->number))
        sl_buffer_number(text, cell->number);
    else
        sl_buffer_text(text, sl_file_cell_text(cell, scratch));
    sl_buffer_append(text, "", 1);
}

static bool keep_row(gathered_table *self, const sl_table_file *file)
{
    size_t row = self->table.row_count++;
    if (!sl_reserve((void *)&self->lines, &self->line_capacity, row + 1, sizeof *self->lines))
        return false;
    self->lines[row] = file->row_number;
    for (kept_column *kept = self->kept; kept < self->kept + self->kept_count; kept++) {
        if (!sl_reserve((void *)&kept->cells, &kept->capacity, row + 1, sizeof *kept->cells))
            return false;
        kept->cells[row].offset = self->text.size;
        keep_text(&self->text, &file->columns[kept->position].cell);
    }
    return !self->text.failed;
}

static starling_status gather_rows(gathered_table *self, sl_table_reader *reader,
                                   sl_table_file *file, sl_table_origin *origin,
                                   starling_error *err)
{
    for (;;) {
        sl_row_outcome outcome;
        starling_error fault = {0};
        starling_status status = sl_table_file_next_row(file, &outcome, &fault);
        if (status != STARLING_OK)
            return sl_pass_on(err, &fault);
        if (outcome == SL_ROW_END)
            break;
        if (outcome == SL_ROW_BAD) {
            char place[32];
            snprintf(place, sizeof place, "%s %zu", file->row_word, file->row_number);
            sl_table_reader_complain(reader, &origin->bad_rows, origin->name, place, fault.message);
        } else if (!keep_row(self, file)) {
            return sl_out_of_memory(err);
        }
        if (self->text.size + self->table.row_count * self->kept_count * sizeof(kept_cell) >
            MAX_KEPT_BYTES)
            return sl_fail(err, STARLING_BAD_INPUT,
                           "its photometry is over the limit of 4 GiB for one table");
    }
    for (kept_column *kept = self->kept; kept < self->kept + self->kept_count; kept++) {
        for (size_t row = 0; row < self->table.row_count; row++)
            kept->cells[row].text = (const char *)self->text.data + kept->cells[row].offset;
        self->columns[kept->position].texts = (const char *const *)kept->cells;
    }
    self->table.lines = self->lines;
    return STARLING_OK;
}

static starling_status add_table(sl_table_reader *reader, sl_table_file *file, const char *file_id,
                                 sl_snana_head *head, sl_table_origin *origin, starling_error *err)
{
    gathered_table self = {0};
    starling_status status = plan_table(&self, &reader->choice, file, head, err);
    if (status == STARLING_OK)
        status = gather_rows(&self, reader, file, origin, err);
    if (status == STARLING_OK) {
        char id[SL_NAME_SIZE];
        sl_name_after_table(file, file_id, id);
        sl_table_origin own = *origin;
        own.default_id = id;
        own.has_siblings = file->several;
        status = sl_table_reader_add_planned(reader, &self.table, &self.plan, &own, err);
        origin->bad_rows = own.bad_rows;
    }
    for (size_t i = 0; i < self.kept_count; i++)
        free(self.kept[i].cells);
    free(self.kept);
    free(self.columns);
    free((void *)self.units);
    free(self.keys);
    free(self.lines);
    sl_buffer_free(&self.text);
    return status;
}

/* One table of several that cannot be used counts as a bad row, and costs the others nothing. */
static starling_status add_tables(sl_table_reader *reader, sl_table_file *file, const char *path,
                                  sl_snana_head *head, starling_error *err)
{
    char file_id[SL_NAME_SIZE];
    sl_name_after_file(&reader->set, path, file_id);
    sl_table_origin origin = {path, .head = head};
    for (bool found = true; found;) {
        starling_error fault = {0};
        starling_status status = add_table(reader, file, file_id, head, &origin, &fault);
        if (status == STARLING_BAD_INPUT && file->several)
            sl_table_reader_complain(reader, &origin.bad_rows, path, file->place, fault.message);
        else if (status != STARLING_OK)
            return sl_pass_on(err, &fault);
        origin.follows_sibling = true;
        SL_TRY(sl_table_file_next_table(file, &found, err));
    }
    return STARLING_OK;
}

static starling_status add_file(sl_table_reader *reader, const char *path, const char *encoding,
                                starling_error *err)
{
    const sl_table_options options = {
        .encoding = encoding,
        .rate = sl_rate_names,
        .context = &reader->choice,
        .no_header_advice =
            ", such as 'mjd,band,mag,mag_err'. Or give its columns by position, as "
            "in --columns time=1,band=2,mag=3,mag_err=4 (for fluxes: flux, flux_err "
            "and zp)",
        .least_cells = sl_choice_needs_no_header(&reader->choice)};
    sl_table_file *file = NULL;
    sl_snana_head head = {0};
    starling_status status = sl_table_file_open(path, &options, &file, err);
    if (status == STARLING_OK)
        status = sl_snana_head_read(path, &head, err);
    if (status == STARLING_OK)
        status = add_tables(reader, file, path, &head, err);
    sl_table_file_close(file);
    free(head.objects);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}

starling_status sl_table_reader_add_file(sl_table_reader *reader, const char *path,
                                         const char *encoding, starling_error *err)
{
    char *rows = sl_snana_partner(path, "_HEAD.", "_PHOT.");
    starling_status status = add_file(reader, rows ? rows : path, encoding, err);
    free(rows);
    return status;
}

static int compare_paths(const void *a, const void *b) { return strcmp(a, b); }

bool sl_table_reader_is_new_file(sl_table_reader *reader, const char *path)
{
    char *rows = sl_snana_partner(path, "_HEAD.", "_PHOT.");
    char *real = realpath(rows ? rows : path, NULL);
    free(rows);
    char **kept = real ? (char **)tsearch(real, &reader->files, compare_paths) : NULL;
    if (kept && *kept == real)
        return true;
    free(real);
    return kept == NULL;
}
