/* Columns are found by name, and those that are no field get the type that their cells allow. */
#include "results/csv_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "results/lines.h"
#include "results/rows.h"

typedef struct {
    sl_results results;
    char delimiter; /* a spreadsheet may save with semicolons or tabs */
    int cell_count;
    char *cells[SL_MAX_RESULT_COLUMNS];
    sl_added_column header[SL_MAX_RESULT_COLUMNS];
    sl_lines lines;
} csv_reader;

static void release(sl_results *results) { sl_lines_close(&((csv_reader *)results)->lines); }

/* Unquotes the row's cells in place (RFC 4180), without the spaces around them. Unlike a table of
 * photometry, it keeps all that is within quotes: an id must read back as it was written. */
static starling_status split_cells(csv_reader *self, starling_error *err)
{
    char *row = self->lines.row, *to = row, *kept = to;
    bool quoted = false, bare = true;
    self->cells[0] = to;
    self->cell_count = 1;
    for (const char *from = row + strspn(row, " ");; from++) {
        if (*from == '"' && !(quoted && from[1] == '"')) {
            quoted = !quoted;
            bare = false;
        } else if (*from && (*from != self->delimiter || quoted)) {
            from += *from == '"';
            *to++ = *from;
            kept = quoted || *from != ' ' ? to : kept;
        } else {
            bool last = !*from;
            char *cell = self->cells[self->cell_count - 1];
            *kept++ = '\0';
            if (bare && strcmp(cell, "NA") == 0) /* R's null */
                *cell = '\0';
            if (last)
                return STARLING_OK;
            if (self->cell_count == SL_MAX_RESULT_COLUMNS)
                return sl_fail(err, STARLING_BAD_INPUT, "more than the limit of %d columns",
                               SL_MAX_RESULT_COLUMNS);
            self->cells[self->cell_count++] = to = kept;
            from += strspn(from + 1, " ");
            bare = true;
        }
    }
}

/* Takes what pandas makes of a column of integers or booleans, too. */
static bool parse_integer(const char *cell, int64_t *integer)
{
    *integer = strcasecmp(cell, "true") == 0;
    if (*integer || strcasecmp(cell, "false") == 0)
        return true;
    char *end;
    errno = 0;
    *integer = strtoimax(cell, &end, 10);
    return errno == 0 && end != cell && (!*end || strcmp(end, ".0") == 0);
}

static void point_for_comma(char *cell, char delimiter)
{
    char *decimal_comma = delimiter != ',' ? strchr(cell, ',') : NULL;
    if (decimal_comma)
        *decimal_comma = '.';
}

static starling_status read_cell(csv_reader *self, const sl_field *field, char *cell,
                                 sl_result *result, starling_error *err)
{
    sl_value value = {.null = !*cell};
    bool right_kind = true;
    if (sl_field_is_integer(field)) {
        right_kind = parse_integer(cell, &value.integer);
    } else if (sl_field_is_number(field)) {
        point_for_comma(cell, self->delimiter);
        char *end;
        value.number = strtod(cell, &end);
        right_kind = !*end;
        value.null |= right_kind && !isfinite(value.number);
    } else {
        value.text = sl_csv_unguard(cell);
    }
    value.null |= !right_kind && strcmp(cell, "NA") == 0;
    return sl_results_store(&self->results, field, result, value, right_kind, err);
}

static starling_status check_candid(const char *cell, starling_error *err)
{
    if (!*cell)
        return sl_fail(err, STARLING_BAD_INPUT, "no candid");
    if (strcasestr(cell, "E+"))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "the candid has been rounded to %.30s, as a spreadsheet does: use the "
                       "original file, or import that column as text",
                       cell);
    return STARLING_OK;
}

static starling_status read_row(csv_reader *self, sl_result *result, starling_error *err)
{
    const sl_results_info *info = &self->results.info;
    SL_TRY(split_cells(self, err));
    if (self->cell_count != info->column_count)
        return sl_fail(err, STARLING_BAD_INPUT, "%d cells, but the header has %d", self->cell_count,
                       info->column_count);
    for (int i = 0; i < self->cell_count; i++) {
        if (info->columns[i] == info->schema->fields && info->schema->kind == SL_ROWS_ALERTS)
            SL_TRY(check_candid(self->cells[i], err));
        if (info->columns[i])
            SL_TRY(read_cell(self, info->columns[i], self->cells[i], result, err));
    }
    return STARLING_OK;
}

static starling_status next(sl_results *results, sl_result *result, bool *found,
                            starling_error *err)
{
    csv_reader *self = (csv_reader *)results;
    starling_status status = sl_lines_next(&self->lines, err);
    if (status == STARLING_OK && self->lines.row[0]) {
        status = read_row(self, result, err);
        *found = status == STARLING_OK;
    }
    return status == STARLING_OK
               ? status
               : sl_wrap(err, status, "%s: line %zu", results->path, self->lines.line);
}

static starling_status read_header(csv_reader *self, starling_error *err)
{
    SL_TRY(sl_lines_next(&self->lines, err));
    self->delimiter = self->lines.row[strcspn(self->lines.row, ",;\t")];
    SL_TRY(split_cells(self, err));
    for (int i = 0; i < self->cell_count; i++)
        self->header[i].name = self->cells[i];
    return STARLING_OK;
}

/* Reads on to the end, or to a bad row, which is named when its turn comes. */
static void learn_types(csv_reader *self, const bool *foreign, int count)
{
    while (sl_lines_next(&self->lines, NULL) == STARLING_OK && self->lines.row[0] &&
           split_cells(self, NULL) == STARLING_OK && self->cell_count == count)
        for (int i = 0; i < count; i++)
            if (foreign[i] && self->cells[i][0]) {
                point_for_comma(self->cells[i], self->delimiter);
                self->header[i].type =
                    sl_wider_type(self->header[i].type, sl_type_of_cell(self->cells[i]));
            }
}

static starling_status start(csv_reader *self, bool peeks, starling_error *err)
{
    bool rereads = !peeks && sl_lines_can_rewind(&self->lines);
    bool foreign[SL_MAX_RESULT_COLUMNS] = {0}, any = false;
    SL_TRY(read_header(self, err));
    for (int i = 0; i < self->cell_count; i++) {
        any |= foreign[i] =
            self->cells[i][0] && !sl_schema_column(self->results.schema, self->cells[i]);
        self->header[i].type = foreign[i] && rereads ? SL_FIELD_INT64 : SL_FIELD_TEXT;
    }
    if (any && rereads) {
        learn_types(self, foreign, self->cell_count);
        if (!sl_lines_rewind(&self->lines))
            return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
        SL_TRY(read_header(self, err));
    }
    return sl_results_set_columns(&self->results, self->header, self->cell_count, NULL, 0, err);
}

starling_status sl_csv_results_open(const char *path, FILE *file, bool peeks, sl_results **results,
                                    starling_error *err)
{
    csv_reader *self = (csv_reader *)sl_results_new(sizeof *self, path);
    if (!self) {
        fclose(file);
        return sl_out_of_memory(err);
    }
    *results = &self->results;
    self->results.next = next;
    self->results.release = release;
    SL_TRY(sl_lines_open(&self->lines, path, file, true, err));
    starling_status status = start(self, peeks, err);
    if (status == STARLING_BAD_INPUT)
        return sl_wrap(err, status, "%s is not a starling result file", path);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}
