/* A VOTable of one table, whose rows are TABLEDATA. Expat pauses after the header and each row. */
#include "base/text.h"
#include "table/formats/format.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

enum { FEED_BYTES = 1 << 16, MAX_UNPARSED_BYTES = 16 << 20, MAX_DEPTH = 64 };

typedef struct {
    enum { WORDS, NUMBERS, TRUTHS } kind;
    bool has_null;
    int64_t null; /* the integer that stands for no value */
    size_t start; /* of its cell in `row` */
} vo_column;

typedef struct {
    XML_Parser parser;
    vo_column columns[SL_MAX_COLUMNS + 1];
    sl_buffer row; /* its cells, each with a NUL */
    size_t cells;
    int depth;
    bool in_field, in_cell, has_data, paused, ended;
    const char *refusal;
    int64_t fed; /* bytes */
} votable;

static bool is_votable(const sl_csv_cursor *start)
{
    return *start->at == '<' &&
           memmem(start->at, SL_MIN((size_t)(start->end - start->at), FEED_BYTES), "VOTABLE", 7);
}

/* "" if there is none. */
static const char *attribute(const char **pairs, const char *name)
{
    while (*pairs && strcmp(*pairs, name) != 0)
        pairs += 2;
    return *pairs ? pairs[1] : "";
}

static bool is_tag(const char *tag, const char *name)
{
    return strcmp(strchr(tag, ':') ? strchr(tag, ':') + 1 : tag, name) == 0;
}

static void refuse(votable *table, const char *cause)
{
    table->refusal = cause;
    XML_StopParser(table->parser, XML_FALSE);
}

static void add_field(sl_open_table *self, const char **pairs)
{
    votable *table = self->state;
    const char *name = attribute(pairs, "name"), *type = attribute(pairs, "datatype");
    table->columns[SL_MIN(self->file.column_count, SL_MAX_COLUMNS)].kind =
        strcmp(type, "boolean") == 0 ? TRUTHS
        : strstr(type, "har")        ? WORDS
                                     : NUMBERS;
    sl_table_add_column(self, *name ? name : attribute(pairs, "ID"), attribute(pairs, "unit"));
    table->in_field = !self->failed;
}

static void begin_element(void *context, const char *tag, const char **pairs)
{
    sl_open_table *self = context;
    votable *table = self->state;
    if (++table->depth > MAX_DEPTH) {
        refuse(table, "is nested too deeply");
    } else if ((table->in_cell = is_tag(tag, "TD"))) {
        table->columns[SL_MIN(table->cells, SL_MAX_COLUMNS)].start = table->row.size;
        table->cells++;
    } else if (table->has_data && (is_tag(tag, "FIELD") || is_tag(tag, "TABLEDATA"))) {
        refuse(table, "holds more than one table: save the one that you want alone");
    } else if (is_tag(tag, "FIELD")) {
        add_field(self, pairs);
    } else if (is_tag(tag, "VALUES") && table->in_field) {
        vo_column *column = &table->columns[self->file.column_count - 1];
        column->has_null = sl_parse_integer(attribute(pairs, "null"), &column->null);
    } else if (is_tag(tag, "PARAM") && !table->has_data) {
        sl_table_add_key(self, attribute(pairs, "name"), attribute(pairs, "value"));
    } else if (is_tag(tag, "STREAM")) {
        refuse(table, "is a binary VOTable: ask for it as TABLEDATA, CSV or FITS");
    } else if (is_tag(tag, "TABLEDATA")) {
        table->has_data = true;
        XML_StopParser(table->parser, XML_TRUE);
    }
}

static void add_text(void *context, const char *text, int size)
{
    votable *table = ((sl_open_table *)context)->state;
    if (table->in_cell)
        sl_buffer_append(&table->row, text, (size_t)size);
    if (table->row.size > SL_MAX_ROW_BYTES)
        refuse(table, "has a row over the limit of 1 MiB");
}

static void end_element(void *context, const char *tag)
{
    votable *table = ((sl_open_table *)context)->state;
    table->depth--;
    add_text(context, "", 1);
    table->in_cell = false;
    if (is_tag(tag, "FIELD"))
        table->in_field = false;
    else if (is_tag(tag, "TR") && table->has_data)
        XML_StopParser(table->parser, XML_TRUE);
}

static starling_status parse_until_pause(sl_open_table *self, starling_error *err)
{
    votable *table = self->state;
    sl_csv_cursor *text = &self->source.cursor;
    int64_t fed_before = table->fed;
    while (!table->ended) {
        enum XML_Status outcome;
        if (table->paused) {
            outcome = XML_ResumeParser(table->parser);
        } else {
            SL_TRY(sl_source_look_ahead(&self->source, err));
            int size = (int)SL_MIN(text->end - text->at, FEED_BYTES);
            outcome = XML_Parse(table->parser, text->at, size, size == 0);
            text->at += size;
            table->fed += size;
        }
        if (table->fed - fed_before > MAX_UNPARSED_BYTES)
            table->refusal = "has a header or a row over the limit of 16 MiB";
        if (table->refusal)
            return sl_fail(err, STARLING_BAD_INPUT, "%s", table->refusal);
        if (outcome == XML_STATUS_ERROR)
            return sl_fail(err, STARLING_BAD_INPUT, "damaged VOTable, at line %lu: %s",
                           XML_GetCurrentLineNumber(table->parser),
                           XML_ErrorString(XML_GetErrorCode(table->parser)));
        XML_ParsingStatus status;
        XML_GetParsingStatus(table->parser, &status);
        table->ended = status.parsing == XML_FINISHED;
        if ((table->paused = status.parsing == XML_SUSPENDED))
            break;
    }
    return table->row.failed ? sl_out_of_memory(err) : STARLING_OK;
}

static starling_status open_votable(sl_open_table *self, starling_error *err)
{
    votable *table = self->state;
    if (!(table->parser = XML_ParserCreate("UTF-8")))
        return sl_out_of_memory(err);
    XML_SetUserData(table->parser, self);
    XML_SetElementHandler(table->parser, begin_element, end_element);
    XML_SetCharacterDataHandler(table->parser, add_text);
    self->file.marks = SL_DECIMAL_POINT;
    SL_TRY(parse_until_pause(self, err));
    return self->file.column_count
               ? STARLING_OK
               : sl_fail(err, STARLING_BAD_INPUT, "is a VOTable, but holds no table");
}

static sl_file_cell cell_of(const vo_column *column, const char *text)
{
    sl_file_cell cell = {SL_HOLDS_TEXT, text};
    const char *word = column->kind == WORDS ? text : text + strspn(text, " \t\r\n");
    if (!*word || (column->kind != WORDS && (strcmp(word, "?") == 0 || strcmp(word, "NaN") == 0)))
        return (sl_file_cell){SL_HOLDS_NULL, ""};
    if (column->kind == TRUTHS)
        return (sl_file_cell){SL_HOLDS_INTEGER, .integer = strchr("Tt1", *word) != NULL};
    if (column->has_null && sl_parse_integer(word, &cell.integer) && cell.integer == column->null)
        cell.kind = SL_HOLDS_NULL;
    return cell;
}

static starling_status next_row(sl_open_table *self, sl_row_outcome *outcome, starling_error *err)
{
    votable *table = self->state;
    sl_buffer_clear(&table->row);
    table->cells = 0;
    SL_TRY(parse_until_pause(self, err));
    self->file.row_number++;
    if (table->ended)
        *outcome = SL_ROW_END;
    else if (table->cells != self->file.column_count)
        sl_table_wrong_width(table->cells, self->file.column_count, outcome, err);
    const char *row = sl_buffer_string(&table->row);
    for (size_t i = 0; *outcome == SL_ROW_READ && i < table->cells; i++)
        self->file.columns[i].cell = cell_of(
            &table->columns[i], self->file.columns[i].skipped ? "" : row + table->columns[i].start);
    return STARLING_OK;
}

static void close_votable(sl_open_table *self)
{
    votable *table = self->state;
    XML_ParserFree(table->parser);
    sl_buffer_free(&table->row);
}

const sl_table_format sl_votable_format = {
    "a VOTable",           "row", sizeof(votable), is_votable, open_votable, .next_row = next_row,
    .close = close_votable};
