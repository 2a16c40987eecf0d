/* Finds the header of a text file, and gathers the columns that may matter into a table. */
#include "base/path.h"
#include "base/text.h"
#include "codec/csv.h"
#include "table/curves.h"
#include "table/encoding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINES_BEFORE_HEADER = 2000, MAX_KEPT_COLUMNS = 64, SUFFICIENT = 1000 };

typedef struct {
    size_t position;
    const char **cells;
    size_t capacity;
} kept_column;

typedef struct {
    sl_table_reader *reader;
    const char *name;
    sl_csv_cursor cursor;
    char delimiter;
    sl_csv_row header, row;
    size_t bad_rows;

    kept_column kept[MAX_KEPT_COLUMNS];
    size_t kept_count;
    char *cells, *next_cell; /* the kept cells' text, which is never longer than the file */
    size_t *lines, row_count, line_capacity;
    sl_column *columns;
} table_file;

/* How much a row looks like the header. One that is not a comment wins a tie. */
static int header_score(const sl_column_choice *choice, const sl_csv_row *row)
{
    unsigned roles = 0;
    for (size_t i = 0; i < row->filled; i++)
        roles |= sl_roles_of_name(choice, sl_csv_cell(row, i));
    if (row->comment && !sl_roles_suffice(roles))
        return 0;
    return (sl_roles_suffice(roles) ? SUFFICIENT : 0) + 2 * __builtin_popcount(roles) +
           (!row->comment && row->filled >= 3);
}

static bool has_numbers(const sl_csv_row *row, size_t least)
{
    double number;
    for (size_t i = 0; i < row->filled && least; i++)
        least -= sl_text_number(sl_csv_cell(row, i), 0, &number) == SL_CELL_NUMBER;
    return least == 0;
}

/* Tries each delimiter on each line, down to the rows of numbers under a sufficient header. */
static starling_status find_header(table_file *file, starling_error *err)
{
    sl_csv_cursor line = file->cursor, best_line = line;
    int best = 0;
    bool in_data = false;
    while (line.at < line.end && line.line <= MAX_LINES_BEFORE_HEADER && !in_data) {
        sl_csv_cursor next = line;
        for (const char *delimiter = "\t;,| "; *delimiter; delimiter++) {
            next = line;
            starling_status status = sl_csv_read(&next, *delimiter, &file->row, err);
            if (status == STARLING_NO_MEMORY)
                return status;
            if (status != STARLING_OK && *delimiter == ' ' && best < SUFFICIENT)
                return sl_wrap(err, status, "line %zu", line.line);
            bool numbers = has_numbers(&file->row, 3);
            in_data |= numbers && best >= SUFFICIENT && !file->row.comment;
            int score = numbers ? 0 : header_score(&file->reader->choice, &file->row);
            if (status == STARLING_OK && score > best) {
                best = score;
                best_line = line;
                file->delimiter = *delimiter;
            }
        }
        line = next;
    }
    if (best == 0)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "found no header: a table needs a line that names its columns, such as "
                       "'mjd,band,mag,mag_err', within its first %d",
                       MAX_LINES_BEFORE_HEADER);
    file->cursor = best_line;
    return sl_csv_read(&file->cursor, file->delimiter, &file->header, err);
}

/* Comments, and lines of units, types or dashes, may stand between the header and the rows. */
static starling_status find_rows(table_file *file, starling_error *err)
{
    while (file->cursor.at < file->cursor.end) {
        sl_csv_cursor next = file->cursor;
        if (sl_csv_read(&next, file->delimiter, &file->row, err) == STARLING_NO_MEMORY)
            return STARLING_NO_MEMORY;
        bool digits = false;
        for (size_t i = 0; i < file->row.filled; i++)
            digits |= strpbrk(sl_csv_cell(&file->row, i), "0123456789") != NULL;
        if (digits && !file->row.comment)
            break;
        file->cursor = next;
    }
    return STARLING_OK;
}

/* ZTF's forced photometry has commas in its header and IPAC's format bars, but in both the rows are
 * split by blanks. Gives the position in the header of the rows' first cell. */
static size_t settle_delimiter(table_file *file)
{
    size_t first = file->delimiter == '|' && !*sl_csv_cell(&file->header, 0);
    sl_csv_cursor cursor = file->cursor;
    if (sl_csv_read(&cursor, file->delimiter, &file->row, NULL) != STARLING_OK ||
        file->row.count >= file->header.filled)
        return 0;
    cursor = file->cursor;
    if (sl_csv_read(&cursor, ' ', &file->row, NULL) != STARLING_OK ||
        file->row.count != file->header.filled - first || !has_numbers(&file->row, 2) ||
        strchr(sl_csv_cell(&file->row, 0), file->delimiter))
        return 0;
    file->delimiter = ' ';
    return first;
}

static bool repeats_header(const table_file *file)
{
    return file->row.filled == file->header.filled &&
           strcmp(sl_csv_cell(&file->row, file->row.filled - 1),
                  sl_csv_cell(&file->header, file->row.filled - 1)) == 0 &&
           memcmp(file->row.text.data, file->header.text.data,
                  SL_MIN(file->row.text.size, file->header.text.size)) == 0;
}

static bool keep_row(table_file *file)
{
    size_t row = file->row_count;
    if (!sl_reserve((void *)&file->lines, &file->line_capacity, row + 1, sizeof *file->lines))
        return false;
    file->lines[row] = file->row.line;
    for (kept_column *kept = file->kept; kept < file->kept + file->kept_count; kept++) {
        if (!sl_reserve((void *)&kept->cells, &kept->capacity, row + 1, sizeof *kept->cells))
            return false;
        const char *cell = sl_csv_cell(&file->row, kept->position);
        kept->cells[row] = *cell ? file->next_cell : NULL;
        if (*cell)
            file->next_cell = stpcpy(file->next_cell, cell) + 1;
    }
    file->row_count++;
    return true;
}

static starling_status read_rows(table_file *file, size_t width, starling_error *err)
{
    const sl_csv_row *row = &file->row;
    while (file->cursor.at < file->cursor.end) {
        starling_error fault;
        starling_status status = sl_csv_read(&file->cursor, file->delimiter, &file->row, &fault);
        if (status == STARLING_NO_MEMORY)
            return sl_out_of_memory(err);
        if (row->comment || (status == STARLING_OK && (!row->filled || repeats_header(file))))
            continue;
        /* A row may leave out its last cells if they are empty, unless blanks are all that part it.
         */
        bool short_row = row->count < width && (file->delimiter == ' ' || row->count < 4);
        if (status == STARLING_OK && (row->filled > width || short_row))
            status = sl_fail(&fault, STARLING_BAD_INPUT, "has %zu cell%s, but the header has %zu",
                             row->count, row->count == 1 ? "" : "s", width);
        if (status != STARLING_OK) {
            char place[32];
            snprintf(place, sizeof place, "line %zu", row->line);
            sl_table_reader_complain(file->reader, &file->bad_rows, file->name, place,
                                     fault.message);
        } else if (!keep_row(file)) {
            return sl_out_of_memory(err);
        }
    }
    return STARLING_OK;
}

static starling_status read_table(table_file *file, const char *default_id, starling_error *err)
{
    SL_TRY(find_header(file, err));
    SL_TRY(find_rows(file, err));
    size_t first = settle_delimiter(file);
    size_t width = (file->delimiter == ' ' ? file->header.filled : file->header.count) - first;
    file->columns = calloc(width, sizeof *file->columns);
    file->cells = file->next_cell = malloc((size_t)(file->cursor.end - file->cursor.at) + 1);
    if (!file->columns || !file->cells)
        return sl_out_of_memory(err);

    unsigned roles = 0;
    for (size_t i = 0; i < width; i++) {
        file->columns[i].name = sl_csv_cell(&file->header, first + i);
        unsigned own = sl_roles_of_name(&file->reader->choice, file->columns[i].name);
        if (own && file->kept_count == MAX_KEPT_COLUMNS)
            return sl_fail(err, STARLING_BAD_INPUT,
                           "over the limit of %d columns with names that starling knows",
                           MAX_KEPT_COLUMNS);
        if (own)
            file->kept[file->kept_count++].position = i;
        roles |= own;
    }
    if (sl_roles_suffice(roles)) /* else only the lack of a column is worth telling */
        SL_TRY(read_rows(file, width, err));
    for (size_t i = 0; i < file->kept_count; i++)
        file->columns[file->kept[i].position].texts = file->kept[i].cells;
    sl_table table = {file->columns, width, file->row_count, file->lines};
    return sl_table_reader_add(file->reader, &table, file->name, default_id, err);
}

starling_status sl_table_reader_add_text(sl_table_reader *reader, sl_bytes text, const char *name,
                                         const char *default_id, starling_error *err)
{
    if (text.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "is empty");
    if (memchr(text.data, 0, text.size))
        return sl_fail(err, STARLING_BAD_INPUT,
                       "is not UTF-8 text, as it holds NUL bytes: " SL_ENCODING_ADVICE("UTF-16LE"));
    const char *start = (const char *)text.data;
    table_file file = {.reader = reader, .name = name, .cursor = {start, start + text.size, 1}};
    starling_status status = read_table(&file, default_id, err);
    for (size_t i = 0; i < file.kept_count; i++)
        free((void *)file.kept[i].cells);
    free(file.cells);
    free(file.lines);
    free(file.columns);
    sl_csv_row_free(&file.header);
    sl_csv_row_free(&file.row);
    return status;
}

/* The file's name without its folder and extension, numbered if an object already has that. */
static void name_after(const sl_curve_set *set, const char *path, char id[SL_NAME_SIZE])
{
    const char *base = sl_file_name(path);
    const char *dot = strrchr(base, '.');
    int length = (int)(dot && dot > base ? (size_t)(dot - base) : strlen(base));
    snprintf(id, SL_NAME_SIZE, "%.*s", length, base);
    sl_text_for_terminal(id); /* valid UTF-8, so that what differs here differs in the output */
    if (sl_curve_set_find(set, id)) {
        length = SL_MIN(length, SL_NAME_SIZE - 22);
        size_t number = set->count;
        do {
            snprintf(id, SL_NAME_SIZE, "%.*s-%zu", length, base, ++number);
            sl_text_for_terminal(id);
        } while (sl_curve_set_find(set, id));
    }
}

starling_status sl_table_reader_add_file(sl_table_reader *reader, const char *path,
                                         const char *encoding, starling_error *err)
{
    sl_buffer text = {0};
    starling_status status = sl_read_text_file(&text, path, encoding, err);
    if (status == STARLING_OK) {
        char id[SL_NAME_SIZE];
        name_after(&reader->set, path, id);
        status = sl_table_reader_add_text(reader, sl_buffer_bytes(&text), path, id, err);
        if (status != STARLING_OK)
            sl_error_prefix(err, "%s", path);
    }
    sl_buffer_free(&text);
    return status;
}
