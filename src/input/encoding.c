#include "input/encoding.h"

#include <iconv.h>

enum { MOST_GROWTH = 3 }; /* one byte can stand for a character that takes three in UTF-8 */

starling_status sl_convert_to_utf8(sl_buffer *text, const char *encoding, starling_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return sl_fail(err, STARLING_BAD_ARGUMENT,
                       "'%s' is not an encoding, such as UTF-16 or CP1252", encoding);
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
