/* SNANA's text: "KEY: value" pairs, the columns after "VARLIST:", and a row after each "OBS:".
 * Files that were joined give one table each. */
#include "table/formats/format.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    sl_csv_row row;
    size_t tables;
    bool in_rows; /* between a header and the end of its table */
} snana_text;

static bool is_snana(const sl_csv_cursor *start) { return sl_header_has_line(start, "VARLIST:"); }

static bool is_tag(const char *word) { return *word && word[strlen(word) - 1] == ':'; }

/* Leaves the row's words, up to any comment; none at the end of the file. */
static starling_status read_words(sl_open_table *self, starling_error *err)
{
    sl_csv_row *row = &((snana_text *)self->state)->row;
    sl_csv_cursor *cursor = &self->source.cursor;
    for (row->count = 0; row->count == 0;) {
        SL_TRY(sl_source_look_ahead(&self->source, err));
        if (cursor->at == cursor->end)
            break;
        self->file.row_number = cursor->line;
        starling_status status = sl_csv_read(cursor, ' ', row, err);
        if (status != STARLING_OK)
            return sl_wrap(err, status, "line %zu", row->line);
        size_t words = 0;
        while (!row->comment && words < row->count && *sl_csv_cell(row, words) != '#')
            words++;
        row->count = words;
    }
    return STARLING_OK;
}

/* Starts with the words that were last read. */
static starling_status read_header(sl_open_table *self, bool *found, starling_error *err)
{
    snana_text *snana = self->state;
    const sl_csv_row *row = &snana->row;
    sl_table_forget_header(self);
    while (row->count && strcmp(sl_csv_cell(row, 0), "VARLIST:") != 0) {
        for (size_t i = 0; i + 1 < row->count; i++) {
            const char *word = sl_csv_cell(row, i);
            char name[64];
            snprintf(name, sizeof name, "%.*s", (int)strlen(word) - 1, word);
            if (is_tag(word))
                sl_table_add_key(self, name, sl_csv_cell(row, i + 1));
        }
        SL_TRY(read_words(self, err));
    }
    *found = snana->in_rows = row->count > 0;
    for (size_t i = 1; i < row->count; i++)
        sl_table_add_column(self, sl_csv_cell(row, i), NULL);
    snprintf(self->file.place, sizeof self->file.place, "%zu", ++snana->tables);
    return STARLING_OK;
}

static starling_status open_snana(sl_open_table *self, starling_error *err)
{
    bool found;
    SL_TRY(read_words(self, err));
    return read_header(self, &found, err);
}

static starling_status next_row(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    snana_text *snana = self->state;
    const sl_csv_row *row = &snana->row;
    for (;;) {
        SL_TRY(read_words(self, err));
        const char *tag = sl_csv_cell(row, 0);
        if (!row->count || !strcmp(tag, "SURVEY:") || !strcmp(tag, "SNID:") ||
            !strcmp(tag, "VARLIST:")) {
            self->file.several |= row->count > 0;
            snana->in_rows = false;
            *outcome = SL_ROW_END;
            return STARLING_OK;
        }
        if (strcmp(tag, "OBS:") == 0)
            break;
        double number;
        if (strncmp(tag, "OBS", 3) == 0 || sl_text_number(tag, 0, &number) == SL_CELL_NUMBER) {
            *outcome = SL_ROW_BAD;
            sl_error_set(err, STARLING_BAD_INPUT, "does not start with 'OBS: '");
            return STARLING_OK;
        }
    }
    if (row->count - 1 != self->file.column_count)
        sl_table_wrong_width(row->count - 1, self->file.column_count, outcome, err);
    else
        sl_table_take_cells(self, row, 1);
    return STARLING_OK;
}

/* The caller may have refused the table before its end. */
static starling_status read_on(sl_open_table *self, bool *found, starling_error *err)
{
    for (sl_row_outcome outcome; ((snana_text *)self->state)->in_rows;)
        SL_TRY(next_row(self, &outcome, err));
    return read_header(self, found, err);
}

static void close_snana(sl_open_table *self) { sl_csv_row_free(&((snana_text *)self->state)->row); }

const sl_table_format sl_snana_format = {.name = "SNANA text",
                                         .row_word = "line",
                                         .state_size = sizeof(snana_text),
                                         .recognises = is_snana,
                                         .open = open_snana,
                                         .next_row = next_row,
                                         .read_on = read_on,
                                         .close = close_snana};
