/* The binary and ASCII tables of a FITS file, through cfitsio. */
#include "table/formats/format.h"

#include <fitsio.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CHUNK_ROWS = 4096, MAX_EXTENSIONS = 100000, MAX_FITS_COLUMNS = 999 };

/* One column's values in the current chunk of rows. */
typedef struct {
    int type;     /* TSTRING, TLOGICAL, TLONGLONG or TDOUBLE; 0 for arrays, which are not read */
    size_t width; /* bytes for one value */
    char *values, *nulls;
} fits_column;

typedef struct {
    fitsfile *file;
    fits_column *columns;
    size_t column_count;
    LONGLONG rows, chunk_start, chunk_end;
    long chunk_rows;
    char *strings[MAX_CHUNK_ROWS];
} fits_table;

static bool is_fits(const sl_csv_cursor *start) { return strncmp(start->at, "SIMPLE  =", 9) == 0; }

static starling_status check(int fault, starling_error *err)
{
    if (!fault)
        return STARLING_OK;
    char cause[FLEN_STATUS];
    fits_get_errstatus(fault, cause);
    fits_clear_errmsg();
    return sl_fail(err, STARLING_BAD_INPUT, "damaged FITS: %s",
                   fault == READ_ERROR || fault == END_OF_FILE ? "it ends early" : cause);
}

/* If one of a table's first cards is damaged, CFITSIO allocates for an unchecked number of columns.
 */
static bool is_unsound_table(int descriptor, LONGLONG header)
{
    static const char *const keys[] = {
        "BITPIX  =", "NAXIS   =", "NAXIS1  =", "NAXIS2  =", "PCOUNT  =", "GCOUNT  =", "TFIELDS ="};
    char cards[1 + SL_COUNT(keys)][80] = {0}, *end;
    if (pread(descriptor, cards, sizeof cards, header) <= 0 || !memmem(cards, 80, "TABLE", 5))
        return false;
    long value = 0;
    for (size_t i = 0; i < SL_COUNT(keys); i++) {
        char *card = cards[1 + i];
        card[79] = '\0';
        value = strtol(card + 9, &end, 10);
        if (strncmp(card, keys[i], 9) != 0 || end == card + 9 || value < 0 ||
            (*end != ' ' && *end != '/'))
            return true;
    }
    return value > MAX_FITS_COLUMNS;
}

static starling_status open_fits(sl_open_table *self, starling_error *err)
{
    fits_table *fits = self->state;
    char path[32]; /* a user's own path could be taken for an address or a filter */
    snprintf(path, sizeof path, "/proc/self/fd/%d", self->source.descriptor);
    int fault = 0;
    fits_open_diskfile(&fits->file, path, READONLY, &fault);
    while (!fault) {
        LONGLONG next_header = 0;
        fits_get_hduaddrll(fits->file, NULL, NULL, &next_header, &fault);
        if (is_unsound_table(self->source.descriptor, next_header))
            return sl_fail(err, STARLING_BAD_INPUT,
                           "damaged FITS: a table's header does not start as the standard says");
        if (fits_movrel_hdu(fits->file, 1, NULL, &(int){0}))
            break;
        if (++self->count == MAX_EXTENSIONS)
            return sl_fail(err, STARLING_BAD_INPUT, "has more than the limit of %d extensions",
                           MAX_EXTENSIONS);
    }
    fits_clear_errmsg();
    return check(fault, err);
}

static void free_columns(fits_table *fits)
{
    for (size_t i = 0; i < fits->column_count; i++) {
        free(fits->columns[i].values);
        free(fits->columns[i].nulls);
    }
    free(fits->columns);
    fits->columns = NULL;
    fits->column_count = 0;
}

static void read_keys(sl_open_table *self, fitsfile *file, int *fault)
{
    int count = 0;
    fits_get_hdrspace(file, &count, NULL, fault);
    for (int i = 1; i <= SL_MIN(count, SL_MAX_TABLE_KEYS) && !*fault; i++) {
        char card[FLEN_CARD], name[FLEN_KEYWORD], *value = NULL;
        int odd = 0, length;
        fits_read_record(file, i, card, &odd);
        if (!odd && fits_get_keyclass(card) >= TYP_REFSYS_KEY &&
            fits_get_keyclass(card) != TYP_COMM_KEY && fits_get_keyclass(card) != TYP_CONT_KEY &&
            !fits_get_keyname(card, name, &length, &odd) &&
            !fits_read_key_longstr(file, name, &value, NULL, &odd) && value)
            sl_table_add_key(self, name, value);
        fits_free_memory(value, &(int){0});
    }
}

static void describe_column(sl_open_table *self, fits_table *fits, int number, int *fault)
{
    char key[FLEN_KEYWORD], name[FLEN_VALUE] = "", unit[FLEN_VALUE] = "";
    snprintf(key, sizeof key, "TTYPE%d", number);
    fits_read_key_str(fits->file, key, name, NULL, &(int){0});
    snprintf(key, sizeof key, "TUNIT%d", number);
    fits_read_key_str(fits->file, key, unit, NULL, &(int){0});
    sl_table_add_column(self, name, unit);

    int type = 0;
    LONGLONG repeat = 0, width = 0;
    fits_get_eqcoltypell(fits->file, number, &type, &repeat, &width, fault);
    fits_column *column = &fits->columns[number - 1];
    if (type == TSTRING && repeat > 0 && repeat <= width && width < SL_MAX_ROW_BYTES)
        *column = (fits_column){TSTRING, (size_t)width + 1};
    else if (type == TSTRING || type <= TBIT || type >= TCOMPLEX || repeat != 1)
        *column = (fits_column){0};
    else if (type == TLOGICAL)
        *column = (fits_column){TLOGICAL, 1};
    else
        *column = (fits_column){type == TFLOAT || type == TDOUBLE ? TDOUBLE : TLONGLONG, 8};
}

static starling_status describe(sl_open_table *self, size_t table, starling_error *err)
{
    fits_table *fits = self->state;
    int fault = 0, kind = IMAGE_HDU, count = 0;
    free_columns(fits);
    fits->rows = fits->chunk_start = fits->chunk_end = 0;
    fits_movabs_hdu(fits->file, 1, NULL, &fault);
    read_keys(self, fits->file, &fault);
    fits_movabs_hdu(fits->file, (int)table + 2, &kind, &fault);
    if (fault || kind == IMAGE_HDU)
        return check(fault, err);
    read_keys(self, fits->file, &fault);

    char name[FLEN_VALUE];
    if (fits_read_key_str(fits->file, "EXTNAME", name, NULL, &(int){0}))
        snprintf(name, sizeof name, "%zu", table + 1);
    snprintf(self->file.place, sizeof self->file.place, "%s", name);
    LONGLONG row_bytes = 0;
    fits_read_key_lnglng(fits->file, "NAXIS1", &row_bytes, NULL, &fault);
    if (row_bytes > SL_MAX_ROW_BYTES)
        return sl_fail(err, STARLING_BAD_INPUT, "a row is over the limit of %d bytes",
                       SL_MAX_ROW_BYTES);
    if (fault || row_bytes <= 0)
        return check(fault, err);
    fits_get_num_cols(fits->file, &count, &fault);
    fits_get_num_rowsll(fits->file, &fits->rows, &fault);
    fits_get_rowsize(fits->file, &fits->chunk_rows, &fault);
    fits->chunk_rows = SL_MAX(1, SL_MIN(fits->chunk_rows, MAX_CHUNK_ROWS));
    fits->columns = calloc((size_t)count + 1, sizeof *fits->columns);
    if (!fits->columns)
        return sl_out_of_memory(err);
    fits->column_count = (size_t)count;
    for (int number = 1; number <= count && !fault; number++)
        describe_column(self, fits, number, &fault);
    fits_clear_errmsg();
    return check(fault, err);
}

static starling_status read_chunk(sl_open_table *self, fits_table *fits, starling_error *err)
{
    LONGLONG first = fits->chunk_end, count = SL_MIN(fits->chunk_rows, fits->rows - first);
    int fault = 0, any_null;
    unsigned char last_byte; /* shows a file that ends early, whichever columns are read */
    fits_read_tblbytes(fits->file, first + count, 1, 1, &last_byte, &fault);
    for (size_t i = 0; i < fits->column_count && !fault; i++) {
        fits_column *column = &fits->columns[i];
        if (self->file.columns[i].skipped || !column->type)
            continue;
        if (!column->values) {
            column->values = calloc((size_t)fits->chunk_rows, column->width);
            column->nulls = calloc((size_t)fits->chunk_rows, 1);
        }
        if (!column->values || !column->nulls)
            return sl_out_of_memory(err);
        for (size_t row = 0; column->type == TSTRING && row < (size_t)count; row++)
            fits->strings[row] = column->values + row * column->width;
        void *into = column->type == TSTRING ? (void *)fits->strings : column->values;
        fits_read_colnull(fits->file, column->type, (int)i + 1, first + 1, 1, count, into,
                          column->nulls, &any_null, &fault);
    }
    fits->chunk_start = first;
    fits->chunk_end = first + count;
    return check(fault, err);
}

static sl_file_cell cell_at(const fits_column *column, size_t row)
{
    if (!column->type)
        return (sl_file_cell){SL_HOLDS_TEXT, .text = "(an array)"};
    const char *value = column->values + row * column->width;
    sl_file_cell cell = {SL_HOLDS_INTEGER, .integer = *value != 0};
    if (column->type == TSTRING) {
        cell.text = value + strspn(value, " ");
        cell.kind = *cell.text ? SL_HOLDS_TEXT : SL_HOLDS_NULL;
    } else if (column->type == TDOUBLE) {
        memcpy(&cell.number, value, sizeof cell.number);
        cell.kind = isnan(cell.number) ? SL_HOLDS_NULL : SL_HOLDS_NUMBER;
    } else if (column->type == TLONGLONG) {
        memcpy(&cell.integer, value, sizeof cell.integer);
    }
    return column->nulls[row] ? (sl_file_cell){0} : cell;
}

static starling_status next_row(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    fits_table *fits = self->state;
    LONGLONG row = (LONGLONG)self->file.row_number;
    if (row >= fits->rows) {
        *outcome = SL_ROW_END;
        return STARLING_OK;
    }
    if (row == fits->chunk_end)
        SL_TRY(read_chunk(self, fits, err));
    for (size_t i = 0; i < fits->column_count; i++)
        if (!self->file.columns[i].skipped)
            self->file.columns[i].cell =
                cell_at(&fits->columns[i], (size_t)(row - fits->chunk_start));
    self->file.row_number++;
    return STARLING_OK;
}

static void close_fits(sl_open_table *self)
{
    fits_table *fits = self->state;
    free_columns(fits);
    if (fits->file)
        fits_close_file(fits->file, &(int){0});
}

const sl_table_format sl_fits_format = {.name = "FITS",
                                        .row_word = "row",
                                        .state_size = sizeof(fits_table),
                                        .recognises = is_fits,
                                        .open = open_fits,
                                        .describe = describe,
                                        .next_row = next_row,
                                        .close = close_fits};
