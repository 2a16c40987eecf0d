#include "table/formats/source.h"

#include "table/encoding.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_HELD_BYTES ((size_t)4 << 30)

enum { SIGNATURE_BYTES = 512 };

static starling_status system_fault(starling_error *err)
{
    return sl_fail(err, STARLING_IO_ERROR, "%s", strerror(errno));
}

static starling_status check_text(sl_bytes bytes, starling_error *err)
{
    const uint8_t *nul = bytes.size ? memchr(bytes.data, 0, bytes.size) : NULL;
    if (!nul)
        return STARLING_OK;
    if (nul == bytes.data + 1 && bytes.size > 3 && bytes.data[2] && !bytes.data[3])
        return sl_fail(err, STARLING_BAD_INPUT,
                       "is not UTF-8 text, as it holds NUL bytes: " SL_ENCODING_ADVICE("UTF-16LE"));
    return sl_fail(err, STARLING_BAD_INPUT,
                   "holds NUL bytes, so it is damaged, or is not text, JSON, FITS or Parquet");
}

static void point_at_window(sl_source *source)
{
    source->cursor.at = sl_buffer_string(&source->window);
    source->cursor.end = source->cursor.at + source->window.size;
}

/* Drops what lies before the cursor, and reads until `wanted` bytes lie after it. */
static starling_status fill(sl_source *source, size_t wanted, starling_error *err)
{
    sl_buffer *window = &source->window;
    window->size = (size_t)(source->cursor.end - source->cursor.at);
    if (window->size) {
        memmove(window->data, source->cursor.at, window->size);
        window->data[window->size] = '\0';
    }
    starling_status status = STARLING_OK;
    while (status == STARLING_OK && !source->ended && window->size < wanted) {
        sl_bytes block;
        status = sl_byte_stream_next(source->stream, &block, err);
        if (status == STARLING_OK && source->is_text)
            status = check_text(block, err);
        if (status != STARLING_OK)
            break;
        source->ended = block.size == 0;
        sl_buffer_append(window, block.data, block.size);
        if (window->failed)
            status = sl_out_of_memory(err);
    }
    point_at_window(source);
    return status;
}

starling_status sl_source_open(sl_source *source, const char *path, starling_error *err)
{
    static const atomic_bool never = false;
    *source = (sl_source){.descriptor = open(path, O_RDONLY | O_CLOEXEC), .cursor.line = 1};
    if (source->descriptor < 0)
        return system_fault(err);
    source->stream = sl_byte_stream_new(NULL, &never);
    if (!source->stream)
        return sl_out_of_memory(err);
    sl_byte_stream_start(source->stream, source->descriptor);
    point_at_window(source);
    return fill(source, SIGNATURE_BYTES, err);
}

void sl_source_close(sl_source *source)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    sl_byte_stream_free(source->stream);
    sl_buffer_free(&source->window);
}

starling_status sl_source_read_all(sl_source *source, size_t limit, starling_error *err)
{
    SL_TRY(fill(source, limit + 1, err));
    if (source->window.size > limit)
        return sl_fail(err, STARLING_BAD_INPUT,
                       "is over the limit of %zu MiB for a file of its kind", limit >> 20);
    return STARLING_OK;
}

starling_status sl_source_start_text(sl_source *source, const char *encoding, starling_error *err)
{
    encoding = sl_marked_encoding(sl_buffer_bytes(&source->window), encoding);
    if (encoding) {
        SL_TRY(sl_source_read_all(source, MAX_HELD_BYTES, err));
        SL_TRY(sl_convert_to_utf8(&source->window, encoding, err));
        point_at_window(source);
    }
    source->is_text = true;
    SL_TRY(check_text(sl_buffer_bytes(&source->window), err));
    if (strncmp(source->cursor.at, "\ufeff", strlen("\ufeff")) == 0)
        source->cursor.at += strlen("\ufeff");
    return fill(source, SL_TEXT_WINDOW, err);
}

starling_status sl_source_look_ahead(sl_source *source, starling_error *err)
{
    /* A quote may open at the end of a row's limit, and is looked for as far again. */
    if (source->ended || source->cursor.end - source->cursor.at > 3L * SL_MAX_ROW_BYTES)
        return STARLING_OK;
    return fill(source, SL_TEXT_WINDOW, err);
}

starling_status sl_source_finish_line(sl_source *source, starling_error *err)
{
    sl_csv_cursor *cursor = &source->cursor;
    while (!source->ended && cursor->at == cursor->end && !strchr("\r\n", cursor->at[-1])) {
        SL_TRY(fill(source, SL_TEXT_WINDOW, err));
        cursor->line--;
        sl_csv_line(cursor);
    }
    return STARLING_OK;
}

starling_status sl_source_make_seekable(sl_source *source, starling_error *err)
{
    uint8_t first;
    if (pread(source->descriptor, &first, 1, 0) == 1 && first == source->window.data[0])
        return STARLING_OK;
    int copy = memfd_create("table", MFD_CLOEXEC);
    starling_status status = copy < 0 ? system_fault(err) : STARLING_OK;
    for (size_t total = 0; status == STARLING_OK && source->window.size;) {
        total += source->window.size;
        source->cursor.at = source->cursor.end;
        if (total > MAX_HELD_BYTES)
            status = sl_fail(err, STARLING_BAD_INPUT,
                             "is over the limit of 4 GiB for a compressed or piped file");
        else if (write(copy, source->window.data, source->window.size) !=
                 (ssize_t)source->window.size)
            status = sl_out_of_memory(err);
        else
            status = fill(source, SL_TEXT_WINDOW, err);
    }
    close(source->descriptor);
    source->descriptor = copy;
    return status;
}
