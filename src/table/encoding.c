#include "table/encoding.h"

#include <iconv.h>
#include <string.h>

enum { MOST_GROWTH = 3 }; /* one byte can stand for a character that takes three in UTF-8 */

const char *sl_marked_encoding(sl_bytes start, const char *otherwise)
{
    if (start.size >= 3 && memcmp(start.data, "\xef\xbb\xbf", 3) == 0)
        return NULL;
    bool wide = start.size >= 2 &&
                (memcmp(start.data, "\xff\xfe", 2) == 0 || memcmp(start.data, "\xfe\xff", 2) == 0);
    return wide ? "UTF-16" : otherwise; /* iconv takes the byte order from the mark */
}

starling_status sl_convert_to_utf8(sl_buffer *text, const char *encoding, starling_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "'%s' is not an encoding that can be read, such as UTF-16 or CP1252",
                       encoding);
    sl_buffer utf8 = {0};
    size_t left = text->size, room = MOST_GROWTH * left;
    char *from = (char *)text->data, *to = (char *)sl_buffer_extend(&utf8, room);
    bool converted = to && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    if (!converted) {
        sl_buffer_free(&utf8);
        return to ? sl_fail(err, STARLING_BAD_INPUT, "is not %s text at byte %zu", encoding,
                            text->size - left)
                  : sl_out_of_memory(err);
    }
    *to = '\0';
    utf8.size -= room;
    sl_buffer_free(text);
    *text = utf8;
    return STARLING_OK;
}

starling_status sl_read_text_file(sl_buffer *text, const char *path, size_t limit,
                                  starling_error *err)
{
    SL_TRY(sl_buffer_read_file(text, path, limit, err));
    const char *actual = sl_marked_encoding(sl_buffer_bytes(text), NULL);
    starling_status status = actual ? sl_convert_to_utf8(text, actual, err) : STARLING_OK;
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}
