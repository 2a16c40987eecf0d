#include "results/votable.h"

#include <string.h>

#include "base/text.h"
#include "results/column_notes.h"

static const char table_end[] = "</TABLE>\n</RESOURCE>\n</VOTABLE>\n";

bool sl_is_votable(sl_bytes start)
{
    return memchr(start.data, '<', SL_MIN(start.size, 4)) &&
           memmem(start.data, start.size, "VOTABLE", 7);
}

/* XML has no way to write most control characters, U+FFFE or U+FFFF. */
static void escape(sl_buffer *text, sl_bytes cell)
{
    for (const uint8_t *at = cell.data, *end = at + cell.size; at < end; at++) {
        bool no_character = end - at >= 3 && at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe;
        if (*at && strchr("<>&\"\t\n\r", *at))
            sl_buffer_printf(text, "&#%d;", *at);
        else
            sl_buffer_append(text, *at < ' ' || no_character ? (const uint8_t *)"?" : at, 1);
        at += no_character ? 2 : 0;
    }
}

static void add_between(sl_buffer *text, const char *before, const char *value, const char *after)
{
    if (!*value)
        return;
    sl_buffer valid = {0};
    sl_buffer_utf8(&valid, value, strlen(value));
    sl_buffer_text(text, before);
    escape(text, sl_text_bytes(sl_buffer_string(&valid)));
    sl_buffer_text(text, after);
    text->failed |= valid.failed;
    sl_buffer_free(&valid);
}

static void begin_table(sl_buffer *text, const sl_schema *schema)
{
    static const char *const types[] = {"boolean", "int", "long", "float", "double", "unicodeChar"};
    sl_buffer_printf(text,
                     "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                     "<VOTABLE version=\"1.4\" xmlns=\"http://www.ivoa.net/xml/VOTable/v1.3\">\n"
                     "<INFO name=\"creator\" value=\"" SL_CREATOR "\"/>\n"
                     "<RESOURCE>\n<TABLE name=\"%s\">\n",
                     sl_row_kinds[schema->kind].table);
    for (int i = 0; i < schema->column_count; i++) {
        const sl_field *field = schema->columns[i];
        sl_buffer_printf(text, "<FIELD name=\"%s\" datatype=\"%s\"%s", field->flat,
                         types[SL_MIN(field->type, SL_FIELD_TEXT)],
                         field->type >= SL_FIELD_TEXT ? " arraysize=\"*\"" : "");
        add_between(text, " unit=\"", sl_standard_unit(field), "\"");
        add_between(text, " ucd=\"", sl_content_descriptor(field), "\"");
        sl_buffer_text(text, ">");
        add_between(text, "<DESCRIPTION>", field->description, "</DESCRIPTION>");
        sl_buffer_text(text, "</FIELD>\n");
    }
}

void sl_votable_without_data(sl_buffer *text, const sl_schema *schema)
{
    begin_table(text, schema);
    sl_buffer_text(text, table_end);
}

starling_status sl_write_votable(const sl_whole_file *file, const sl_schema *schema,
                                 sl_row_feed *feed, starling_error *err)
{
    static const sl_row_spelling spelling = {
        "<TR><TD>", "</TD><TD>", "</TD></TR>\n", {"F", "T"}, escape};
    sl_buffer text = {0};
    begin_table(&text, schema);
    sl_buffer_text(&text, "<DATA><TABLEDATA>\n");
    starling_status status = sl_write_spelt_rows(&text, file->stream, schema, feed, &spelling, err);
    sl_buffer_printf(&text, "</TABLEDATA></DATA>\n%s", table_end);
    if (status == STARLING_OK)
        status = sl_write_out(&text, file->stream, err);
    sl_buffer_free(&text);
    return status;
}
