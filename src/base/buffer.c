#include "base/buffer.h"

#include "base/path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool sl_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = SL_MAX(needed, *capacity + *capacity / 2 + 8);
    void *array;
    memcpy((void *)&array, items, sizeof array);
    array = reallocarray(array, grown, item_size);
    if (!array)
        return false;
    memcpy(items, (const void *)&array, sizeof array);
    *capacity = grown;
    return true;
}

uint8_t *sl_buffer_extend(sl_buffer *buffer, size_t size)
{
    if (buffer->failed || size >= SIZE_MAX - buffer->size ||
        !sl_reserve((void *)&buffer->data, &buffer->capacity, buffer->size + size + 1, 1)) {
        buffer->failed = true;
        return NULL;
    }
    uint8_t *added = buffer->data + buffer->size;
    buffer->size += size;
    added[size] = 0;
    return added;
}

void sl_buffer_append(sl_buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *added = sl_buffer_extend(buffer, size);
    if (added && size)
        memcpy(added, bytes, size);
}

void sl_buffer_text(sl_buffer *buffer, const char *text)
{
    sl_buffer_append(buffer, text, strlen(text));
}

void sl_buffer_printf(sl_buffer *buffer, const char *format, ...)
{
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
    } else if ((size_t)length < sizeof usual) {
        sl_buffer_append(buffer, usual, (size_t)length);
    } else {
        char *added = (char *)sl_buffer_extend(buffer, (size_t)length);
        va_start(arguments, format);
        if (added)
            vsnprintf(added, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
}

void sl_buffer_clear(sl_buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

void sl_buffer_free(sl_buffer *buffer)
{
    free(buffer->data);
    *buffer = (sl_buffer){0};
}

starling_status sl_buffer_read_file(sl_buffer *buffer, const char *path, size_t limit,
                                    starling_error *err)
{
    enum { CHUNK_BYTES = 128 << 10 };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return sl_file_fault(err, path);
    sl_buffer_clear(buffer);
    struct stat facts;
    bool too_large = fstat(fileno(file), &facts) == 0 && (size_t)facts.st_size > limit;
    uint8_t *chunk;
    while (!too_large && (chunk = sl_buffer_extend(buffer, CHUNK_BYTES))) {
        size_t got = fread(chunk, 1, CHUNK_BYTES, file);
        buffer->size -= CHUNK_BYTES - got;
        chunk[got] = 0;
        too_large = buffer->size > limit; /* a pipe's size is not known ahead */
        if (got < CHUNK_BYTES)
            break;
    }
    int read_errno = ferror(file) ? errno : 0;
    fclose(file);
    if (read_errno)
        return sl_fail(err, STARLING_IO_ERROR, "%s: %s", path, strerror(read_errno));
    if (buffer->failed)
        return sl_out_of_memory(err);
    if (too_large)
        return sl_fail(err, STARLING_BAD_INPUT, "%s: larger than the limit of %zu MiB", path,
                       limit >> 20);
    return STARLING_OK;
}
