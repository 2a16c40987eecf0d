/* The JSON is scanned by hand: a general parser takes 770 us over one object, nearly all of it to
 * validate and copy base64 text that memchr can step over. */
#include "boom/cutouts/encodings.h"

#include "base/text.h"

#include <endian.h>
#include <inttypes.h>
#include <limits.h>
#include <openssl/evp.h>

typedef struct {
    const uint8_t *at, *end;
} scanner;

static bool is_one_of(const scanner *s, const char *characters)
{
    return s->at < s->end && *s->at && strchr(characters, *s->at);
}

static void skip_space(scanner *s)
{
    while (is_one_of(s, " \t\r\n"))
        s->at++;
}

static bool take(scanner *s, char expected)
{
    skip_space(s);
    bool found = s->at < s->end && *s->at == (uint8_t)expected;
    s->at += found;
    return found;
}

/* Steps over a string whose opening quote has been taken. */
static bool skip_string(scanner *s)
{
    for (const uint8_t *start = s->at;;) {
        const uint8_t *quote = memchr(s->at, '"', (size_t)(s->end - s->at));
        if (!quote)
            return false;
        s->at = quote + 1;
        const uint8_t *escapes = quote;
        while (escapes > start && escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return true;
    }
}

/* The text of any value, with its quotes or brackets. What lies within brackets is not checked. */
static bool take_value(scanner *s, sl_bytes *text)
{
    skip_space(s);
    const uint8_t *start = s->at;
    size_t depth = 0;
    while (s->at < s->end && (depth > 0 || !is_one_of(s, ",:]} \t\r\n"))) {
        uint8_t character = *s->at++;
        if (character == '"' && !skip_string(s))
            return false;
        depth += character == '[' || character == '{';
        depth -= character == ']' || character == '}';
    }
    *text = (sl_bytes){start, (size_t)(s->at - start)};
    return depth == 0 && text->size > 0;
}

/* Takes the quotes off a string. */
static bool unquote(sl_bytes *text)
{
    if (text->size < 2 || text->data[0] != '"' || text->data[text->size - 1] != '"')
        return false;
    *text = (sl_bytes){text->data + 1, text->size - 2};
    return true;
}

static bool decode_base64(sl_bytes text, sl_buffer *stamp)
{
    if (text.size == 0)
        return true;
    if (text.size % 4 != 0 || text.size > INT_MAX)
        return false;
    size_t size = text.size / 4 * 3;
    uint8_t *bytes = sl_buffer_extend(stamp, size);
    if (!bytes || EVP_DecodeBlock(bytes, text.data, (int)text.size) != (int)size)
        return false;
    stamp->size -= (size_t)(text.data[text.size - 1] == '=') + (text.data[text.size - 2] == '=');
    return true;
}

static bool read_stamp(sl_bytes value, sl_buffer *stamp)
{
    sl_buffer_clear(stamp);
    if (sl_bytes_equal(value, "null"))
        return true;
    if (!unquote(&value))
        return false;
    if (!memchr(value.data, '\\', value.size))
        return decode_base64(value, stamp);

    sl_buffer plain = {0}; /* JSON may write a slash as \/ */
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] != '\\' || i + 1 == value.size || value.data[i + 1] != '/')
            sl_buffer_append(&plain, &value.data[i], 1);
    bool decoded = !plain.failed && decode_base64(sl_buffer_bytes(&plain), stamp);
    sl_buffer_free(&plain);
    return decoded;
}

static starling_status read_member(sl_bytes key, sl_bytes value, int64_t candid,
                                   sl_cutouts *cutouts, starling_error *err)
{
    if (sl_bytes_equal(key, "candid")) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, candid);
        unquote(&value);
        if (!sl_bytes_equal(value, digits))
            return sl_fail(err, STARLING_BAD_INPUT, "it holds the cutouts of another candid");
    }
    for (int stamp = 0; stamp < SL_STAMP_COUNT; stamp++)
        if (sl_bytes_equal(key, sl_cutout_names[stamp]) &&
            !read_stamp(value, &cutouts->stamps[stamp]))
            return sl_cutouts_failed(cutouts)
                       ? sl_out_of_memory(err)
                       : sl_fail(err, STARLING_BAD_INPUT, "%s is not padded base64",
                                 sl_cutout_names[stamp]);
    return STARLING_OK;
}

static starling_status read_object(scanner *s, int64_t candid, sl_cutouts *cutouts,
                                   starling_error *err)
{
    bool sound = take(s, '{');
    for (bool more = sound; more; more = sound && take(s, ',')) {
        sl_bytes key;
        sl_bytes value;
        sound = take_value(s, &key) && unquote(&key) && take(s, ':') && take_value(s, &value);
        if (sound)
            SL_TRY(read_member(key, value, candid, cutouts, err));
    }
    sound = sound && take(s, '}');
    skip_space(s);
    if (!sound || s->at != s->end)
        return sl_fail(err, STARLING_BAD_INPUT, "it is not a whole JSON object of cutouts");
    return STARLING_OK;
}

starling_status sl_cutouts_from_json(sl_bytes body, int64_t candid, sl_cutouts *cutouts,
                                     starling_error *err)
{
    sl_cutouts_clear(cutouts);
    if (body.size == 0)
        return sl_fail(err, STARLING_BAD_INPUT, "it is empty");
    scanner s = {body.data, body.data + body.size};
    starling_status status = read_object(&s, candid, cutouts, err);
    if (status != STARLING_OK)
        sl_cutouts_clear(cutouts);
    return status;
}

bool sl_cutouts_unpack(sl_bytes entry, sl_cutouts *cutouts)
{
    sl_cutouts_clear(cutouts);
    int stamp = 0;
    for (uint64_t size; stamp < SL_STAMP_COUNT && entry.size >= sizeof size; stamp++) {
        memcpy(&size, entry.data, sizeof size);
        size = le64toh(size);
        if (size > entry.size - sizeof size)
            break;
        sl_buffer_append(&cutouts->stamps[stamp], entry.data + sizeof size, size);
        entry.data += sizeof size + size;
        entry.size -= sizeof size + size;
    }
    bool whole = stamp == SL_STAMP_COUNT && entry.size == 0 && !sl_cutouts_failed(cutouts);
    if (!whole)
        sl_cutouts_clear(cutouts);
    return whole;
}

void sl_cutouts_pack(const sl_cutouts *cutouts, sl_buffer *entry)
{
    for (const sl_buffer *stamp = cutouts->stamps; stamp < cutouts->stamps + SL_STAMP_COUNT;
         stamp++) {
        uint64_t size = htole64(stamp->size);
        sl_buffer_append(entry, &size, sizeof size);
        sl_buffer_append(entry, stamp->data, stamp->size);
    }
}
