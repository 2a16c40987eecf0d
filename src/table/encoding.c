#include "table/encoding.h"

#include <iconv.h>
#include <string.h>
#include <unicode/ucnv.h>

#define MAX_FILE_BYTES ((size_t)4 << 30)

enum { MOST_GROWTH = 3 }; /* one byte can stand for a character that takes three in UTF-8 */

const char *sl_marked_encoding(sl_bytes start, const char *otherwise)
{
    UErrorCode fault = U_ZERO_ERROR;
    const char *marked = ucnv_detectUnicodeSignature(
        (const char *)start.data, (int32_t)SL_MIN(start.size, INT32_MAX), NULL, &fault);
    if (!marked)
        return otherwise;
    return strcmp(marked, "UTF-8") == 0 ? NULL : marked;
}

static starling_status convert_to_utf8(sl_buffer *text, const char *encoding, bool users_choice,
                                       starling_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return sl_fail(err, users_choice ? STARLING_BAD_ARGUMENT : STARLING_BAD_INPUT,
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

starling_status sl_read_text_file(sl_buffer *text, const char *path, const char *encoding,
                                  starling_error *err)
{
    SL_TRY(sl_buffer_read_file(text, path, MAX_FILE_BYTES, err));
    const char *actual = sl_marked_encoding(sl_buffer_bytes(text), encoding);
    starling_status status =
        actual ? convert_to_utf8(text, actual, actual == encoding, err) : STARLING_OK;
    return status == STARLING_OK ? status : sl_wrap(err, status, "%s", path);
}
