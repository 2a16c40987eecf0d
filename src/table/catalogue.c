/* Each row's cells are kept as the file had them, and only a row that is matched is converted. */
#include "table/catalogue.h"

#include "base/text.h"
#include "table/cell_value.h"
#include "table/positions.h"
#include "table/sky_tree.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_NAME = 24, NAMED_BAD_ROWS = 3 };

#define WIDEST_ARCSEC 36000.0

typedef struct {
    sl_field_type type;
    size_t longest;
    char *unit;
} catalogue_column;

struct sl_catalogue {
    char name[LONGEST_NAME + 1], separation_note[96], column_note[96];
    double arcsec, chord_squared;
    int first_slot; /* of NAME_sep, which the other columns follow */
    catalogue_column *columns;
    size_t column_count;
    unsigned marks;
    sl_buffer cells; /* each is its kind in a byte, and then 8 bytes, or a text with its NUL */
    sl_sky_entry *entries;
    size_t count, capacity, bad_rows;
};

/* A file's own name may end in a colon and a number. */
static starling_status parse_request(const char *request, sl_catalogue *self, sl_buffer *path,
                                     starling_error *err)
{
    size_t length =
        strspn(request, "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (request[length] != '=' || !request[length + 1] || length == 0 || length > LONGEST_NAME ||
        request[0] <= '9')
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "a match is NAME=FILE or NAME=FILE:ARCSEC, where NAME is a letter and up to "
                       "%d letters, digits or underscores; not \"%s\"",
                       LONGEST_NAME - 1, request);
    memcpy(self->name, request, length);
    const char *file = request + length + 1, *colon = strrchr(file, ':');
    self->arcsec = SL_DEFAULT_MATCH_ARCSEC;
    if (colon && (access(file, F_OK) == 0 || strchr(colon, '/')))
        colon = NULL;
    if (colon && (sl_text_number(colon + 1, SL_DECIMAL_POINT, &self->arcsec) != SL_CELL_NUMBER ||
                  self->arcsec <= 0 || self->arcsec > WIDEST_ARCSEC))
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "a match's radius is a number of arcseconds, above 0 and up to %.0f; not "
                       "\"%s\"",
                       WIDEST_ARCSEC, colon + 1);
    self->chord_squared = sl_chord_squared_of_angle(self->arcsec / SL_ARCSEC_PER_DEGREE);
    sl_buffer_append(path, file, colon ? (size_t)(colon - file) : strlen(file));
    return path->failed ? sl_out_of_memory(err) : STARLING_OK;
}

starling_status sl_match_file(const char *request, sl_buffer *path, starling_error *err)
{
    return parse_request(request, &(sl_catalogue){0}, path, err);
}

static void keep_cell(sl_catalogue *self, catalogue_column *column, sl_file_cell cell, bool as_text)
{
    char scratch[SL_CELL_SCRATCH];
    if (as_text && cell.kind != SL_HOLDS_NULL)
        cell = (sl_file_cell){SL_HOLDS_TEXT, .text = sl_file_cell_text(&cell, scratch)};
    column->type = sl_type_with_cell(column->type, &cell, self->marks);
    const void *bytes = cell.kind == SL_HOLDS_INTEGER ? (const void *)&cell.integer : &cell.number;
    size_t size = cell.kind == SL_HOLDS_NULL ? 0 : sizeof(double);
    if (cell.kind == SL_HOLDS_TEXT) {
        bytes = cell.text;
        size = strlen(cell.text) + 1;
        column->longest = SL_MAX(column->longest, size);
    }
    uint8_t *to = sl_buffer_extend(&self->cells, 1 + size);
    if (to) {
        *to = (uint8_t)cell.kind;
        memcpy(to + 1, bytes, size);
    }
}

static starling_status keep_row(sl_catalogue *self, const sl_table_file *file, sl_direction place,
                                starling_error *err)
{
    if (self->count == SL_MAX_CATALOGUE_ROWS || self->cells.size >> 30 >= SL_MAX_CATALOGUE_GIB)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "is over the limit of %d million rows or %d GiB for a catalogue",
                       SL_MAX_CATALOGUE_ROWS / 1000000, SL_MAX_CATALOGUE_GIB);
    if (!sl_reserve((void *)&self->entries, &self->capacity, self->count + 1,
                    sizeof *self->entries))
        return sl_out_of_memory(err);
    self->entries[self->count++] = (sl_sky_entry){place, self->cells.size};
    self->marks = file->marks;
    bool mixed = strcmp(file->format, "JSON") == 0; /* a column may hold numbers and texts */
    for (size_t i = 0; i < self->column_count; i++)
        keep_cell(self, &self->columns[i], file->columns[i].cell, mixed);
    return self->cells.failed ? sl_out_of_memory(err) : STARLING_OK;
}

static starling_status read_rows(sl_catalogue *self, sl_table_file *file, const char *path,
                                 sl_listener listener, starling_error *err)
{
    sl_position_columns position;
    SL_TRY(sl_positions_find(file, &position, err));
    for (sl_row_outcome outcome;;) {
        starling_error fault = {0};
        double ra, dec;
        if (sl_table_file_next_row(file, &outcome, &fault) != STARLING_OK)
            return sl_pass_on(err, &fault);
        if (outcome == SL_ROW_END)
            break;
        if (outcome == SL_ROW_READ &&
            sl_positions_read(file, &position, &ra, &dec, &fault) == STARLING_OK)
            SL_TRY(keep_row(self, file, sl_direction_of(ra, dec), err));
        else if (self->bad_rows++ < NAMED_BAD_ROWS)
            sl_tell(&listener, "%s: %s %zu: %s", path, file->row_word, file->row_number,
                    fault.message);
    }
    if (self->bad_rows && !self->count)
        return sl_fail(err, STARLING_BAD_INPUT, "no row has a position that can be read");
    char left_out[64] = "";
    if (self->bad_rows)
        snprintf(left_out, sizeof left_out, "; %zu bad rows left out", self->bad_rows);
    sl_tell(&listener, "%s: %zu rows of %s, at %.40s%s and %.40s, matched within %g arcsec%s",
            self->name, self->count, path, file->columns[position.ra.parts[0]].name,
            position.ra.degrees == 15 ? " (hours)" : "", file->columns[position.dec.parts[0]].name,
            self->arcsec, left_out);
    return STARLING_OK;
}

static bool is_not_named(const sl_field *field, const void *name)
{
    size_t length = strlen(name);
    return !field->is_added || strncasecmp(field->flat, name, length) != 0 ||
           field->flat[length] != '_';
}

static starling_status add_columns(sl_catalogue *self, const sl_table_file *file, sl_schema *schema,
                                   starling_error *err)
{
    char name[SL_FIELD_NAME_SIZE];
    snprintf(name, sizeof name, "%s_sep", self->name);
    if (sl_schema_column(schema, name))
        sl_schema_narrow(schema, is_not_named, self->name);
    snprintf(self->separation_note, sizeof self->separation_note,
             "Distance to the nearest row of %s within %g arcsec", self->name, self->arcsec);
    snprintf(self->column_note, sizeof self->column_note, "From the nearest row of %s", self->name);
    self->first_slot = schema->added_count;
    SL_TRY(sl_schema_add(
        schema, (sl_added_column){name, SL_FIELD_DOUBLE, "arcsec", self->separation_note}, err));
    for (size_t i = 0; i < self->column_count; i++) {
        catalogue_column *column = &self->columns[i];
        const char *own = file->columns[i].name;
        snprintf(name, sizeof name, "%s_%s", self->name, *own ? own + (*own == '_') : "row");
        if (!(column->unit = strdup(file->columns[i].unit)))
            return sl_out_of_memory(err);
        SL_TRY(sl_schema_add(
            schema,
            (sl_added_column){name, column->type, column->unit, self->column_note, column->longest},
            err));
    }
    return STARLING_OK;
}

static starling_status read_table(sl_catalogue *self, sl_table_file *file, const char *path,
                                  sl_schema *schema, sl_listener listener, starling_error *err)
{
    if (file->column_count >= SL_MAX_RESULT_COLUMNS)
        return sl_fail(err, STARLING_BAD_INPUT, "has more than the limit of %d columns",
                       SL_MAX_RESULT_COLUMNS);
    if (!(self->columns = calloc(file->column_count + 1, sizeof *self->columns)))
        return sl_out_of_memory(err);
    self->column_count = file->column_count;
    for (size_t i = 0; i < self->column_count; i++)
        self->columns[i].type = SL_FIELD_INT64;
    if (file->several)
        sl_tell(&listener, "%s has several tables, and only %s is matched", path, file->place);
    SL_TRY(read_rows(self, file, path, listener, err));
    sl_sky_tree_build(self->entries, self->count);
    return add_columns(self, file, schema, err);
}

static starling_status load(sl_catalogue *self, const char *path, sl_schema *schema,
                            sl_listener listener, starling_error *err)
{
    static const sl_table_options options = {
        .rate = sl_rate_positions, .no_header_advice = "name its positions' columns ra and dec"};
    sl_table_file *file = NULL;
    starling_status status = sl_table_file_open(path, &options, &file, err);
    if (status == STARLING_OK)
        status = read_table(self, file, path, schema, listener, err);
    sl_table_file_close(file);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}

starling_status sl_matches_add(sl_matches *matches, const char *request, sl_schema *schema,
                               sl_listener listener, starling_error *err)
{
    if (matches->count == SL_MAX_CATALOGUES)
        return sl_fail(err, STARLING_BAD_ARGUMENT, "more than the limit of %d catalogues",
                       SL_MAX_CATALOGUES);
    if (!sl_schema_column(schema, "ra") || !sl_schema_column(schema, "dec"))
        return sl_fail(err, STARLING_BAD_ARGUMENT, "these results have no ra and dec to match");
    sl_catalogue *self = matches->catalogues[matches->count] = calloc(1, sizeof *self);
    if (!self)
        return sl_out_of_memory(err);
    matches->count++;
    sl_buffer path = {0};
    starling_status status = parse_request(request, self, &path, err);
    for (int i = 0; status == STARLING_OK && i < matches->count - 1; i++)
        if (strcasecmp(matches->catalogues[i]->name, self->name) == 0)
            status = sl_fail(err, STARLING_BAD_ARGUMENT, "two catalogues are named %s", self->name);
    if (status == STARLING_OK)
        status = load(self, sl_buffer_string(&path), schema, listener, err);
    sl_buffer_free(&path);
    return status;
}

void sl_matches_free(sl_matches *matches)
{
    while (matches->count > 0) {
        sl_catalogue *self = matches->catalogues[--matches->count];
        for (size_t i = 0; i < self->column_count; i++)
            free(self->columns[i].unit);
        free(self->columns);
        free(self->entries);
        sl_buffer_free(&self->cells);
        free(self);
    }
}

size_t sl_matches_bad_rows(const sl_matches *matches)
{
    size_t count = 0;
    for (int i = 0; i < matches->count; i++)
        count += matches->catalogues[i]->bad_rows;
    return count;
}

static sl_file_cell next_cell(const uint8_t **at)
{
    sl_file_cell cell = {*(*at)++};
    if (cell.kind == SL_HOLDS_TEXT) {
        cell.text = (const char *)*at;
        *at += strlen(cell.text) + 1;
    } else if (cell.kind != SL_HOLDS_NULL) {
        memcpy(cell.kind == SL_HOLDS_INTEGER ? (void *)&cell.integer : &cell.number, *at,
               sizeof(double));
        *at += sizeof(double);
    }
    return cell;
}

static void find(const sl_catalogue *self, const sl_direction *place, sl_value *values)
{
    double chord_squared = self->chord_squared;
    const sl_sky_entry *nearest =
        place ? sl_sky_tree_nearest(self->entries, self->count, place, &chord_squared) : NULL;
    for (size_t i = 0; i <= self->column_count; i++)
        values[i] = (sl_value){.null = true};
    if (!nearest)
        return;
    values[0] =
        (sl_value){.number = sl_angle_of_chord_squared(chord_squared) * SL_ARCSEC_PER_DEGREE};
    const uint8_t *at = self->cells.data + nearest->row;
    for (size_t i = 0; i < self->column_count; i++) {
        sl_file_cell cell = next_cell(&at);
        if (!sl_cell_value(&cell, self->columns[i].type, self->marks, &values[1 + i]))
            values[1 + i] = (sl_value){.null = true};
    }
}

void sl_matches_find(const sl_matches *matches, const sl_result *result, sl_value *added)
{
    if (matches->count == 0)
        return;
    sl_direction place = sl_direction_of(result->ra, result->dec);
    bool placed = isfinite(result->ra) && isfinite(result->dec);
    for (int i = 0; i < matches->count; i++)
        find(matches->catalogues[i], placed ? &place : NULL,
             added + matches->catalogues[i]->first_slot);
}
