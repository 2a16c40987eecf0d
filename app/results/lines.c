#include "results/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "table/encoding.h"

/* A spreadsheet's "Unicode text" is held whole; UTF-8 is read row by row. */
static starling_status convert_marked_text(sl_lines *self, const char *path, starling_error *err)
{
    uint8_t start[4];
    ssize_t got = pread(fileno(self->file), start, sizeof start, 0);
    if (got <= 0 || !sl_marked_encoding((sl_bytes){start, (size_t)got}, NULL))
        return STARLING_OK;
    SL_TRY(sl_read_text_file(&self->converted, path, (size_t)4 << 30, err));
    FILE *text = fmemopen(self->converted.data, self->converted.size, "r");
    if (!text)
        return sl_out_of_memory(err);
    fclose(self->file);
    self->file = text;
    return STARLING_OK;
}

starling_status sl_lines_open(sl_lines *self, const char *path, FILE *file, bool csv,
                              starling_error *err)
{
    self->file = file;
    self->csv = csv;
    return convert_marked_text(self, path, err);
}

void sl_lines_close(sl_lines *self)
{
    fclose(self->file);
    sl_buffer_free(&self->converted);
}

bool sl_lines_rewind(sl_lines *self)
{
    self->line = 0;
    return fseeko(self->file, 0, SEEK_SET) == 0;
}

/* Appends a line with its ending, which is LF, CRLF or CR. False at the end of the file. */
static bool read_line(sl_lines *self, size_t *size)
{
    size_t start = *size, used = start;
    for (int byte; used < SL_MAX_ROW_BYTES - 1 && (byte = getc_unlocked(self->file)) != EOF;) {
        self->row[used++] = (char)byte;
        if (byte == '\n' || (byte == '\r' && ungetc(getc_unlocked(self->file), self->file) != '\n'))
            break;
    }
    self->row[used] = '\0';
    *size = used;
    return used > start;
}

starling_status sl_lines_next(sl_lines *self, starling_error *err)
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
        if (size + 1 == SL_MAX_ROW_BYTES)
            return sl_fail(err, STARLING_BAD_INPUT, "longer than the limit of %d MiB for a row",
                           SL_MAX_ROW_BYTES >> 20);
        for (const char *at = added; self->csv && (at = strchr(at, '"')); at++)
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
