/* Results back from CSV and JSON Lines. Fields are found by name, and absent ones are null. */
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "results/reader.h"
#include "results/rows.h"
#include "table/encoding.h"

enum { MAX_ROW_BYTES = 1 << 20, MAX_COLUMNS = 4096 };

typedef struct {
    sl_results results;
    const char *path;
    FILE *file;
    sl_buffer converted; /* what `file` reads, if the file itself is not UTF-8 */
    size_t line;
    bool held;      /* `row` was read to learn the schema, and is still to be given */
    char delimiter; /* a spreadsheet may save with semicolons or tabs */
    size_t cell_count, column_count, candid_at;
    char *cells[MAX_COLUMNS];
    const sl_field *fields[MAX_COLUMNS]; /* NULL for a column that is no field */
    char row[MAX_ROW_BYTES];             /* empty at the end of the file */
} line_reader;

static void release(sl_results *results)
{
    line_reader *self = (line_reader *)results;
    fclose(self->file);
    sl_buffer_free(&self->converted);
}

static bool is_json(const char *row) { return row[strspn(row, " \t")] == '{'; }

/* Appends a line with its ending, which is LF, CRLF or CR. False at the end of the file. */
static bool read_line(line_reader *self, size_t *size)
{
    size_t start = *size, used = start;
    for (int byte; used < MAX_ROW_BYTES - 1 && (byte = getc_unlocked(self->file)) != EOF;) {
        self->row[used++] = (char)byte;
        if (byte == '\n' || (byte == '\r' && ungetc(getc_unlocked(self->file), self->file) != '\n'))
            break;
    }
    self->row[used] = '\0';
    *size = used;
    return used > start;
}

/* The next row that has a value, without its line ending. A quoted CSV cell may span lines. */
static starling_status read_row(line_reader *self, starling_error *err)
{
    size_t size = 0;
    bool quoted = false;
    for (char *added = self->row; read_line(self, &size); added = self->row + size) {
        if (self->line++ == 0 && size >= 3 && memcmp(added, "\xef\xbb\xbf", 3) == 0) {
            size -= 3;
            memmove(added, added + 3, size + 1);
        }
        if (added + strlen(added) != self->row + size)
            return sl_fail(err, STARLING_BAD_INPUT, "not UTF-8 text, as it holds NUL bytes");
        if (size + 1 == MAX_ROW_BYTES)
            return sl_fail(err, STARLING_BAD_INPUT, "longer than the limit of %d MiB for a row",
                           MAX_ROW_BYTES >> 20);
        for (const char *at = !quoted && is_json(self->row) ? "" : added; (at = strchr(at, '"'));
             at++)
            quoted = !quoted;
        if (!quoted && strspn(self->row, ",;\t\r\n ") < size)
            break;
        if (!quoted)
            size = 0;
    }
    while (size > 0 && strchr("\r\n ", self->row[size - 1]))
        size--;
    self->row[size] = '\0';
    if (ferror(self->file))
        return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
    return quoted ? sl_fail(err, STARLING_BAD_INPUT, "a quote is never closed") : STARLING_OK;
}

/* Unquotes the row's cells in place (RFC 4180), without the spaces around them. Unlike a table of
 * photometry, it keeps all that is within quotes: an id must read back as it was written. */
static starling_status split_cells(line_reader *self, starling_error *err)
{
    char *to = self->row, *kept = to;
    bool quoted = false;
    self->cells[0] = to;
    self->cell_count = 1;
    for (const char *from = self->row + strspn(self->row, " "); *from; from++) {
        if (*from == '"' && !(quoted && from[1] == '"')) {
            quoted = !quoted;
        } else if (*from != self->delimiter || quoted) {
            from += *from == '"';
            *to++ = *from;
            kept = quoted || *from != ' ' ? to : kept;
        } else if (self->cell_count < MAX_COLUMNS) {
            *kept++ = '\0';
            self->cells[self->cell_count++] = to = kept;
            from += strspn(from + 1, " ");
        } else {
            return sl_fail(err, STARLING_BAD_INPUT, "more than the limit of %d columns",
                           MAX_COLUMNS);
        }
    }
    *kept = '\0';
    return STARLING_OK;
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

static starling_status read_cell(const sl_field *field, char *cell, char delimiter,
                                 sl_result *result, starling_error *err)
{
    char *decimal_comma = delimiter != ',' && sl_field_is_number(field) ? strchr(cell, ',') : NULL;
    if (decimal_comma)
        *decimal_comma = '.';
    sl_value value = {.null = !*cell, .text = sl_csv_unguard(cell)};
    bool right_kind = true;
    if (sl_field_is_integer(field)) {
        right_kind = parse_integer(cell, &value.integer);
    } else if (sl_field_is_number(field)) {
        char *end;
        value.number = strtod(cell, &end);
        right_kind = !*end;
        value.null |= right_kind && !isfinite(value.number);
    }
    return sl_results_store(field, result, value, right_kind, err);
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

static starling_status read_csv(line_reader *self, sl_result *result, starling_error *err)
{
    SL_TRY(split_cells(self, err));
    if (self->cell_count != self->column_count)
        return sl_fail(err, STARLING_BAD_INPUT, "%zu cells, but the header has %zu",
                       self->cell_count, self->column_count);
    if (self->candid_at < self->cell_count)
        SL_TRY(check_candid(self->cells[self->candid_at], err));
    for (size_t i = 0; i < self->cell_count; i++)
        if (self->fields[i])
            SL_TRY(read_cell(self->fields[i], self->cells[i], self->delimiter, result, err));
    return STARLING_OK;
}

static starling_status read_json_value(const sl_field *field, const json_t *json, sl_result *result,
                                       starling_error *err)
{
    sl_value value = {.integer = json_is_true(json) ? 1 : json_integer_value(json),
                      .number = json_number_value(json),
                      .text = json_string_value(json)};
    bool right_kind = value.text != NULL;
    char lines[sizeof(sl_reasons)] = "";
    if (sl_field_is_integer(field)) {
        right_kind = json_is_integer(json) || json_is_boolean(json);
    } else if (sl_field_is_number(field)) {
        right_kind = json_is_number(json);
    } else if (field->type == SL_FIELD_REASONS && json_is_array(json)) {
        right_kind = true;
        for (size_t i = 0; right_kind && i < json_array_size(json); i++) {
            const char *line = json_string_value(json_array_get(json, i));
            size_t used = strlen(lines);
            right_kind = line != NULL;
            snprintf(lines + used, sizeof lines - used, "%s%s", i ? "\n" : "", line ? line : "");
        }
        value.text = lines;
    }
    return sl_results_store(field, result, value, right_kind, err);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the field table */
static starling_status read_members(const sl_field *first, int count, const json_t *object,
                                    sl_result *result, starling_error *err)
{
    for (const sl_field *field = first; field < first + count; field += 1 + field->members) {
        const json_t *member = json_object_get(object, field->name);
        if (!member || json_is_null(member))
            continue;
        if (field->type != SL_FIELD_GROUP)
            SL_TRY(read_json_value(field, member, result, err));
        else if (json_is_object(member))
            SL_TRY(read_members(field + 1, field->members, member, result, err));
        else
            return sl_fail(err, STARLING_BAD_INPUT, "%s is not an object", field->path);
    }
    return STARLING_OK;
}

static starling_status parse_json(const line_reader *self, json_t **json, starling_error *err)
{
    json_error_t fault;
    *json = json_loads(self->row, 0, &fault);
    return *json ? STARLING_OK : sl_fail(err, STARLING_BAD_INPUT, "not JSON: %s", fault.text);
}

static starling_status read_json(line_reader *self, sl_result *result, starling_error *err)
{
    const sl_schema *schema = self->results.schema;
    json_t *json;
    SL_TRY(parse_json(self, &json, err));
    starling_status status =
        json_object_get(json, schema->fields[0].name)
            ? read_members(schema->fields, schema->count, json, result, err)
            : sl_fail(err, STARLING_BAD_INPUT, "no %s", schema->fields[0].name);
    json_decref(json);
    return status;
}

static starling_status next(sl_results *results, sl_result *result, bool *found,
                            starling_error *err)
{
    line_reader *self = (line_reader *)results;
    starling_status status = self->held ? STARLING_OK : read_row(self, err);
    self->held = false;
    if (status == STARLING_OK && self->row[0]) {
        status = results->info.nested ? read_json(self, result, err) : read_csv(self, result, err);
        *found = status == STARLING_OK;
    }
    return status == STARLING_OK ? status
                                 : sl_wrap(err, status, "%s: line %zu", self->path, self->line);
}

static starling_status start_json(line_reader *self, starling_error *err)
{
    self->results.info.nested = self->held = true;
    if (!self->row[0]) /* a run without alerts leaves an empty file */
        return sl_results_set_schema(&self->results, false, NULL, 0, err);
    json_t *json;
    SL_TRY(parse_json(self, &json, err));
    const char *scores[SL_MAX_MODELS + 1];
    size_t count = 0;
    json_t *classifications = json_object_get(json, "classifications");
    for (void *at = json_object_iter(classifications); at && count < SL_COUNT(scores);
         at = json_object_iter_next(classifications, at))
        scores[count++] = json_object_iter_key(at);
    bool alerts = json_object_get(json, "candid") && classifications;
    bool fits = json_object_get(json, "object_id") && json_object_get(json, "villar_fit");
    starling_status status =
        alerts || fits ? sl_results_set_schema(&self->results, !alerts, scores, count, err)
                       : sl_fail(err, STARLING_BAD_INPUT, "its first line is not a result");
    json_decref(json);
    return status;
}

static size_t find_cell(const line_reader *self, const char *text)
{
    size_t i = 0;
    while (i < self->cell_count && strcasecmp(self->cells[i], text) != 0)
        i++;
    return i;
}

static starling_status start_csv(line_reader *self, starling_error *err)
{
    self->delimiter = self->row[strcspn(self->row, ",;\t")];
    SL_TRY(split_cells(self, err));
    size_t count = self->column_count = self->cell_count;
    self->candid_at = find_cell(self, "candid");
    size_t first_score = find_cell(self, "btsbot"), first_property = find_cell(self, "rock");
    bool alerts = self->candid_at < count && first_score < count;
    if (!alerts &&
        (find_cell(self, "object_id") == count || find_cell(self, "fit_reduced_chi2") == count))
        return sl_fail(err, STARLING_BAD_INPUT, "its first line is not a header of results");
    size_t scores =
        first_score < first_property && first_property < count ? first_property - first_score : 0;
    SL_TRY(sl_results_set_schema(&self->results, !alerts,
                                 (const char *const *)self->cells + first_score, scores, err));
    for (size_t i = 0; i < count; i++)
        self->fields[i] = sl_schema_column(self->results.schema, self->cells[i]);
    return STARLING_OK;
}

/* A spreadsheet's "Unicode text" is held whole; UTF-8 is read row by row. */
static starling_status convert_marked_text(line_reader *self, starling_error *err)
{
    uint8_t start[4];
    ssize_t got = pread(fileno(self->file), start, sizeof start, 0);
    if (got <= 0 || !sl_marked_encoding((sl_bytes){start, (size_t)got}, NULL))
        return STARLING_OK;
    SL_TRY(sl_read_text_file(&self->converted, self->path, NULL, err));
    FILE *text = fmemopen(self->converted.data, self->converted.size, "r");
    if (!text)
        return sl_out_of_memory(err);
    fclose(self->file);
    self->file = text;
    return STARLING_OK;
}

starling_status sl_line_results_open(const char *path, FILE *file, sl_results **results,
                                     starling_error *err)
{
    line_reader *self = calloc(1, sizeof *self);
    if (!self) {
        fclose(file);
        return sl_out_of_memory(err);
    }
    *results = &self->results;
    self->results.next = next;
    self->results.release = release;
    self->results.info.device = "";
    self->path = path;
    self->file = file;
    SL_TRY(convert_marked_text(self, err));
    starling_status status = read_row(self, err);
    if (status == STARLING_OK)
        status = !self->row[0] || is_json(self->row) ? start_json(self, err) : start_csv(self, err);
    if (status == STARLING_BAD_INPUT)
        return sl_wrap(err, status, "%s is not a starling result file", path);
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}
