/* Memory that grows. */
#pragma once

#include "base/error.h"

/* Makes room for `needed` items in a malloc'd array and updates `*capacity`. `items` is the address
 * of the array's pointer. On failure the array is as it was. */
bool sl_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Owned bytes or text; all zeros is an empty buffer. A failed append sets `failed` and later ones
 * do nothing, so a writer checks once, at its end. A NUL follows the last appended byte. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} sl_buffer;

/* Adds `size` bytes for the caller to fill; NULL on failure. */
uint8_t *sl_buffer_extend(sl_buffer *buffer, size_t size);
void sl_buffer_append(sl_buffer *buffer, const void *bytes, size_t size);
void sl_buffer_text(sl_buffer *buffer, const char *text);
void sl_buffer_printf(sl_buffer *buffer, const char *format, ...) SL_PRINTF(2, 3);
void sl_buffer_clear(sl_buffer *buffer); /* keeps the memory */
void sl_buffer_free(sl_buffer *buffer);

/* Replaces the contents with a file's, or a pipe's. More than `limit` bytes is an error. */
starling_status sl_buffer_read_file(sl_buffer *buffer, const char *path, size_t limit,
                                    starling_error *err);

static inline sl_bytes sl_buffer_bytes(const sl_buffer *buffer)
{
    sl_bytes bytes = {buffer->data, buffer->size};
    return bytes;
}

static inline const char *sl_buffer_string(const sl_buffer *buffer)
{
    return buffer->size ? (const char *)buffer->data : "";
}
