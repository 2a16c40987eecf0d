#include "results/ecsv.h"

#include <string.h>

#include "results/column_notes.h"

bool sl_is_ecsv(sl_bytes start) { return memmem(start.data, SL_MIN(start.size, 10), "# %ECSV", 7); }

/* The format's readers go by lines, so a line break becomes a space. */
static void quote(sl_buffer *text, sl_bytes cell)
{
    sl_buffer_text(text, "\"");
    for (size_t i = 0; i < cell.size; i++) {
        uint8_t bytes[] = {cell.data[i] < ' ' && cell.data[i] != '\t' ? ' ' : cell.data[i], '"'};
        sl_buffer_append(text, bytes, bytes[0] == '"' ? 2 : 1);
    }
    sl_buffer_text(text, "\"");
}

starling_status sl_write_ecsv(const sl_whole_file *file, const sl_schema *schema, sl_row_feed *feed,
                              starling_error *err)
{
    static const sl_row_spelling spelling = {"", ",", "\n", {"False", "True"}, quote};
    sl_buffer text = {0};
    sl_buffer_text(&text, "# %ECSV 1.0\n# ---\n# delimiter: ','\n");
    sl_astropy_yaml(&text, schema, "# ");
    for (int i = 0; i < schema->column_count; i++)
        sl_buffer_printf(&text, "%s%c", schema->columns[i]->flat,
                         i + 1 < schema->column_count ? ',' : '\n');
    starling_status status = sl_write_spelt_rows(&text, file->stream, schema, feed, &spelling, err);
    sl_buffer_free(&text);
    return status;
}
